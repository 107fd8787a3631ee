#include "gateway/fibers.h"

#include <sys/epoll.h>
#include <unistd.h>

#include <array>
#include <system_error>
#include <utility>

#include "gateway/fiber_stack.h"

namespace sardine::gateway {
namespace {

// A stack's first function takes no arguments, so it finds its owner here.
thread_local Fibers* running_fibers = nullptr;

}  // namespace

struct Fibers::Fiber {
  FiberStack stack{&Fibers::enter};
  std::function<void()> work;
  uv_timer_t timer{};
  // These describe the wait that the fiber is in.
  bool is_waiting = false;
  bool is_interruptible = false;
  std::span<pollfd> watched;
};

Fibers::Fibers(uv_loop_t& loop) : loop_(loop), epoll_(epoll_create1(EPOLL_CLOEXEC)) {
  if (epoll_ < 0) throw std::system_error(errno, std::generic_category(), "cannot start the event loop");
  running_fibers = this;
  uv_poll_init(&loop, &epoll_watcher_, epoll_);
  uv_poll_start(&epoll_watcher_, UV_READABLE, [](uv_poll_t*, int, int) { running_fibers->take_events(); });
}

Fibers::~Fibers() { close(epoll_); }

Fibers::Fiber* Fibers::start(std::function<void()> work) {
  if (idle_.empty()) {
    Fiber& made = *all_.emplace_back(std::make_unique<Fiber>());
    uv_timer_init(&loop_, &made.timer);
    made.timer.data = &made;
    idle_.push_back(&made);
  }
  Fiber* fiber = idle_.back();
  idle_.pop_back();
  fiber->work = std::move(work);
  ready_.push_back(fiber);
  return fiber;
}

void Fibers::enter() {
  Fibers& fibers = *running_fibers;
  Fiber& fiber = *fibers.current_;
  fiber.stack.arrive();
  for (;;) {
    try {
      fiber.work();
    } catch (...) {
      fibers.failure_ = std::current_exception();
    }
    fiber.work = nullptr;
    fibers.idle_.push_back(&fiber);
    fiber.stack.suspend();
  }
}

void Fibers::run_ready() {
  while (!ready_.empty()) {
    current_ = ready_.front();
    ready_.pop_front();
    net::use_waiter(this);
    current_->stack.resume();
    net::use_waiter(nullptr);
    current_ = nullptr;
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
  }
}

void Fibers::interrupt(Fiber& fiber) {
  if (fiber.is_interruptible) wake(fiber);
}

void Fibers::interrupt_all() {
  for (const std::unique_ptr<Fiber>& fiber : all_) interrupt(*fiber);
}

void Fibers::wake(Fiber& fiber) {
  if (!fiber.is_waiting) return;
  fiber.is_waiting = false;
  ready_.push_back(&fiber);
  // A timer may have done this just before the loop would go to sleep.
  uv_stop(&loop_);
}

bool Fibers::wait(std::span<pollfd> watched, int timeout_ms, net::Interruptible interruptible) {
  Fiber& fiber = *current_;
  for (pollfd& each : watched) {
    each.revents = 0;
    epoll_event event = {.events = static_cast<uint32_t>(each.events) | EPOLLONESHOT, .data = {.fd = each.fd}};
    if (epoll_ctl(epoll_, EPOLL_CTL_MOD, each.fd, &event) != 0) epoll_ctl(epoll_, EPOLL_CTL_ADD, each.fd, &event);
    const auto place = static_cast<size_t>(each.fd);
    if (place >= by_descriptor_.size()) by_descriptor_.resize(place + 1);
    by_descriptor_[place] = &fiber;
  }
  fiber.watched = watched;
  fiber.is_waiting = true;
  fiber.is_interruptible = interruptible == net::Interruptible::kYes;
  uv_update_time(&loop_);
  const auto time_out = [](uv_timer_t* timer) { running_fibers->wake(*static_cast<Fiber*>(timer->data)); };
  if (timeout_ms >= 0) uv_timer_start(&fiber.timer, time_out, static_cast<uint64_t>(timeout_ms), 0);

  fiber.stack.suspend();

  uv_timer_stop(&fiber.timer);
  bool is_any_ready = false;
  for (const pollfd& each : watched) {
    by_descriptor_[static_cast<size_t>(each.fd)] = nullptr;
    is_any_ready = is_any_ready || each.revents != 0;
  }
  // The time may have run out only because other fibers kept the thread busy.
  return is_any_ready || (!watched.empty() && poll(watched.data(), watched.size(), 0) > 0);
}

void Fibers::take_events() {
  std::array<epoll_event, 256> events;
  const int count = epoll_wait(epoll_, events.data(), events.size(), 0);
  for (const epoll_event& event : std::span(events).first(static_cast<size_t>(std::max(count, 0)))) {
    Fiber* fiber = by_descriptor_[static_cast<size_t>(event.data.fd)];
    if (fiber == nullptr) continue;
    for (pollfd& each : fiber->watched) {
      if (each.fd == event.data.fd) each.revents = static_cast<short>(event.events);
    }
    wake(*fiber);
  }
}

}  // namespace sardine::gateway
