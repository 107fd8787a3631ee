#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>

namespace sardine {

// Tracks the largest of the sizes that were noted in the last four to eight seconds.
class RecentMaximum {
 public:
  void note(size_t size, int64_t now_ms) {
    if (const int64_t period = now_ms / kPeriodMs; period != period_) {
      earlier_ = period == period_ + 1 ? latest_ : 0;
      latest_ = 0;
      period_ = period;
    }
    latest_ = std::max(latest_, size);
  }
  size_t recent(int64_t now_ms) {
    note(0, now_ms);
    return std::max(latest_, earlier_);
  }

 private:
  static constexpr int64_t kPeriodMs = 4000;

  // Time is cut into numbered periods of kPeriodMs. These are the current period's number, its largest size, and the
  // largest size of the period before.
  int64_t period_ = 0;
  size_t latest_ = 0;
  size_t earlier_ = 0;
};

// Holds counters for INFO, under Redis's names. CONFIG RESETSTAT clears them.
struct ClientStats {
  uint64_t total_connections_received = 0;
  uint64_t rejected_connections = 0;
  uint64_t total_commands_processed = 0;
  uint64_t total_net_input_bytes = 0;
  uint64_t total_net_output_bytes = 0;
  uint64_t total_net_repl_input_bytes = 0;
  uint64_t total_net_repl_output_bytes = 0;
  uint64_t total_reads_processed = 0;
  uint64_t total_writes_processed = 0;
  uint64_t io_threaded_reads_processed = 0;
  uint64_t io_threaded_writes_processed = 0;
  uint64_t total_error_replies = 0;
  uint64_t client_query_buffer_limit_disconnections = 0;
  uint64_t client_output_buffer_limit_disconnections = 0;
  uint64_t acl_access_denied_auth = 0;
  uint64_t acl_access_denied_cmd = 0;
  uint64_t acl_access_denied_key = 0;
  uint64_t acl_access_denied_channel = 0;
  // These three count replicas' requests to synchronize: in full, in part, and in part but refused.
  uint64_t sync_full = 0;
  uint64_t sync_partial_ok = 0;
  uint64_t sync_partial_err = 0;
  RecentMaximum largest_input;
  RecentMaximum largest_output;
  std::map<std::string, uint64_t, std::less<>> errors_by_code;
};

}  // namespace sardine
