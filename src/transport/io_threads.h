#pragma once

#include "transport/io_thread.h"

namespace sardine {

// Shares clients among a server's I/O threads. A thread is started only when a client needs it.
class IoThreads {
 public:
  // Each thread's event loop takes this many file descriptors.
  static constexpr int64_t kDescriptorsPerThread = 5;

  // Events are delivered from `loop`, which is the command thread's. It must be closed before this object goes.
  IoThreads(uv_loop_t& loop, BufferBudget& budget, size_t max_threads);
  IoThreads(const IoThreads&) = delete;
  IoThreads& operator=(const IoThreads&) = delete;

  // Returns the thread that should serve a new client, or null if the command thread must.
  IoThread* choose();

  // Call post() before the command thread waits, and tick() about ten times a second.
  void post();
  void tick();
  // Ends the threads. Every socket that they run must have been told to close.
  void stop();

 private:
  size_t batch_bytes() const;

  BufferBudget& budget_;
  size_t max_threads_;
  Wakeup events_ready_;
  std::vector<std::unique_ptr<IoThread>> threads_;
};

}  // namespace sardine
