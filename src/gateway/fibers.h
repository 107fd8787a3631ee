#pragma once

#include <uv.h>

#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "net/waiter.h"

namespace sardine::gateway {

// Runs functions side by side on the event loop's thread, each on a stack of its own. A fiber gives way only where it
// waits (see net/waiter.h), so code that talks to the backend reads from top to bottom and needs no locks.
//
// A fiber must not wait inside a catch block, since a thread has only one stack of caught exceptions.
class Fibers final : net::Waiter {
 public:
  struct Fiber;

  // Throws std::system_error if it cannot start. The loop must have been closed before this object is destroyed.
  explicit Fibers(uv_loop_t& loop);
  Fibers(const Fibers&) = delete;
  Fibers& operator=(const Fibers&) = delete;
  ~Fibers() override;

  // Makes a fiber, which run_ready() will start. The pointer is good until `work` returns. Throws std::system_error if
  // there is no memory for its stack.
  Fiber* start(std::function<void()> work);
  Fiber* current() const { return current_; }
  // Ends the fiber's wait, if it is in one that may be interrupted.
  void interrupt(Fiber& fiber);
  void interrupt_all();

  // Runs each fiber that is ready until it waits or ends. An exception that ends a fiber is thrown on from here.
  void run_ready();
  bool has_ready() const { return !ready_.empty(); }
  bool has_unfinished() const { return idle_.size() < all_.size(); }

 private:
  bool wait(std::span<pollfd> watched, int timeout_ms, net::Interruptible interruptible) override;
  // Makes a fiber ready, if it is waiting.
  void wake(Fiber& fiber);
  // Passes the events of `epoll_` to the fibers that wait for them.
  void take_events();
  // This is where every stack starts. It runs one function after another.
  [[noreturn]] static void enter();

  uv_loop_t& loop_;
  // The fibers' sockets come and go behind libuv's back, so they have an epoll of their own, which the loop watches.
  int epoll_;
  uv_poll_t epoll_watcher_{};
  std::vector<std::unique_ptr<Fiber>> all_;
  std::vector<Fiber*> idle_;
  std::deque<Fiber*> ready_;
  std::vector<Fiber*> by_descriptor_;  // This has the fiber that waits for each descriptor, or null.
  Fiber* current_ = nullptr;
  std::exception_ptr failure_;
};

}  // namespace sardine::gateway
