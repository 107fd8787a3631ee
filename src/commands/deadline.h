// Deadlines as commands take, apply and report them.
#pragma once

#include <optional>

#include "engine/call.h"

namespace sardine {

// About what a key or a field grows by when it gets a deadline.
inline constexpr size_t kDeadlineBytes = 8;

// How a time is written.
struct TimeForm {
  int64_t unit_ms;
  bool from_now;

  bool operator==(const TimeForm&) const = default;
};
inline constexpr TimeForm kSecondsFromNow{1000, true};
inline constexpr TimeForm kMillisecondsFromNow{1, true};
inline constexpr TimeForm kUnixSeconds{1000, false};
inline constexpr TimeForm kUnixMilliseconds{1, false};

[[noreturn]] void throw_invalid_time(const Call& c);
// Steps over EX, PX, EXAT or PXAT, as Args::take does.
std::optional<TimeForm> take_time_form(Args& args, size_t operands);

// As EXPIRE reads a time: anything that does not overflow. It may be negative, so it is not yet a Deadline.
int64_t to_unix_ms(const Call& c, Bytes word, TimeForm form);
// As SET reads a time: the number must be above zero.
Deadline to_deadline(const Call& c, Bytes word, TimeForm form);
// The reverse, rounded to the nearest unit.
int64_t from_deadline(const Call& c, Deadline deadline, TimeForm form);

// These change a key and announce it. The first needs the key to exist, and deletes it if the time has come. The second
// returns whether there was a deadline.
void expire_at(Call& c, Edit<Any>& value, int64_t unix_ms);
bool clear_deadline(Edit<Any>& value);

// EX, PX, EXAT or PXAT with a time, or else a keyword of the command's own, such as KEEPTTL.
class DeadlineOption {
 public:
  explicit DeadlineOption(Bytes keyword) : keyword_(keyword) {}

  // Steps over the option if it is next. It may be repeated, but mixing its forms is a syntax error.
  bool take(Args& args);

  bool has_keyword() const { return has_keyword_; }
  bool has_time() const { return form_.has_value(); }
  // kNoDeadline without a time. The time is checked only here, since Redis reports other faults first.
  Deadline deadline(const Call& c) const { return form_ ? to_deadline(c, time_, *form_) : kNoDeadline; }

 private:
  Bytes keyword_;
  bool has_keyword_ = false;
  std::optional<TimeForm> form_;
  Bytes time_;
};

// NX, XX, GT and LT.
class DeadlineCondition {
 public:
  // Steps over one of them if it is next.
  bool take(Args& args);
  // Throws if those taken contradict each other.
  void check() const;
  int count() const { return int{only_without_} + int{only_with_} + int{only_later_} + int{only_earlier_}; }

  // Having no deadline counts as having the latest.
  bool allows(Deadline current, int64_t wanted_ms) const;

 private:
  bool only_without_ = false;
  bool only_with_ = false;
  bool only_later_ = false;
  bool only_earlier_ = false;
};

}  // namespace sardine
