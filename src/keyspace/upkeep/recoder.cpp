#include "keyspace/upkeep/recoder.h"

#include <algorithm>

namespace sardine {
namespace {

// These set the rest between passes, so that data that never stops changing does not spend much of the CPU on them.
constexpr size_t kKeysPerRestingMs = 1000;
constexpr size_t kKeysPerPart = 50;
constexpr size_t kTextBytesPerStep = size_t{32} * 1024;
constexpr size_t kStressTextBytesPerStep = 256;

}  // namespace

bool Recoder::step(bool is_urgent) {
  if (!in_pass_) {
    const bool is_resting = context_.now.unix_ms() < rest_until_ms_;
    if ((is_resting && !is_urgent) || !context_.storage.codec.wants_pass()) return false;
    if (!allowance_.allows_pass(key_count(), context_.changes, context_.now.unix_ms()) && !is_urgent) return false;
    context_.storage.codec.begin_pass();
    in_pass_ = true;
    database_ = visited_ = visited_parts_ = 0;
  }
  RecodingBudget& budget = context_.storage.codec.recoding_budget();
  budget.begin_step(pieces_done_, context_.storage.options.stress ? kStressTextBytesPerStep : kTextBytesPerStep);
  if (large_values_.empty()) {
    recode_page();
  } else {
    recode_large_value();
  }
  pieces_done_ = budget.was_cut_short() ? budget.pieces_done() : 0;
  budget.end_step();
  if (pieces_done_ > 0) return true;

  const bool is_database_done = large_values_.empty() && cursor_ == 0;
  if (!is_database_done) return true;
  ++database_;
  if (database_ == databases_.size()) {
    in_pass_ = false;
    context_.storage.codec.end_pass();
    // A crowd of kinds takes more passes to serve, so a pass costs less for each such group that it serves.
    constexpr size_t kLearnersInGroup = 16;
    allowance_.charge(visited_ / (1 + context_.storage.codec.learners_in_pass() / kLearnersInGroup));
    rest_until_ms_ =
        context_.now.unix_ms() + static_cast<int64_t>((visited_ + kKeysPerPart * visited_parts_) / kKeysPerRestingMs);
  }
  return true;
}

void Recoder::recode_page() {
  size_t keys = 0;
  Codec& codec = context_.storage.codec;
  // The names of a large hash are coded as keys are.
  const auto is_wanted = [&](Bytes key) { return codec.pass_has_keys() || codec.pass_has_values_of(key); };
  const uint64_t next =
      databases_[database_].table().recode(cursor_, is_wanted, [&](const Table::Item& item, Cell& better) {
        ++keys;
        Any value(context_.storage, item.value, item.key);
        const bool has_values = codec.pass_has_values_of(item.key);
        if (holds_object(item.value) && (has_values || (value.type() == Type::kHash && codec.pass_has_keys()))) {
          large_values_.push_back({std::string(item.key)});
        }
        if (!has_values) return false;
        if (!value.recode()) return false;
        better.assign(value.cell());
        return true;
      });
  if (context_.storage.codec.recoding_budget().was_cut_short()) {
    large_values_.clear();
  } else {
    visited_ += keys;
    cursor_ = next;
  }
}

void Recoder::recode_large_value() {
  ++visited_parts_;
  auto& [key, cursor] = large_values_.back();
  const Table::Lookup found = databases_[database_].table().find(context_.storage.hash(key));
  const uint64_t next = Any(context_.storage, found.value(), key).recode_part(cursor);
  if (context_.storage.codec.recoding_budget().was_cut_short()) return;
  cursor = next;
  if (cursor == 0) large_values_.pop_back();
}

size_t Recoder::key_count() const {
  size_t keys = 0;
  for (Database& database : databases_) keys += database.table().size();
  return keys;
}

size_t Recoder::pending() const {
  const size_t keys = key_count();
  if (in_pass_) return keys - std::min(visited_, keys) + (keys > 0 ? 1 : 0);
  return context_.storage.codec.is_busy() ? keys : 0;
}

}  // namespace sardine
