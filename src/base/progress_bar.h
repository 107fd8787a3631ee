#pragma once

#include <optional>

#include "base/bytes.h"

namespace sardine {

// Shows progress on standard error: as a bar on a terminal, and elsewhere as a line every few seconds.
class ProgressBar {
 public:
  // `unit` names what is counted, such as "rows". Its text must outlive the bar.
  explicit ProgressBar(Bytes unit);
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  // Shows the count, unless one was shown very recently. `share` is the part that is done, from 0 to 1, if the total is
  // known.
  void update(uint64_t count, std::optional<double> share);
  // Returns the time since construction, which is never zero.
  double seconds() const;

 private:
  Bytes unit_;
  bool is_terminal_;
  int64_t started_us_;
  // Nothing more is shown until seconds() reaches this.
  double next_seconds_;
};

}  // namespace sardine
