#pragma once

#include "engine/recoder.h"

namespace sardine {

// Runs the work that no command waits for, in short slices between commands: expiry, freeing, recoding and giving
// memory back.
class Housekeeper {
 public:
  static constexpr int64_t kSliceUs = 500;

  Housekeeper(DatabaseContext& context, std::deque<Database>& databases, Clock& clock)
      : context_(context), databases_(databases), clock_(clock), recoder_(context, databases) {}

  // Call about ten times a second, and again soon for as long as it returns true.
  bool run_slice();

  size_t recode_pending() const { return recoder_.pending(); }

 private:
  bool expire();
  bool compact();
  void finish_round();

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  Clock& clock_;
  Recoder recoder_;
  size_t expiring_database_ = 0;
  uint64_t changes_at_last_round_ = 0;
  uint64_t input_bytes_at_last_round_ = 0;
  uint64_t rounds_ = 0;
  uint64_t calm_rounds_ = 0;
  int64_t next_codec_tick_us_ = 0;
};

}  // namespace sardine
