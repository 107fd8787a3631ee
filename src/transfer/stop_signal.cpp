#include "transfer/stop_signal.h"

#include <atomic>
#include <csignal>
#include <stdexcept>

namespace sardine::transfer {
namespace {

std::atomic<bool>& requested() {
  static std::atomic<bool> flag = false;
  return flag;
}

void on_signal(int /*number*/) {
  requested() = true;
  std::signal(SIGINT, SIG_DFL);
  std::signal(SIGTERM, SIG_DFL);
}

}  // namespace

void catch_stop_signals() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
}

bool is_stop_requested() { return requested(); }

void throw_if_stop_requested() {
  if (requested()) throw std::runtime_error("it was stopped before the copy was complete");
}

}  // namespace sardine::transfer
