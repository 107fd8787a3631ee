#include "engine/recoder.h"

#include <algorithm>

namespace sardine {
namespace {

// The rest between walks, which keeps data that never stops changing from spending much of the CPU on them.
constexpr size_t kKeysPerRestingMs = 1000;
constexpr size_t kKeysPerPart = 50;

}  // namespace

bool Recoder::step() {
  if (!walking_) {
    if (context_.now.unix_ms() < rest_until_ms_ || !context_.storage.codec.wants_walk()) return false;
    if (!allowance_.allows_walk(key_count(), context_.stats.changes, context_.now.unix_ms())) return false;
    context_.storage.codec.begin_walk();
    walking_ = true;
    database_ = visited_ = visited_parts_ = 0;
  }
  if (large_values_.empty()) {
    recode_page();
  } else {
    recode_large_value();
  }
  if (large_values_.empty() && cursor_ == 0 && ++database_ == databases_.size()) {
    walking_ = false;
    context_.storage.codec.end_walk();
    allowance_.charge(visited_);
    rest_until_ms_ =
        context_.now.unix_ms() + static_cast<int64_t>((visited_ + kKeysPerPart * visited_parts_) / kKeysPerRestingMs);
  }
  return true;
}

void Recoder::recode_page() {
  cursor_ = databases_[database_].table().recode(cursor_, [&](const Table::Item& item, Cell& better) {
    ++visited_;
    if (holds_object(item.value)) large_values_.push_back({std::string(item.key)});
    Any value(context_.storage, item.value, item.key);
    if (!value.recode()) return false;
    better.assign(value.cell());
    return true;
  });
}

void Recoder::recode_large_value() {
  ++visited_parts_;
  auto& [key, cursor] = large_values_.back();
  const Bytes cell = databases_[database_].table().find(context_.storage.hash(key)).value;
  cursor = holds_object(cell) ? object_in(cell).recode(cursor, key) : 0;
  if (cursor == 0) large_values_.pop_back();
}

size_t Recoder::key_count() const {
  size_t keys = 0;
  for (Database& database : databases_) keys += database.table().size();
  return keys;
}

size_t Recoder::pending() const {
  const size_t keys = key_count();
  if (walking_) return keys - std::min(visited_, keys) + (keys > 0 ? 1 : 0);
  return context_.storage.codec.is_busy() ? keys : 0;
}

}  // namespace sardine
