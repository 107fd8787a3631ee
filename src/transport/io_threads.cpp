#include "transport/io_threads.h"

#include <algorithm>

#include "base/log.h"

namespace sardine {
namespace {

constexpr size_t kMinBatchBytes = size_t{8} * 1024;
constexpr size_t kMaxBatchBytes = size_t{256} * 1024;
// This keeps all the batches, with their parsed requests, well within the buffers' share of memory.
constexpr size_t kBatchesInShare = 32;

}  // namespace

IoThreads::IoThreads(uv_loop_t& loop, BufferBudget& budget, size_t max_threads)
    : budget_(budget), max_threads_(max_threads), events_ready_([this] {
        for (const auto& thread : threads_) thread->deliver();
      }) {
  events_ready_.listen_on(loop);
}

IoThread* IoThreads::choose() {
  const auto least_busy = std::ranges::min_element(threads_, {}, &IoThread::clients);
  IoThread* chosen = least_busy != threads_.end() ? least_busy->get() : nullptr;
  if (threads_.size() == max_threads_ || (chosen != nullptr && chosen->clients() == 0)) return chosen;
  try {
    chosen = threads_.emplace_back(std::make_unique<IoThread>(events_ready_, budget_)).get();
    chosen->set_batch_bytes(batch_bytes());
  } catch (const std::runtime_error& error) {
    log::warning(std::string("Going on without more I/O threads: ") + error.what());
    max_threads_ = threads_.size();
  }
  return chosen;
}

size_t IoThreads::batch_bytes() const {
  return std::clamp(budget_.share / (kBatchesInShare * max_threads_), kMinBatchBytes, kMaxBatchBytes);
}

void IoThreads::post() {
  for (const auto& thread : threads_) thread->post();
}

void IoThreads::tick() {
  for (const auto& thread : threads_) {
    thread->set_batch_bytes(batch_bytes());
    thread->tick();
  }
}

void IoThreads::stop() {
  threads_.clear();
  max_threads_ = 0;
}

}  // namespace sardine
