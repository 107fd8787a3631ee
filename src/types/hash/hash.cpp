#include "types/hash/hash.h"

#include <algorithm>
#include <bitset>

#include "base/ascii.h"
#include "store/table/prefetched_keys.h"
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

// With fewer fields than this, a Row is no larger than a NumberedRow.
constexpr size_t kMinNumberedFields = 4;

bool ends_in_digit(Bytes name) { return !name.empty() && is_digit(name.back()); }

// Returns whether a Row would be the smaller, because its model has the name as a column or may yet learn to.
bool may_recur(Bytes name, Codec& codec, Bytes key) {
  const Learner& learner = codec.row_learner(key);
  if (learner.model() == kNoModel) return learner.is_warming_up();
  return codec.models().get<RowModel>(learner.model()).find(name, 0).has_value();
}

// Names such as `col1` to `col20` may be a schema. Plain numbers never are, since a Row gives them no columns.
bool are_surely_data(const NumberedNames::Naming& naming, std::span<const Bytes> names,
                     NumberedRow::FieldSource fields) {
  constexpr size_t kMinCounters = 16;
  constexpr size_t kMaxSchemaFields = 63;
  if ((naming.prefix.empty() && naming.format == NumberFormat()) || names.size() > kMaxSchemaFields) return true;
  if (names.size() < kMinCounters) return false;
  bool are_counters = true;
  fields([&](Bytes, FieldValue value, Deadline) {
    are_counters = are_counters && !value.is_stored_separately() && parse_integer(value());
  });
  return are_counters;
}

// HSCAN gives all of a NumberedRow at once, so one that passes for a table may have only short values.
bool is_bulky(Bytes value) {
  constexpr size_t kMaxShortBytes = 64;
  return value.size() > kMaxShortBytes;
}

bool has_bulky_value(NumberedRow::FieldSource fields) {
  bool found = false;
  fields(
      [&](Bytes, FieldValue value, Deadline) { found = found || value.is_stored_separately() || is_bulky(value()); });
  return found;
}

}  // namespace

const HashTable& Hash::table() const { return object<HashTable>(); }
HashTable& Hash::edit_table() const { return edit_object<HashTable>(); }

const NumberedRow& Hash::numbered() const {
  const Bytes row = payload();
  if (!numbered_ || numbered_->data() != row.data()) numbered_.emplace(*storage_, row, key_);
  return *numbered_;
}

NumberedRow Hash::edit_numbered() {
  const NumberedRow reader = numbered();
  numbered_.reset();
  return reader;
}

template <class Use>
bool Hash::use_cell(Bytes name, Use use) const {
  const auto use_if_shown = [&](const TimedCell& timed) {
    if (is_hidden(timed.deadline)) return false;
    use(timed.cell, timed.deadline);
    return true;
  };
  if (!is_object()) return numbered().use_cell(name, use_if_shown);
  const Table::Lookup field = table().find(name);
  return field.found && use_if_shown({field.value(), field.deadline});
}

size_t Hash::size() const {
  if (is_object()) {
    return table().table().size() -
           (hides_fields() ? edit_table().count_expired(storage_->fields_hidden_before_ms) : 0);
  }
  if (!hides_fields()) return is_row() ? Row::size() : numbered().size();
  size_t shown = 0;
  for_each([&](Bytes, FieldValue, Deadline) { ++shown; });
  return shown;
}

bool Hash::has_visible_field() const {
  return (is_object() && table().table().deadline_count() < table().table().size()) || size() > 0;
}

std::optional<Bytes> Hash::get(Bytes name, Buffer& scratch) const {
  if (is_row()) return is_hidden(name) ? std::nullopt : Row::get(name, scratch);
  std::optional<Bytes> text;
  use_cell(name, [&](Bytes cell, Deadline) {
    text = String::read_cell(*storage_, cell, scratch, name);
    if (lead::of(cell) != lead::kRaw) return;
    // Raw text lies in the cell, which may be a copy that ends with this call.
    scratch.clear();
    scratch.append(*text);
    text = scratch.view();
  });
  return text;
}

[[gnu::flatten]] bool Hash::visit_value(Bytes name, StoredTextVisitor visit) const {
  if (is_row()) return !is_hidden(name) && Row::visit_value(name, visit);
  return use_cell(name, [&](Bytes cell, Deadline) { use_named_cell(*storage_, name, cell, visit); });
}

std::optional<size_t> Hash::value_size(Bytes name) const {
  if (is_row()) return is_hidden(name) ? std::nullopt : Row::value_size(name);
  std::optional<size_t> size;
  use_cell(name, [&](Bytes cell, Deadline) { size = String(*storage_, cell, key_, name).size(); });
  return size;
}

std::optional<Deadline> Hash::deadline(Bytes name) const {
  std::optional<Deadline> found;
  if (is_row()) {
    found = Row::deadline(name);
    return found && is_hidden(*found) ? std::nullopt : found;
  }
  use_cell(name, [&](Bytes, Deadline deadline) { found = deadline; });
  return found;
}

void Hash::for_each_name(std::span<const Bytes> names, NameVisitor visit) const {
  if (is_object()) {
    for_each_prefetched(table().table(), names, 1, Prefetch::Purpose::kRead, nullptr,
                        [&](size_t index) { visit(names[index]); });
  } else {
    std::ranges::for_each(names, visit);
  }
}

void Hash::prefetch(std::span<const Bytes> names) const {
  constexpr size_t kMaxCachedFields = 50'000;
  if (is_object() && table().table().size() > kMaxCachedFields) for_each_name(names, [](Bytes) {});
}

void Hash::for_each_small(FieldVisitor visit) const {
  if (is_row()) return Row::for_each(visit);
  numbered().for_each(visit);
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
      for_each_small(shown);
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
    } else if (is_numbered()) {
      numbered().visit_at(random.below(numbered().size()), take_if_shown);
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
  if (is_numbered() && is_bulky(value) && numbered().is_outgrown()) become_table();
  if (is_numbered()) {
    const bool may_outgrow = !numbered().is_outgrown() && numbered().size() >= max_row_fields();
    const SetOutcome outcome = edit_numbered().set(cell_, name, value, deadline);
    if (may_outgrow && outcome == SetOutcome::kAdded &&
        has_bulky_value([&](FieldVisitor visit) { for_each_small(visit); })) {
      become_table();
    }
    if (outcome != SetOutcome::kFull) return outcome == SetOutcome::kAdded;
    if (numbered().is_outgrown() || numbered().size() >= max_row_fields()) {
      become_table();
    } else {
      become_row();
    }
  }
  if (is_object()) return edit_table().set(name, value, deadline, key_);

  const SetOutcome outcome = Row::set(name, value, deadline, max_row_fields());
  if (outcome == SetOutcome::kFull) {
    if (!*this || !try_numbering_row(true)) become_table();
    return set(name, value, deadline);
  }
  // A try reads every name, so a growing row has one each time that it doubles.
  if (outcome == SetOutcome::kAdded && ends_in_digit(name)) {
    if (const size_t count = Row::size(); count >= kMinNumberedFields && std::has_single_bit(count)) {
      try_numbering_row(false);
    }
  }
  return outcome == SetOutcome::kAdded;
}

size_t Hash::set_all(std::span<const Bytes> pairs) {
  const size_t count = pairs.size() / 2;
  if (!*this && count >= kMinNumberedFields && count <= NumberedRow::max_fields(*storage_) &&
      (ends_in_digit(pairs[count / 2 * 2]) || ends_in_digit(pairs[2 * count - 2]))) {
    std::vector<Bytes> names(count);
    for (size_t i = 0; i < count; ++i) names[i] = pairs[2 * i];
    const auto given_fields = [&](FieldVisitor visit) {
      for (size_t i = 0; i < pairs.size(); i += 2)
        visit(pairs[i], FieldValue([&] { return pairs[i + 1]; }), kNoDeadline);
    };
    if (try_numbering(names, given_fields, count > max_row_fields())) return count;
  }
  if (!*this && count <= max_row_fields() && are_surely_distinct(pairs)) {
    assign(pairs);
    return count;
  }
  if (count > 1 && is_row()) loosen();
  size_t added = 0;
  for (size_t i = 0; i < pairs.size(); i += 2) added += set(pairs[i], pairs[i + 1]) ? 1 : 0;
  if (count > 1 && is_row()) compact();
  return added;
}

bool Hash::try_numbering(std::span<const Bytes> names, NumberedRow::FieldSource fields, bool is_outgrowing) {
  if (names.size() > NumberedRow::max_fields(*storage_)) return false;
  const std::optional<NumberedNames::Naming> naming = NumberedNames::Naming::of(names);
  if (!naming) return false;
  if (is_outgrowing ? has_bulky_value(fields)
                    : !are_surely_data(*naming, names, fields) && may_recur(names[names.size() / 2], codec(), key_)) {
    return false;
  }
  const Cell row = NumberedRow::make(*storage_, key_, *naming, names, fields);
  if (row.empty()) return false;
  Row::discard();
  cell_ = row;
  return true;
}

bool Hash::try_numbering_row(bool is_outgrowing) {
  Scratch copies;
  Row::for_each([&](Bytes name, FieldValue, Deadline) { copies.append_sized(name); });
  std::vector<Bytes> names;
  for (ByteReader reader(copies.view()); !reader.done();) names.push_back(reader.sized());
  const bool had_deadlines = (lead::of(payload()) & row::kHasDeadlines) != 0;
  if (!try_numbering(names, [&](FieldVisitor visit) { Row::for_each(visit); }, is_outgrowing)) return false;
  if (had_deadlines) storage_->edit_payload(cell_)[0] |= row::kHasDeadlines;
  return true;
}

void Hash::become_row() {
  Hash old(*storage_, cell(), key_);
  numbered_.reset();
  cell_.clear();
  old.for_each_small(
      [&](Bytes name, FieldValue value, Deadline deadline) { Row::set(name, value(), deadline, SIZE_MAX); });
  storage_->edit_payload(cell_)[0] |= static_cast<char>(lead::of(old.payload()) & row::kHasDeadlines);
  old.discard();
}

void Hash::become_table() {
  HashTable large(*storage_);
  for_each_small([&](Bytes name, FieldValue value, Deadline deadline) { large.set(name, value(), deadline, key_); });
  discard();
  cell_ = cell_for(large);
}

void Hash::set_deadline(Bytes name, Deadline deadline) {
  if (is_row()) return Row::set_deadline(name, deadline);
  if (is_numbered()) return edit_numbered().set_deadline(cell_, name, deadline);
  edit_table().set_deadline(name, deadline);
}

bool Hash::has_room_for(Bytes name, Deadline deadline) const {
  if (is_row()) return Row::deadline(name) != kNoDeadline;
  if (is_numbered()) return numbered().has_room_for(name, deadline);
  const Table::Lookup field = table().find(name);
  return !field.found || Table::has_room_for(field, deadline);
}

bool Hash::erase(Bytes name) {
  if (is_row()) return Row::erase(name);
  if (is_numbered()) return edit_numbered().erase(cell_, name);
  const bool erased = edit_table().erase(name);
  discard_if_empty();
  return erased;
}

Deadline Hash::earliest_deadline() const {
  if (is_object()) return table().table().deadline_count() == 0 ? kNoDeadline : table().table().earliest_deadline();
  if (!*this || (lead::of(payload()) & row::kHasDeadlines) == 0) return kNoDeadline;
  return is_row() ? Row::earliest_deadline() : numbered().earliest_deadline();
}

void Hash::expire_some(int64_t now_ms, NameVisitor before_removing) {
  if (is_row()) return Row::expire(now_ms, before_removing);
  if (is_object()) {
    edit_table().expire_some(now_ms, before_removing);
    return discard_if_empty();
  }
  Scratch expired;
  numbered().for_each([&](Bytes name, FieldValue, Deadline deadline) {
    if (has_expired(deadline, now_ms)) expired.append_sized(name);
  });
  for (ByteReader reader(expired.view()); !reader.done();) {
    const Bytes name = reader.sized();
    before_removing(name);
    erase(name);
  }
}

void Hash::discard_if_empty() {
  if (table().table().size() == 0) discard();
}

void Hash::discard() {
  if (is_object()) {
    dispose_object<HashTable>();
  } else if (is_numbered()) {
    edit_numbered().discard(cell_);
  } else {
    Row::discard();
  }
}

Cell Hash::duplicate() const {
  if (is_object()) return cell_for(table().clone());
  return is_row() ? Row::duplicate() : numbered().duplicate();
}

void Hash::leave_key(Bytes old_key) {
  if (is_row()) Row::leave_key(old_key);
}

void Hash::outline(Buffer& out) const {
  if (is_row()) return Row::outline(out);
  numbered().outline(out);
}

bool Hash::recode() {
  if (is_row()) return Row::recode();
  const Cell before = cell_;
  edit_numbered().recode(cell_);
  return cell() != before.view();
}

uint64_t Hash::recode_part(uint64_t cursor) { return edit_table().recode(cursor, key_); }

size_t Hash::memory_bytes(Sizing sizing) const {
  if (is_object()) return object_bytes<HashTable>(sizing);
  return is_row() ? Row::memory_bytes() : storage_->payload_footprint(cell()) + numbered().value_bytes();
}

// Redis has a name of its own for a listpack whose fields have deadlines.
Bytes Hash::encoding() const {
  if (is_object() || (is_numbered() && numbered().is_outgrown())) return "hashtable";
  return (lead::of(payload()) & row::kHasDeadlines) != 0 ? "listpackex" : "listpack";
}

}  // namespace sardine
