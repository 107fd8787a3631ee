#pragma once

#include <deque>

#include "keyspace/database.h"

namespace sardine {

// Visits every key when the UseTracker asks for it, and replaces the stamps that the tracker wants to use again.
class StampSweeper {
 public:
  StampSweeper(UseTracker& uses, std::deque<Database>& databases) : uses_(uses), databases_(databases) {}

  // Sweeps a few pages. Returns false if no sweep is running or wanted.
  bool step() {
    if (database_ >= databases_.size()) {
      if (!uses_.wants_sweep()) return false;
      uses_.begin_sweep();
      database_ = 0;
    }
    const auto renaming = uses_.renaming();
    for (int page = 0; page < kPagesPerStep && database_ < databases_.size(); ++page) {
      cursor_ = databases_[database_].table().age_stamps(cursor_, renaming);
      if (cursor_ == 0) ++database_;
    }
    if (database_ == databases_.size()) uses_.end_sweep();
    return true;
  }

 private:
  static constexpr int kPagesPerStep = 16;

  UseTracker& uses_;
  std::deque<Database>& databases_;
  size_t database_ = SIZE_MAX;  // It is past the last database between sweeps.
  uint64_t cursor_ = 0;
};

}  // namespace sardine
