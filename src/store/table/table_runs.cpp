// This file has what Table does to add members to runs and remove them, and to move parts of runs between entries.
#include <algorithm>

#include "store/table/table.h"

namespace sardine {
namespace {

constexpr size_t kParts = RunPlace::kMaxMembers / Entry::kPartMembers;
// A write moves up to this many bytes of a run's other cells, or one part's cells if those are more.
constexpr size_t kMaxMainCellBytes = 1536;
constexpr size_t kStressMaxMainCellBytes = 96;

// Collects members from entries, in rising order, and writes them as a run.
class RunBuilder {
 public:
  void add(unsigned member, const UnpackedCell& cell, uint8_t stamp) {
    members_.flip(member);
    stamps_.append_byte(stamp);
    cells_.push_back(cell);
    has_stamps_ = has_stamps_ || stamp != 0;
  }

  // Adds the members of a run from `first` up to but not including `end`.
  void add_range(const Entry& run, unsigned first, unsigned end) {
    UnpackedCells cells;
    run.cells().unpack(cells);
    const MemberSet::List members = run.members().list();
    for (size_t rank = 0; rank < cells.size(); ++rank) {
      if (members[rank] >= first && members[rank] < end) add(members[rank], cells[rank], run.stamp(rank));
    }
  }

  void write(Bytes coded_key, bool is_part, const Storage& storage, Buffer& out) const {
    Entry::append_head_and_key(out, coded_key, is_part, has_stamps_);
    members_.append_to(out, cells_.size());
    if (has_stamps_) out.append(stamps_.view());
    CellArray::pack(cells_, storage.options.start_ms, out);
  }

 private:
  MemberBits members_;
  Scratch stamps_;
  UnpackedCells cells_;
  bool has_stamps_ = false;
};

// Appends what comes before a run's cells, with a member added at `rank`, or removed from there if it `is_present`.
void append_flipped(const Entry& run, unsigned member, size_t rank, bool is_present, Buffer& out) {
  out.append(run.head_and_key());
  run.members().append_flipped(member, is_present, out);
  if (!run.has_stamps()) return;
  out.append(run.stamps().substr(0, rank));
  if (!is_present) out.append_byte(0);
  out.append(run.stamps().substr(is_present ? rank + 1 : rank));
}

}  // namespace

size_t Table::max_main_cell_bytes() const {
  return storage_->options.stress ? kStressMaxMainCellBytes : kMaxMainCellBytes;
}

void Table::start_run(const HashedKey& key, const Lookup& at, const TimedCell& timed) {
  Cell lone_cell;
  RunBuilder builder;
  if (at.rank_ == 0) builder.add(key.place.member(), UnpackedCell(timed), 0);
  builder.add(at.keyed_member_, UnpackedCell(at.entry_.at(0, lone_cell)), at.entry_.stamp(0));
  if (at.rank_ == 1) builder.add(key.place.member(), UnpackedCell(timed), 0);
  Cell coded_key;
  Scratch run;
  builder.write(at.entry_.coded_key(coded_key), false, *storage_, run);
  at.entry_.release_shape(*storage_);
  replace_entry(at, run.view());
  largest_run_ = std::max<size_t>(largest_run_, 2);
}

[[gnu::flatten]] bool Table::put_in_run(const HashedKey& key, const Lookup& at, const TimedCell& timed) {
  const Entry& run = at.entry_;
  const CellArray cells = run.cells();
  const size_t cells_offset = run.offset_of(cells.bytes().data());
  if (at.found && cells.overwrite(at.rank_, timed, [&] { return edit_entry(at) + cells_offset; })) return false;

  CellPatch patch;
  if (at.found) {
    patch.front.append(run.bytes().substr(0, cells_offset));
    cells.replace(at.rank_, timed, run.bytes().data(), patch);
  } else {
    append_flipped(run, key.place.member(), at.rank_, false, patch.front);
    cells.insert(at.rank_, timed, run.bytes().data(), patch);
    largest_run_ = std::max(largest_run_, run.count() + 1);
  }
  const bool needs_raw_key = !run.has_raw_key() && run.wants_raw_key(key.text.size());
  const bool may_be_too_large =
      run.count() >= Entry::kPartMembers && cells.whole_cell_bytes() + timed.cell.size() > max_main_cell_bytes();
  patch_entry(at, patch);
  return run.is_part() ? patch.is_repacked : may_be_too_large || needs_raw_key;
}

void Table::leave_run(const HashedKey& key, const Lookup& at) {
  CellPatch patch;
  append_flipped(at.entry_, key.place.member(), at.rank_, true, patch.front);
  at.entry_.cells().erase(at.rank_, at.entry_.bytes().data(), patch);
  patch_entry(at, patch);
}

void Table::end_run(const HashedKey& key, const Lookup& at) {
  const Entry& run = at.entry_;
  const size_t survivor = 1 - at.rank_;
  Scratch text;
  text.append(key.text);
  key.place.rewrite(text.data(), run.members().list()[survivor]);
  Scratch coded_key;
  storage_->codec.encode_key(text.view(), key_hint_, coded_key);
  release_key(run);

  Cell cell;
  Scratch lone;
  const Bytes stamp = run.has_stamps() ? run.stamps().substr(survivor, 1) : Bytes();
  Entry::append_lone(lone, coded_key.view(), stamp, run.at(survivor, cell), *storage_);
  replace_entry(at, lone.view());
}

bool Table::should_move_part_out(const Entry& main) const {
  return main.count() > Entry::kPartMembers && main.cells().whole_cell_bytes() > max_main_cell_bytes();
}

// Even if all the parts go back, the main entry is well below its limit, so none of them soon leaves again.
bool Table::should_move_back(const Entry& part) const {
  return part.cells().whole_cell_bytes() <= max_main_cell_bytes() / 2 / kParts;
}

void Table::reshape_run(const HashedKey& key) {
  Lookup at = find(key);
  if (at.entry_.is_part()) {
    if (should_move_back(at.entry_)) move_part_back(key, at);
    return;
  }
  while (should_move_part_out(at.entry_)) {
    move_part_out(key, at);
    // The main entry is still at its index, though the key may have left it.
    at.in_page_ = page(at.page_).entry(at.index_);
    at.entry_ = entry(at.in_page_);
  }
  if (!at.entry_.has_raw_key() && at.entry_.wants_raw_key(key.text.size())) {
    Cell raw_key;
    raw_key.assign(lead::kRaw, key.text);
    release_key(at.entry_);
    replace_run_key(at, raw_key.view());
  }
}

void Table::replace_run_key(const Lookup& at, Bytes coded_key) {
  Scratch start;
  Entry::append_head_and_key(start, coded_key, at.entry_.is_part(), at.entry_.has_stamps());
  copy_bytes(splice_entry(at, 0, at.entry_.head_and_key().size(), start.size()), start.view());
}

// The part that goes is the one with the most bytes in whole cells.
void Table::move_part_out(const HashedKey& key, const Lookup& main) {
  const Entry& run = main.entry_;
  const MemberSet::List members = run.members().list();
  std::array<size_t, kParts> bytes_by_part{};
  size_t rank = 0;
  run.for_each([&](const TimedCell&, size_t whole_bytes) {
    bytes_by_part[members[rank++] / Entry::kPartMembers] += whole_bytes;
  });
  const auto heaviest = static_cast<unsigned>(std::ranges::max_element(bytes_by_part) - bytes_by_part.begin());
  const unsigned first = heaviest * Entry::kPartMembers;
  const unsigned end = first + Entry::kPartMembers;

  RunBuilder leaving;
  leaving.add_range(run, first, end);
  RunBuilder staying;
  staying.add_range(run, 0, first);
  staying.add_range(run, end, RunPlace::kMaxMembers);
  // The main entry's key may be raw, which neither entry may now have the members to pay for.
  Scratch coded;
  storage_->codec.encode_key(key.text, key_hint_, coded);
  const Bytes coded_key = coded.view();
  storage_->codec.retain_key(coded_key);
  release_key(run);
  Scratch part;
  leaving.write(coded_key, true, *storage_, part);
  Scratch rest;
  staying.write(coded_key, false, *storage_, rest);
  replace_entry(main, rest.view());
  insert_entry(main.page_, Entry::part_tag(key.tag(), first), part.view(), true);
}

void Table::move_part_back(const HashedKey& key, const Lookup& part) {
  Lookup main;
  main.page_ = part.page_;
  main.page_id_ = part.page_id_;
  const bool has_main = find_entry(key, key.tag(), main);

  const unsigned first = part.entry_.members().first();
  RunBuilder builder;
  Cell lone_cell;
  const auto add_from_main = [&](unsigned from, unsigned end) {
    if (!has_main) return;
    if (main.entry_.is_run()) {
      builder.add_range(main.entry_, from, end);
    } else if (main.keyed_member_ >= from && main.keyed_member_ < end) {
      builder.add(main.keyed_member_, UnpackedCell(main.entry_.at(0, lone_cell)), main.entry_.stamp(0));
    }
  };
  add_from_main(0, first);
  builder.add_range(part.entry_, 0, RunPlace::kMaxMembers);
  add_from_main(first, RunPlace::kMaxMembers);
  Cell space;
  Scratch joined;
  builder.write(part.entry_.coded_key(space), false, *storage_, joined);
  if (has_main) largest_run_ = std::max(largest_run_, part.entry_.count() + main.entry_.count());

  remove_entry(part);
  if (has_main && find_entry(key, key.tag(), main)) {
    release_key(main.entry_);
    remove_entry(main);
  }
  insert_entry(part.page_, key.tag(), joined.view(), false);
}

}  // namespace sardine
