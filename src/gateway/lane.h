#pragma once

#include "gateway/fibers.h"
#include "gateway/worker.h"

namespace sardine::gateway {

// Runs the operations that clients have for one of the backend's primaries. It goes in rounds, each of which takes all
// that has gathered since the last, so that many clients share a few trips. A lane waits only for its own primary: it
// hands back any operation that would have to wait for something else (see Diversion).
class Lane {
 public:
  enum class Kind : uint8_t { kPacked, kPlainResp2, kPlainResp3 };
  class Listener {
   public:
    virtual ~Listener() = default;
    // The lane has finished with the operations of one submit().
    virtual void on_lane_done() = 0;
  };

  Lane(Kind kind, Fibers& fibers, client::Client& client, std::unique_ptr<Worker> worker)
      : kind_(kind), fibers_(fibers), client_(client), worker_(std::move(worker)) {}

  // Takes some of one client's operations, none of them answered. They and the listener must last until it is called.
  void submit(std::span<Operation> operations, Listener& listener);

 private:
  struct Piece {
    std::span<Operation> operations;
    Listener* listener;
  };

  void run_round();
  void pass_through(std::span<const Piece> pieces);

  Kind kind_;
  Fibers& fibers_;
  client::Client& client_;
  std::unique_ptr<Worker> worker_;
  std::vector<Piece> waiting_;
  std::vector<Piece> running_;
  bool has_fiber_ = false;
};

}  // namespace sardine::gateway
