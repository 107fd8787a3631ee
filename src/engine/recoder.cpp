#include "engine/recoder.h"

#include <algorithm>

namespace sardine {
namespace {

// The rest between walks, which keeps a steady trickle of new templates from taking more than a few percent of the CPU.
constexpr size_t kKeysPerRestingMs = 1000;

}  // namespace

bool Recoder::step() {
  if (!walking_) {
    if (!is_behind() || context_.now.unix_ms() < rest_until_ms_) return false;
    generation_ = context_.storage.codec.generation();
    walking_ = true;
    database_ = visited_ = 0;
  }
  if (large_values_.empty()) {
    recode_page();
  } else {
    recode_large_value();
  }
  if (large_values_.empty() && cursor_ == 0 && ++database_ == databases_.size()) {
    walking_ = false;
    rest_until_ms_ = context_.now.unix_ms() + static_cast<int64_t>(visited_ / kKeysPerRestingMs);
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
  if (is_behind()) return keys;
  return walking_ && keys > 0 ? keys - std::min(visited_, keys - 1) : 0;
}

}  // namespace sardine
