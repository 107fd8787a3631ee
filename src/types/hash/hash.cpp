#include "types/hash/hash.h"

#include <bitset>

#include "types/hash/hash_table.h"

namespace sardine {
namespace {

// Returns false if a name is repeated, and may do so if there are too many to compare.
bool are_surely_distinct(std::span<const Bytes> pairs) {
  constexpr size_t kMaxNames = 512;
  if (pairs.size() > 2 * kMaxNames) return false;
  std::bitset<4096> seen;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const size_t slot = std::hash<Bytes>()(pairs[i]) % seen.size();
    for (size_t other = 0; seen[slot] && other < i; other += 2) {
      if (pairs[other] == pairs[i]) return false;
    }
    seen[slot] = true;
  }
  return true;
}

}  // namespace

const HashTable& Hash::table() const { return object<HashTable>(); }
HashTable& Hash::edit_table() const { return edit_object<HashTable>(); }

size_t Hash::size() const {
  if (is_object()) {
    return table().table().size() -
           (hides_fields() ? edit_table().count_expired(storage_->fields_hidden_before_ms) : 0);
  }
  if (!hides_fields()) return Row::size();
  size_t shown = 0;
  for_each([&](Bytes, FieldValue, Deadline) { ++shown; });
  return shown;
}

bool Hash::has_visible_field() const {
  return (is_object() && table().table().deadline_count() < table().table().size()) || size() > 0;
}

std::optional<Bytes> Hash::get(Bytes name, Buffer& scratch) const {
  if (is_hidden(name)) return std::nullopt;
  if (!is_object()) return Row::get(name, scratch);
  const Table::Lookup field = table().find(name);
  return field.found ? std::optional(String::read_cell(*storage_, field.value, scratch)) : std::nullopt;
}

bool Hash::visit_value(Bytes name, StoredTextVisitor visit) const {
  if (is_hidden(name)) return false;
  if (!is_object()) return Row::visit_value(name, visit);
  const Table::Lookup field = table().find(name);
  if (!field.found) return false;
  table().visit_item({name, field.value, field.deadline}, [&](Bytes, FieldValue value, Deadline) { visit(value); });
  return true;
}

std::optional<size_t> Hash::value_size(Bytes name) const {
  if (is_hidden(name)) return std::nullopt;
  if (!is_object()) return Row::value_size(name);
  const Table::Lookup field = table().find(name);
  return field.found ? std::optional(String(*storage_, field.value, key_, Role::kElement).size()) : std::nullopt;
}

std::optional<Deadline> Hash::deadline(Bytes name) const {
  std::optional<Deadline> found;
  if (!is_object()) {
    found = Row::deadline(name);
  } else if (const Table::Lookup field = table().find(name); field.found) {
    found = field.deadline;
  }
  return found && is_hidden(*found) ? std::nullopt : found;
}

template <class VisitAll>
auto Hash::without_hidden(FieldVisitor visit, VisitAll visit_all) const {
  if (!hides_fields()) return visit_all(visit);
  return visit_all([&](Bytes name, FieldValue value, Deadline deadline) {
    if (!is_hidden(deadline)) visit(name, value, deadline);
  });
}

void Hash::for_each(FieldVisitor visit) const {
  for (uint64_t cursor = visit_part(0, visit); cursor != 0;) cursor = visit_part(cursor, visit);
}

uint64_t Hash::scan(uint64_t cursor, size_t count, FieldVisitor visit) const {
  if (!is_object()) return visit_part(0, visit);
  return without_hidden(visit, [&](FieldVisitor shown) {
    const HashTable& large = table();
    return large.table().scan_some(cursor, count, [&](const Table::Item& item) { large.visit_item(item, shown); });
  });
}

uint64_t Hash::visit_part(uint64_t cursor, FieldVisitor visit) const {
  return without_hidden(visit, [&](FieldVisitor shown) -> uint64_t {
    if (!is_object()) {
      Row::for_each(shown);
      return 0;
    }
    const HashTable& large = table();
    large.table().visit_page(cursor, [&](const Table::Item& item) { large.visit_item(item, shown); });
    return (cursor + 1) % large.table().page_count();
  });
}

// This draws fields at random until one is not hidden. If nearly all are hidden, that takes too long, so it then picks
// a random position among the visible fields and iterates to it.
void Hash::visit_random(Random& random, FieldVisitor visit) const {
  constexpr int kMaxDraws = 1024;
  bool is_done = false;
  const auto take_if_shown = [&](Bytes name, FieldValue value, Deadline deadline) {
    is_done = !is_hidden(deadline);
    if (is_done) visit(name, value, deadline);
  };
  for (int draw = 0; draw < kMaxDraws && !is_done; ++draw) {
    if (is_object()) {
      table().table().visit_random(random, [&](const Table::Item& item) { table().visit_item(item, take_if_shown); });
    } else {
      Row::visit_random(random, take_if_shown);
    }
  }
  if (is_done) return;
  size_t to_skip = random.below(size());
  for_each([&](Bytes name, FieldValue value, Deadline deadline) {
    const bool is_chosen = to_skip == 0;
    --to_skip;  // This wraps around after the chosen field, so no later field is chosen.
    if (is_chosen) visit(name, value, deadline);
  });
}

bool Hash::set(Bytes name, Bytes value, Deadline deadline) {
  if (!is_object()) {
    const auto max_fields = static_cast<size_t>(storage_->settings().hash_max_listpack_entries);
    if (const Outcome outcome = Row::set(name, value, deadline, max_fields); outcome != Outcome::kFull) {
      return outcome == Outcome::kAdded;
    }
    become_table();
  }
  return edit_table().set(name, value, deadline, key_);
}

size_t Hash::set_all(std::span<const Bytes> pairs) {
  const size_t count = pairs.size() / 2;
  if (!*this && count <= static_cast<size_t>(storage_->settings().hash_max_listpack_entries) &&
      are_surely_distinct(pairs)) {
    assign(pairs);
    return count;
  }
  if (count > 1 && !is_object()) loosen();
  size_t added = 0;
  for (size_t i = 0; i < pairs.size(); i += 2) added += set(pairs[i], pairs[i + 1]) ? 1 : 0;
  if (count > 1 && !is_object()) compact();
  return added;
}

void Hash::become_table() {
  HashTable large(*storage_);
  Row::for_each([&](Bytes name, FieldValue value, Deadline deadline) { large.set(name, value(), deadline, key_); });
  Row::discard();
  cell_ = cell_for(large);
}

void Hash::set_deadline(Bytes name, Deadline deadline) {
  if (!is_object()) return Row::set_deadline(name, deadline);
  edit_table().set_deadline(name, deadline);
}

bool Hash::erase(Bytes name) {
  if (!is_object()) return Row::erase(name);
  const bool erased = edit_table().erase(name);
  discard_if_empty();
  return erased;
}

Deadline Hash::earliest_deadline() const {
  if (!is_object()) return Row::earliest_deadline();
  return table().table().deadline_count() == 0 ? kNoDeadline : table().table().earliest_deadline();
}

void Hash::expire_some(int64_t now_ms, NameVisitor before_removing) {
  if (!is_object()) return Row::expire(now_ms, before_removing);
  edit_table().expire_some(now_ms, before_removing);
  discard_if_empty();
}

void Hash::discard_if_empty() {
  if (table().table().size() == 0) discard();
}

void Hash::discard() {
  if (is_object()) {
    dispose_object<HashTable>();
  } else {
    Row::discard();
  }
}

Cell Hash::duplicate() const { return is_object() ? cell_for(table().clone()) : Row::duplicate(); }

uint64_t Hash::recode_part(uint64_t cursor) { return edit_table().recode(cursor, key_); }

size_t Hash::memory_bytes(Sizing sizing) const {
  return is_object() ? object_bytes<HashTable>(sizing) : Row::memory_bytes();
}

// Redis has a name of its own for a listpack whose fields have deadlines.
Bytes Hash::encoding() const {
  if (is_object()) return "hashtable";
  return (lead::of(payload()) & row::kHasDeadlines) != 0 ? "listpackex" : "listpack";
}

}  // namespace sardine
