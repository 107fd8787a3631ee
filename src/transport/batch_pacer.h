#pragma once

#include <algorithm>
#include <cstdint>

namespace sardine {

// Decides when an I/O thread should wait for more requests before it hands a batch over.
//
// A hand-over wakes two threads, which costs as much as serving several requests. Under light load that is the price of
// a prompt reply. Under heavy load from many clients, a short nap lets one hand-over serve many of them, and the CPU
// that it saves shortens the queue. A few busy clients cause no naps, since no others would arrive.
class BatchPacer {
 public:
  static constexpr uint64_t kPeriodNs = 1'000'000;
  static constexpr uint64_t kNapNs = 40'000;
  static constexpr size_t kMaxNapsPerBatch = 2;
  // The load is heavy if the last period had this many reads, from this many clients.
  static constexpr size_t kHeavyReads = 48;
  static constexpr size_t kHeavyClients = 16;
  // A batch is large enough with this many reads, or with one from every other active client.
  static constexpr size_t kAmpleReads = 32;

  // Counts a read. `client_period` is for the pacer's use, and is kept with the client.
  void note_read(uint64_t& client_period) {
    ++reads_in_batch_;
    ++current_.reads;
    if (client_period != period_) ++current_.clients;
    client_period = period_;
  }

  // Returns whether to nap and read again. Otherwise the batch must be handed over.
  bool should_nap(uint64_t now_ns) {
    if (const uint64_t period = now_ns / kPeriodNs; period != period_) {
      last_ = period == period_ + 1 ? current_ : Load();
      current_ = {};
      period_ = period;
    }
    const bool is_heavy = last_.reads >= kHeavyReads && last_.clients >= kHeavyClients;
    if (is_heavy && naps_ < kMaxNapsPerBatch && reads_in_batch_ < std::min(kAmpleReads, last_.clients / 2)) {
      ++naps_;
      return true;
    }
    naps_ = reads_in_batch_ = 0;
    return false;
  }

 private:
  struct Load {
    size_t reads = 0;
    size_t clients = 0;
  };

  uint64_t period_ = 1;
  Load current_;
  Load last_;
  size_t reads_in_batch_ = 0;
  size_t naps_ = 0;
};

}  // namespace sardine
