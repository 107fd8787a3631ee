#include "transport/wakeup.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include <system_error>

namespace sardine {

Wakeup::Wakeup(std::function<void()> on_signal)
    : on_signal_(std::move(on_signal)), descriptor_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (descriptor_ < 0) throw std::system_error(errno, std::generic_category(), "cannot make an eventfd");
}

Wakeup::~Wakeup() { close(descriptor_); }

void Wakeup::listen_on(uv_loop_t& loop) {
  uv_poll_init(&loop, &watch_, descriptor_);
  watch_.data = this;
  uv_poll_start(&watch_, UV_READABLE, [](uv_poll_t* watch, int, int) {
    const Wakeup& wakeup = *static_cast<Wakeup*>(watch->data);
    eventfd_t signals = 0;
    eventfd_read(wakeup.descriptor_, &signals);
    wakeup.on_signal_();
  });
}

void Wakeup::signal() const { eventfd_write(descriptor_, 1); }

}  // namespace sardine
