#pragma once

#include <uv.h>

#include <functional>

namespace sardine {

// Lets any thread have an event loop call a function. Several signals may lead to one call.
//
// libuv's uv_async_t does the same, but before version 1.45 the woken thread spins until the other has returned from
// its system call. Where the two share a core, that took more time than the requests did.
class Wakeup {
 public:
  // Throws std::system_error if there is no descriptor for it.
  explicit Wakeup(std::function<void()> on_signal);
  Wakeup(const Wakeup&) = delete;
  Wakeup& operator=(const Wakeup&) = delete;
  ~Wakeup();

  // The loop must be closed, by close_event_loop(), before this object goes.
  void listen_on(uv_loop_t& loop);
  void signal() const;

 private:
  std::function<void()> on_signal_;
  int descriptor_;
  uv_poll_t watch_{};
};

}  // namespace sardine
