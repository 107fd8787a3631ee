#include "keyspace/waiters.h"

#include <algorithm>
#include <utility>

namespace sardine {
namespace {

constexpr int64_t kNever = INT64_MAX;

int64_t deadline_after(int64_t now_us, int64_t timeout_ms) {
  return timeout_ms == 0 || timeout_ms >= (kNever - now_us) / 1000 ? kNever : now_us + timeout_ms * 1000;
}

}  // namespace

void Waiters::add(Waiter& waiter, size_t command_id, Words words, const BlockRequest& need, int64_t now_us) {
  if (!waiter.blocked) join_lines(waiter, command_id, words, need, now_us);
  if (!need.retry_after_ms) return;
  const int64_t alarm_us = deadline_after(now_us, std::max<int64_t>(*need.retry_after_ms, 1));
  for (const auto line : waits_.at(&waiter).lines) set_alarm(line, std::min(alarm_us, line->second.alarm_us));
}

void Waiters::set_alarm(Lines::iterator line, int64_t alarm_us) {
  if (line->second.alarm_us != kNever) alarms_.erase({line->second.alarm_us, line->first});
  line->second.alarm_us = alarm_us;
  if (alarm_us != kNever) alarms_.emplace(alarm_us, line->first);
}

void Waiters::mark_due_retries(int64_t now_us) {
  while (!alarms_.empty() && alarms_.begin()->first <= now_us) {
    const auto line = lines_.find(alarms_.begin()->second);
    set_alarm(line, kNever);
    mark_ready(line);
  }
}

void Waiters::erase_line(Lines::iterator line) {
  set_alarm(line, kNever);
  lines_.erase(line);
}

void Waiters::join_lines(Waiter& waiter, size_t command_id, Words words, const BlockRequest& need, int64_t now_us) {
  waiter.blocked = true;
  Wait& wait = waits_[&waiter] = {.request = {command_id, {words.begin(), words.end()}},
                                  .ticket = ++last_ticket_,
                                  .deadline_us = deadline_after(now_us, need.timeout_ms),
                                  .runs_without_key = need.runs_without_key};
  std::ranges::copy_backward(need.last_words, wait.request.words.end());
  const size_t keyless = need.runs_without_key ? 1 : 0;
  keyless_waits_ += keyless;
  for (const Bytes key : need.keys) {
    const auto line = lines_.try_emplace({waiter.database, std::string(key), need.type}).first;
    if (!line->second.waiters.emplace(wait.ticket, &waiter).second) continue;
    wait.lines.push_back(line);
    line->second.keyless_waits += keyless;
  }
  if (wait.deadline_us != kNever) by_deadline_[{wait.deadline_us, wait.ticket}] = &waiter;
}

void Waiters::remove(Waiter& waiter) {
  if (!waiter.blocked) return;
  waiter.blocked = false;
  const auto removed = waits_.extract(&waiter);
  const Wait& wait = removed.mapped();
  const size_t keyless = wait.runs_without_key ? 1 : 0;
  keyless_waits_ -= keyless;
  for (const auto line : wait.lines) {
    line->second.keyless_waits -= keyless;
    line->second.waiters.erase(wait.ticket);
    if (line->second.waiters.empty() && !line->second.ready) erase_line(line);
  }
  by_deadline_.erase({wait.deadline_us, wait.ticket});
}

size_t Waiters::key_count() const {
  size_t count = 0;
  std::optional<std::pair<size_t, Bytes>> last;
  for (const auto& [name, line] : lines_) {
    const std::pair<size_t, Bytes> key(std::get<0>(name), std::get<1>(name));
    if (line.waiters.empty()) continue;
    if (last != key) ++count;
    last = key;
  }
  return count;
}

size_t Waiters::keyless_key_count() const {
  return static_cast<size_t>(
      std::ranges::count_if(lines_, [](const auto& line) { return line.second.keyless_waits > 0; }));
}

void Waiters::signal(size_t database, Type type, Bytes key) {
  if (const auto line = lines_.find(std::tuple(database, key, type)); line != lines_.end()) mark_ready(line);
}

void Waiters::signal_all(size_t database) {
  auto line = lines_.lower_bound(std::tuple(database, Bytes(), Type{}));
  for (; line != lines_.end() && std::get<0>(line->first) == database; ++line) mark_ready(line);
}

void Waiters::mark_ready(Lines::iterator line) {
  if (line->second.ready) return;
  line->second.ready = true;
  ready_.push_back(line);
}

void Waiters::serve_ready_lines(FunctionRef<bool(size_t, Type, Bytes)> available,
                                FunctionRef<bool(Waiter&, const Request&)> serve) {
  for (; !ready_.empty(); ready_.pop_front()) {
    auto& [name, line] = *ready_.front();
    const auto& [database, key, type] = name;
    for (auto next = line.waiters.begin(); next != line.waiters.end();) {
      const bool has_key = available(database, type, key);
      if (!has_key && line.keyless_waits == 0) break;
      Waiter& waiter = *(next++)->second;
      const Wait& wait = waits_.at(&waiter);
      if ((has_key || wait.runs_without_key) && !serve(waiter, wait.request)) return;
    }
    line.ready = false;
    if (line.waiters.empty()) erase_line(ready_.front());
  }
}

std::optional<int64_t> Waiters::next_deadline_us() const {
  const int64_t timeout_us = by_deadline_.empty() ? kNever : by_deadline_.begin()->first.first;
  const int64_t alarm_us = alarms_.empty() ? kNever : alarms_.begin()->first;
  const int64_t next_us = std::min(timeout_us, alarm_us);
  return next_us == kNever ? std::nullopt : std::optional(next_us);
}

Waiter* Waiters::overdue(int64_t now_us) const {
  return !by_deadline_.empty() && by_deadline_.begin()->first.first <= now_us ? by_deadline_.begin()->second : nullptr;
}

}  // namespace sardine
