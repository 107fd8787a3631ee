// Code that waits for a socket or for time to pass does so here. By default the thread blocks. A program that runs
// several fibers on one thread installs a Waiter, and runs the others meanwhile.
#pragma once

#include <poll.h>

#include <chrono>
#include <span>

namespace sardine::net {

// Says whether a wait may be ended early, so that its caller can see that it is no longer wanted.
enum class Interruptible : uint8_t { kNo, kYes };

class Waiter {
 public:
  virtual ~Waiter() = default;

  // Does what wait_for() does.
  virtual bool wait(std::span<pollfd> watched, int timeout_ms, Interruptible interruptible) = 0;
};

// Makes this thread wait through `waiter`, or block if it is null.
void use_waiter(Waiter* waiter);
bool has_waiter();

// Waits as poll() does, and returns whether any descriptor is ready.
bool wait_for(std::span<pollfd> watched, int timeout_ms, Interruptible interruptible = Interruptible::kNo);
void rest(std::chrono::microseconds time, Interruptible interruptible = Interruptible::kNo);

}  // namespace sardine::net
