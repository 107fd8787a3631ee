#include "commands/common/deadline.h"

#include <fmt/core.h>

namespace sardine {
namespace {

int64_t origin_ms(const Call& c, TimeForm form) { return form.from_now ? c.now_ms() : 0; }

int64_t unix_ms_of(const Call& c, int64_t time, TimeForm form) {
  int64_t ms = 0;
  if (__builtin_mul_overflow(time, form.unit_ms, &ms) || __builtin_add_overflow(ms, origin_ms(c, form), &ms)) {
    throw_invalid_time(c);
  }
  return ms;
}

}  // namespace

void throw_invalid_time(const Call& c) {
  throw CommandError(fmt::format("ERR invalid expire time in '{}' command", c.command.name));
}

std::optional<TimeForm> take_time_form(Args& args, size_t operands) {
  if (args.take("ex", operands)) return kSecondsFromNow;
  if (args.take("px", operands)) return kMillisecondsFromNow;
  if (args.take("exat", operands)) return kUnixSeconds;
  if (args.take("pxat", operands)) return kUnixMilliseconds;
  return std::nullopt;
}

int64_t to_unix_ms(const Call& c, Bytes word, TimeForm form) { return unix_ms_of(c, c.args.as_integer(word), form); }

Deadline to_deadline(const Call& c, Bytes word, TimeForm form) {
  const int64_t time = c.args.as_integer(word);
  if (time <= 0) throw_invalid_time(c);
  return unix_ms_of(c, time, form);
}

int64_t from_deadline(const Call& c, Deadline deadline, TimeForm form) {
  const int64_t ms = deadline - origin_ms(c, form);
  return ms / form.unit_ms + (2 * (ms % form.unit_ms) >= form.unit_ms ? 1 : 0);
}

void expire_at(Call& c, Edit<Any>& value, int64_t unix_ms) {
  if (c.is_due(unix_ms)) {
    value->discard();
    value.changed(event::kDel);
    c.effect({"DEL", value.key()});
  } else {
    if (!value.has_room_for(unix_ms)) c.draw_on_reserve(kDeadlineBytes);
    value.set_deadline(unix_ms);
    value.changed(event::kExpire);
    c.effect({"PEXPIREAT", value.key(), NumberText(unix_ms).view()});
  }
}

bool clear_deadline(Edit<Any>& value) {
  if (value.deadline() == kNoDeadline) return false;
  value.set_deadline(kNoDeadline);
  value.changed(event::kPersist);
  return true;
}

bool DeadlineOption::take(Args& args) {
  if (const auto form = take_time_form(args, 1)) {
    if (form_ && form_ != form) throw_syntax_error();
    form_ = form;
    time_ = args.next();
  } else if (!args.take_flag(keyword_, has_keyword_)) {
    return false;
  }
  if (has_keyword_ && form_) throw_syntax_error();
  return true;
}

bool DeadlineCondition::take(Args& args) {
  return args.take_flag("nx", only_without_) || args.take_flag("xx", only_with_) || args.take_flag("gt", only_later_) ||
         args.take_flag("lt", only_earlier_);
}

void DeadlineCondition::check() const {
  if (only_without_ && (only_with_ || only_later_ || only_earlier_)) {
    throw CommandError("ERR NX and XX, GT or LT options at the same time are not compatible");
  }
  if (only_later_ && only_earlier_) throw CommandError("ERR GT and LT options at the same time are not compatible");
}

bool DeadlineCondition::allows(Deadline current, int64_t wanted_ms) const {
  if (current == kNoDeadline) return !only_with_ && !only_later_;
  return !only_without_ && (!only_later_ || wanted_ms > current) && (!only_earlier_ || wanted_ms < current);
}

}  // namespace sardine
