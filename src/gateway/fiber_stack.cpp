#include "gateway/fiber_stack.h"

#include <absl/base/config.h>
#include <sys/mman.h>

#include <system_error>

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#include <sanitizer/common_interface_defs.h>
#endif
#ifdef ABSL_HAVE_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#endif

namespace sardine::gateway {
namespace {

// Scripts run on these stacks, so they are as deep as a thread's. Only the pages that are touched take memory.
constexpr size_t kStackBytes = size_t{8} << 20;
constexpr size_t kGuardBytes = size_t{64} * 1024;

}  // namespace

FiberStack::FiberStack(void (*entry)())
    : memory_(mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)) {
  if (memory_ == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "no memory for a stack");
  mprotect(memory_, kGuardBytes, PROT_NONE);
  madvise(memory_, kStackBytes, MADV_NOHUGEPAGE);
  getcontext(&own_);
  own_.uc_stack = {.ss_sp = memory_, .ss_size = kStackBytes};
  makecontext(&own_, entry, 0);
#ifdef ABSL_HAVE_THREAD_SANITIZER
  own_state_ = __tsan_create_fiber(0);
#endif
}

FiberStack::~FiberStack() {
#ifdef ABSL_HAVE_THREAD_SANITIZER
  __tsan_destroy_fiber(own_state_);
#endif
  munmap(memory_, kStackBytes);
}

void FiberStack::resume() {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  __sanitizer_start_switch_fiber(&caller_state_, memory_, kStackBytes);
#endif
#ifdef ABSL_HAVE_THREAD_SANITIZER
  caller_state_ = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(own_state_, 0);
#endif
  swapcontext(&caller_, &own_);
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  __sanitizer_finish_switch_fiber(caller_state_, nullptr, nullptr);
#endif
}

void FiberStack::suspend() {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  __sanitizer_start_switch_fiber(&own_state_, caller_bottom_, caller_size_);
#endif
#ifdef ABSL_HAVE_THREAD_SANITIZER
  __tsan_switch_to_fiber(caller_state_, 0);
#endif
  swapcontext(&own_, &caller_);
  arrive();
}

void FiberStack::arrive() {
#ifdef ABSL_HAVE_ADDRESS_SANITIZER
  __sanitizer_finish_switch_fiber(own_state_, &caller_bottom_, &caller_size_);
#endif
}

}  // namespace sardine::gateway
