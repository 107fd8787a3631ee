// These helpers parse, apply and report the deadlines (expiry times) of keys and hash fields.
#pragma once

#include <optional>

#include "engine/call.h"

namespace sardine {

// This is roughly how much a key or a field grows when it gets a deadline.
inline constexpr size_t kDeadlineBytes = 8;

// Describes how a time is written in a command: its unit, and whether it counts from now or from the Unix epoch.
struct TimeForm {
  int64_t unit_ms;
  bool from_now;

  bool operator==(const TimeForm&) const = default;
};
inline constexpr TimeForm kSecondsFromNow{1000, true};
inline constexpr TimeForm kMillisecondsFromNow{1, true};
inline constexpr TimeForm kUnixSeconds{1000, false};
inline constexpr TimeForm kUnixMilliseconds{1, false};

// Throws the "invalid expire time" error for the running command.
[[noreturn]] void throw_invalid_time(const Call& c);
// Consumes EX, PX, EXAT or PXAT if it is next and at least `operands` words follow it. Returns the form that the
// keyword stands for, or nullopt if nothing was consumed.
std::optional<TimeForm> take_time_form(Args& args, size_t operands);

// Parses a time as EXPIRE does, and returns it in Unix milliseconds. The result may be negative, so it is not yet a
// Deadline. Throws CommandError if the word is not an integer or the result overflows.
int64_t to_unix_ms(const Call& c, Bytes word, TimeForm form);
// Parses a time as SET does. Throws CommandError unless the word is an integer above zero and the result fits.
Deadline to_deadline(const Call& c, Bytes word, TimeForm form);
// Returns the deadline in the given form, rounded to the nearest unit.
int64_t from_deadline(const Call& c, Deadline deadline, TimeForm form);

// Gives an existing key a deadline, or deletes the key if that time has already come. It reports the change and records
// the command's effect.
void expire_at(Call& c, Edit<Any>& value, int64_t unix_ms);
// Removes a key's deadline and reports the change. Returns whether the key had a deadline.
bool clear_deadline(Edit<Any>& value);

// Parses a command's expiry option: either EX, PX, EXAT or PXAT with a time, or a keyword of the command's own, such as
// KEEPTTL.
class DeadlineOption {
 public:
  explicit DeadlineOption(Bytes keyword) : keyword_(keyword) {}

  // Consumes the option if it is next, and returns whether it was. The same form may be repeated, but mixing forms
  // throws a syntax error.
  bool take(Args& args);

  bool has_keyword() const { return has_keyword_; }
  bool has_time() const { return form_.has_value(); }
  // Returns the deadline, or kNoDeadline if no time was given. An invalid time throws here and not in take(), because
  // Redis reports other errors first.
  Deadline deadline(const Call& c) const { return form_ ? to_deadline(c, time_, *form_) : kNoDeadline; }

 private:
  Bytes keyword_;
  bool has_keyword_ = false;
  std::optional<TimeForm> form_;
  Bytes time_;  // This is the word after EX, PX, EXAT or PXAT, not yet parsed.
};

// Holds the options NX, XX, GT and LT, which make setting a deadline depend on the current one.
class DeadlineCondition {
 public:
  // Consumes one of the four options if it is next, and returns whether it did.
  bool take(Args& args);
  // Throws CommandError if the options contradict each other.
  void check() const;
  // Returns how many different options were given.
  int count() const { return int{only_without_} + int{only_with_} + int{only_later_} + int{only_earlier_}; }

  // Returns whether the options allow `current` to be replaced by `wanted_ms`. For GT and LT, having no deadline counts
  // as later than any time.
  bool allows(Deadline current, int64_t wanted_ms) const;

 private:
  // These four stand for NX, XX, GT and LT, in that order.
  bool only_without_ = false;
  bool only_with_ = false;
  bool only_later_ = false;
  bool only_earlier_ = false;
};

}  // namespace sardine
