// This file implements INCREX, an increment with bounds and a deadline.
#include "commands/string/increx.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "commands/common/deadline.h"
#include "types/string/string.h"

namespace sardine {
namespace {

// Each option may be given once.
struct IncrementOptions {
  explicit IncrementOptions(Args& args) {
    while (!args.empty()) {
      if (!take_amount(args) && !take_expiry(args) && (saturates || !args.take_flag("saturate", saturates))) {
        throw_syntax_error();
      }
    }
  }

  bool take_amount(Args& args) {
    if (!by_integer && !by_float && args.take("byint", 1)) {
      by_integer = args.next_integer("ERR Increment is not an integer or out of range");
    } else if (!by_integer && !by_float && args.take("byfloat", 1)) {
      by_float = to_long_double(args.next(), "ERR Increment is not a valid float");
      if (std::isinf(*by_float)) throw CommandError("ERR BYFLOAT increment cannot be Infinity");
    } else if (!lower_bound && args.take("lbound", 1)) {
      lower_bound = args.next();
    } else if (!upper_bound && args.take("ubound", 1)) {
      upper_bound = args.next();
    } else {
      return false;
    }
    return true;
  }

  bool take_expiry(Args& args) {
    if (expiry.has_keyword()) return false;
    if (!keeps_any_deadline && args.take_flag("enx", keeps_any_deadline)) return true;
    if (expiry.has_time() || !expiry.take(args)) return false;
    if (expiry.has_keyword() && keeps_any_deadline) throw_syntax_error();
    return true;
  }

  std::optional<int64_t> by_integer;
  std::optional<long double> by_float;
  std::optional<Bytes> lower_bound;
  std::optional<Bytes> upper_bound;
  bool saturates = false;
  DeadlineOption expiry{"persist"};
  bool keeps_any_deadline = false;
};

// Integers are added in 128 bits, so a sum that would overflow 64 bits is simply out of bounds.
struct Integers {
  using Number = __int128_t;
  static constexpr Event kEvent = event::kIncrby;

  static Number increment(const IncrementOptions& options) { return options.by_integer.value_or(1); }
  static Number lower(std::optional<Bytes> word) {
    return word ? to_integer(*word, "ERR LBOUND is not an integer or out of range") : INT64_MIN;
  }
  static Number upper(std::optional<Bytes> word) {
    return word ? to_integer(*word, "ERR UBOUND is not an integer or out of range") : INT64_MAX;
  }
  static Number read(const String& value) {
    const auto number = value.as_integer();
    if (!number) throw CommandError(kNotAnInteger);
    return *number;
  }
  static void check_applied(Number applied) {
    if (applied < INT64_MIN || applied > INT64_MAX) throw CommandError("ERR applied increment would overflow");
  }
  static std::string print(Number number) { return std::string(NumberText(static_cast<int64_t>(number)).view()); }
  static void reply(resp::Writer& out, Number number) { out.integer(static_cast<int64_t>(number)); }
};

struct Floats {
  using Number = long double;
  static constexpr Event kEvent = event::kIncrbyfloat;

  static Number increment(const IncrementOptions& options) { return *options.by_float; }
  static Number lower(std::optional<Bytes> word) {
    return word ? to_long_double(*word, "ERR LBOUND is not a valid float") : -LDBL_MAX;
  }
  static Number upper(std::optional<Bytes> word) {
    return word ? to_long_double(*word, "ERR UBOUND is not a valid float") : LDBL_MAX;
  }
  static Number read(const String& value) {
    Scratch scratch;
    const Number number = to_long_double(value.read(0, kTooLongForLongDouble, scratch));
    if (std::isinf(number)) throw CommandError("ERR value cannot be Infinity");
    return number;
  }
  static void check_applied(Number applied) {
    if (std::isinf(applied)) throw CommandError("ERR applied increment would be Infinity");
  }
  static std::string print(Number number) { return print_long_double(number); }
  static void reply(resp::Writer& out, Number number) {
    if (!out.resp3()) return out.bulk(print(number));
    out.buffer().append("," + print(number) + "\r\n");
  }
};

void store_sum(Call& c, Edit<String>& value, Bytes text, const Event& event, const IncrementOptions& options,
               Deadline deadline) {
  const bool sets_deadline =
      deadline != kNoDeadline && (!options.keeps_any_deadline || value.deadline() == kNoDeadline);
  if (sets_deadline && c.is_due(deadline)) {
    if (!value) return;
    value->discard();
    value.changed(event::kDel);
    return c.effect({"DEL", value.key()});
  }
  const bool clears_deadline = options.expiry.has_keyword() && value.deadline() != kNoDeadline;
  value->assign(text);
  if (sets_deadline || clears_deadline) value.set_deadline(deadline);
  value.changed(event);
  if (sets_deadline || clears_deadline) value.changed(sets_deadline ? event::kExpire : event::kPersist, 0);
  if (value.deadline() == kNoDeadline) return c.effect({"SET", value.key(), text});
  c.effect({"SET", value.key(), text, "PXAT", NumberText(value.deadline()).view()});
}

template <class Arithmetic>
void add_within_bounds(Call& c, Bytes key, const IncrementOptions& options) {
  using Number = typename Arithmetic::Number;
  const Number lower = Arithmetic::lower(options.lower_bound);
  const Number upper = Arithmetic::upper(options.upper_bound);
  if (lower > upper) throw CommandError("ERR LBOUND can't be greater than UBOUND");
  if (options.keeps_any_deadline && !options.expiry.has_time()) {
    throw CommandError("ERR ENX flag requires an expiration");
  }
  const Deadline deadline = options.expiry.deadline(c);

  auto value = c.db.edit<String>(key);
  const Number old = value ? Arithmetic::read(*value) : 0;
  const Number sum = old + Arithmetic::increment(options);
  const bool is_applied = options.saturates || (sum >= lower && sum <= upper);
  const Number result = is_applied ? std::clamp(sum, lower, upper) : old;
  Arithmetic::check_applied(result - old);
  if (is_applied) store_sum(c, value, Arithmetic::print(result), Arithmetic::kEvent, options, deadline);
  c.reply.array(2);
  Arithmetic::reply(c.reply, result);
  Arithmetic::reply(c.reply, result - old);
}

}  // namespace

void increx(Call& c) {
  const Bytes key = c.args.next();
  const IncrementOptions options(c.args);
  if (options.by_float) return add_within_bounds<Floats>(c, key, options);
  add_within_bounds<Integers>(c, key, options);
}

}  // namespace sardine
