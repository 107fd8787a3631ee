#pragma once

#include <ucontext.h>

#include <cstddef>

namespace sardine::gateway {

// Holds a stack, and the place on it at which its code has stopped. It tells the sanitizers of each switch.
class FiberStack {
 public:
  // The first resume() calls `entry`, which must begin with arrive() and must never return. Throws std::system_error if
  // there is no memory.
  explicit FiberStack(void (*entry)());
  FiberStack(const FiberStack&) = delete;
  FiberStack& operator=(const FiberStack&) = delete;
  ~FiberStack();

  // Runs the code on this stack until it calls suspend().
  void resume();
  // These two are called from the code on this stack.
  void suspend();
  void arrive();

 private:
  void* memory_;
  ucontext_t own_{};
  ucontext_t caller_{};
  // Only the sanitizers use these.
  [[maybe_unused]] const void* caller_bottom_ = nullptr;
  [[maybe_unused]] size_t caller_size_ = 0;
  [[maybe_unused]] void* own_state_ = nullptr;
  [[maybe_unused]] void* caller_state_ = nullptr;
};

}  // namespace sardine::gateway
