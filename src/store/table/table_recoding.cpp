// This file has what Table does in a recoding pass.
#include <algorithm>

#include "store/table/entry_keys.h"
#include "store/table/item_list.h"
#include "store/table/table.h"

namespace sardine {

// A page of spilled runs holds many large values, so it is taken a range of tags at a time. The cursor's top byte says
// where the range starts.
uint64_t Table::recode(uint64_t cursor, FunctionRef<bool(Bytes key)> is_wanted,
                       FunctionRef<bool(const Item&, Cell&)> improve) {
  constexpr int kTagShift = 56;
  constexpr size_t kTags = 256;
  const size_t first_tag = cursor >> kTagShift;
  cursor ^= first_tag << kTagShift;
  const Page visited = page(page_of(cursor));
  size_t spilled = 0;
  visited.for_each([&](size_t, Bytes in_page) { spilled += Entry::is_spilled(in_page) ? 1 : 0; });
  const size_t end_tag = first_tag + kTags / (1 + std::min<size_t>(spilled / 2, 63));

  ItemList lone_keys;
  // Each of these has the key of a member, and the new cells of that member's entry as its value.
  ItemList runs;
  visited.for_each([&](size_t index, Bytes in_page) {
    if (visited.tag(index) < first_tag || visited.tag(index) >= end_tag) return;
    const Entry recoded = entry(in_page);
    if (!recoded.is_run()) {
      visit_entry(recoded, [&](const Item& item) {
        if (Cell better; improve(item, better)) lone_keys.add({item.key, better.view(), item.deadline});
      });
    } else if (Scratch text, cells; is_wanted(recoded.key(text)) && recode_run(recoded, improve, cells)) {
      runs.add({.key = EntryKeys(recoded).at(0), .value = cells.view()});
    }
  });
  const uint64_t next = end_tag < kTags ? cursor | end_tag << kTagShift : next_cursor(cursor);
  // A step that was cut short is repeated, and all but the values wait for its last repeat.
  const bool is_last_repeat = !storage_->codec.recoding_budget().was_cut_short();
  if (first_tag == 0 && is_last_repeat && storage_->codec.pass_has_keys()) recode_keys(page_of(cursor));

  lone_keys.for_each([&](const Item& item) {
    const HashedKey key = storage_->hash(item.key);
    put(key, find(key), item.value, item.deadline);
  });
  runs.for_each([&](const Item& item) {
    const HashedKey key = storage_->hash(item.key);
    const Lookup at = find(key);
    const Bytes old_cells = at.entry_.cells().bytes();
    const size_t offset = at.entry_.offset_of(old_cells.data());
    copy_bytes(splice_entry(at, offset, old_cells.size(), item.value.size()) + offset, item.value);
    rebalance(key);
  });
  if (end_tag >= kTags && is_last_repeat) reshape_runs(page_of(cursor));
  return next;
}

void Table::reshape_runs(size_t page_index) {
  ItemList members;
  page(page_index).for_each([&](size_t, Bytes in_page) {
    const Entry run = entry(in_page);
    if (run.is_part() ? should_move_back(run) : should_move_part_out(run)) members.add({.key = EntryKeys(run).at(0)});
  });
  members.for_each([&](const Item& member) {
    const HashedKey key = storage_->hash(member.key);
    reshape_run(key);
    rebalance(key);
  });
}

bool Table::recode_run(const Entry& run, FunctionRef<bool(const Item&, Cell&)> improve, Buffer& out) const {
  const CellArray cells = run.cells();
  if (cells.is_packed_integers()) return false;
  // This has the rank and the new cell of each value that is replaced.
  Scratch replacements;
  size_t rank = 0;
  visit_entry(run, [&](const Item& item) {
    if (Cell better; improve(item, better)) {
      replacements.append_varint(rank);
      replacements.append_sized(better.view());
    }
    ++rank;
  });
  if (replacements.empty()) return false;

  UnpackedCells unpacked;
  cells.unpack(unpacked);
  for (ByteReader reader(replacements.view()); !reader.done();) {
    UnpackedCell& replaced = unpacked[reader.varint()];
    replaced = UnpackedCell({reader.sized(), replaced.deadline()});
  }
  CellArray::pack(unpacked, storage_->options.start_ms, out);
  return true;
}

void Table::recode_keys(size_t page_index) {
  // Each of these has the key of a member, and the new coded key of that member's entry as its value.
  ItemList improved;
  page(page_index).for_each([&](size_t, Bytes in_page) {
    const Entry keyed = entry(in_page);
    Cell space;
    if (keyed.is_run() && keyed.has_raw_key() && keyed.wants_raw_key(keyed.coded_key(space).size() - 1)) return;
    Scratch better;
    if (storage_->codec.recode_key(keyed.coded_key(space), better)) {
      improved.add({.key = EntryKeys(keyed).at(0), .value = better.view()});
    }
  });
  improved.for_each([&](const Item& item) {
    const HashedKey key = storage_->hash(item.key);
    const Lookup at = find(key);
    if (at.entry_.is_run()) {
      replace_run_key(at, item.value);
    } else {
      rewrite_lone_key(at, item.value, {at.value(), at.deadline});
    }
    rebalance(key);
  });
}

}  // namespace sardine
