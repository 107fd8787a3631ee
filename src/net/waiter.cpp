#include "net/waiter.h"

#include <unistd.h>

#include <thread>

namespace sardine::net {
namespace {

thread_local Waiter* current_waiter = nullptr;

}  // namespace

void use_waiter(Waiter* waiter) { current_waiter = waiter; }

bool has_waiter() { return current_waiter != nullptr; }

bool wait_for(std::span<pollfd> watched, int timeout_ms, Interruptible interruptible) {
  if (current_waiter != nullptr) return current_waiter->wait(watched, timeout_ms, interruptible);
  return TEMP_FAILURE_RETRY(poll(watched.data(), watched.size(), timeout_ms)) > 0;
}

void rest(std::chrono::microseconds time, Interruptible interruptible) {
  if (current_waiter == nullptr) return std::this_thread::sleep_for(time);
  current_waiter->wait({}, static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(time).count()), interruptible);
}

}  // namespace sardine::net
