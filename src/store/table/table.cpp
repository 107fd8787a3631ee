// This file finds, stores and erases single keys, and grows and shrinks the table. table_runs.cpp changes the members
// of runs. The other files have the operations that go page by page.
#include "store/table/table.h"

#include <algorithm>
#include <new>

namespace sardine {
namespace {

// A page splits when the table's load passes this for each page. Entries count for more than their bytes, which keeps
// tiny ones to a few dozen a page. Each key counts too, which keeps the work on a page of packed runs small.
constexpr size_t kLoadPerPage = 1152;
constexpr size_t kStressLoadPerPage = 96;
constexpr size_t kEntryWeight = 14;
// No split can divide the entries of one run, so a page must have room for those of a few runs.
constexpr size_t kMaxPageBytes = 16 * kLoadPerPage;
constexpr size_t kStressMaxPageBytes = 6 * kLoadPerPage;

}  // namespace

Table::Table(Storage& storage) : storage_(&storage), pages_(storage.arena), deadlines_(storage.arena) {
  pages_.push_back(arena().allocate(Page::kEmpty));
  rearrange();
}

Deadline Table::mean_deadline() const {
  return deadline_count_ == 0 ? kNoDeadline : static_cast<Deadline>(deadline_sum_ / deadline_count_);
}

void Table::count_deadline(Deadline deadline, int sign) {
  if (deadline == kNoDeadline) return;
  deadline_count_ += static_cast<size_t>(sign);
  deadline_sum_ += __int128_t{sign} * deadline;
  if (deadline_count_ == 0) deadlines_.truncate(0);
}

// Stored keys are decoded to be compared, so a key is found whatever had been learned when it was written.
bool Table::find_in_page(const HashedKey& key, const Page& searched, uint8_t tag, Lookup& at) const {
  for (Page::Matches match(searched, tag); match.next();) {
    const Bytes in_page = searched.entry(match.index());
    new (&at.entry_) Entry(in_page, *storage_);
    Scratch text;
    const int keyed_member = key.place.member_of(key.text, at.entry_.key(text));
    if (keyed_member < 0) continue;
    at.index_ = match.index();
    at.in_page_ = in_page;
    at.keyed_member_ = static_cast<unsigned>(keyed_member);
    return true;
  }
  return false;
}

[[gnu::noinline]] bool Table::find_entry(const HashedKey& key, uint8_t tag, Lookup& at) const {
  return find_in_page(key, page(at.page_), tag, at);
}

[[gnu::flatten]] Table::Lookup Table::find(const HashedKey& key) const {
  Lookup at;
  at.version_ = version_;
  const bool is_page_known = key.page.arrangement == arrangement_;
  at.page_ = is_page_known ? key.page.index : page_of(key.hash);
  at.page_id_ = is_page_known ? key.page.block : pages_[at.page_];
  const Page searched(arena().view(at.page_id_));
  const unsigned member = key.place.member();
  const bool is_in_part = searched.may_have_parts() && find_entry(key, Entry::part_tag(key.tag(), member), at);
  if (!is_in_part && !find_in_page(key, searched, key.tag(), at)) return at;

  TimedCell timed;
  if (at.entry_.is_run()) {
    const MemberSet::Place place = at.entry_.members().find(member);
    at.rank_ = place.rank;
    if (!place.found) return at;
    timed = at.entry_.cells().at(place.rank, at.unpacked_);
  } else {
    at.rank_ = member > at.keyed_member_ ? 1 : 0;
    if (member != at.keyed_member_) return at;
    timed = at.entry_.lone_cell(at.unpacked_);
  }
  at.found = true;
  at.in_entry_ = timed.cell;
  at.deadline = timed.deadline;
  at.stamp = at.entry_.stamp(at.rank_);
  return at;
}

size_t Table::footprint(const Lookup& lookup) {
  const Entry& holder = lookup.entry_;
  const size_t own_bytes = holder.is_run() ? holder.cells().stored_whole(lookup.rank_).value_or("").size() : 0;
  return own_bytes + (holder.shared_bytes() + holder.count() - 1) / holder.count();
}

void Table::put(const HashedKey& key, const Lookup& lookup, Bytes value, Deadline deadline) {
  assert(is_current(lookup) && value.size() <= Cell::kCapacity);
  const bool lowers_spilled_time = deadline != kNoDeadline && !lookup.in_page_.empty() &&
                                   Entry::is_spilled(lookup.in_page_) && deadline < read_spilled_time(lookup.in_page_);
  if (deadline != lookup.deadline) {
    const bool is_postponed = lookup.deadline != kNoDeadline && deadline > lookup.deadline;
    if (deadline != kNoDeadline && !is_postponed) deadlines_.note(lookup.page_, deadline);
    count_deadline(deadline, +1);
    count_deadline(lookup.deadline, -1);
  }
  if (!lookup.found) ++size_;

  const TimedCell timed = {value, deadline};
  bool needs_reshaping = false;
  if (lookup.in_page_.empty()) {
    add_lone_key(key, lookup.page_, timed);
  } else if (lookup.entry_.is_run()) {
    needs_reshaping = put_in_run(key, lookup, timed);
  } else if (lookup.found) {
    Cell coded_key;
    rewrite_lone_key(lookup, lookup.entry_.coded_key(coded_key), timed);
  } else {
    start_run(key, lookup, timed);
  }
  if (lowers_spilled_time) lower_spilled_time(lookup, deadline);
  if (needs_reshaping) reshape_run(key);
  rebalance(key);
}

void Table::erase(const HashedKey& key, const Lookup& lookup) {
  assert(is_current(lookup) && lookup.found);
  --size_;
  count_deadline(lookup.deadline, -1);
  if (lookup.entry_.count() == 1) {
    release_key(lookup.entry_);
    remove_entry(lookup);
  } else if (lookup.entry_.count() == 2 && !lookup.entry_.is_part()) {
    end_run(key, lookup);
  } else {
    leave_run(key, lookup);
  }
  rebalance(key);
}

void Table::set_stamp(const HashedKey& key, const Lookup& lookup, uint8_t stamp) {
  assert(is_current(lookup) && lookup.found);
  if (stamp == lookup.stamp) return;
  const Entry& holder = lookup.entry_;
  const size_t offset = holder.offset_of(holder.stamps().data());
  const size_t added = holder.has_stamps() ? 0 : holder.count();
  char* bytes = splice_entry(lookup, offset, 0, added);
  std::fill_n(bytes + offset, added, '\0');
  bytes[0] |= Entry::kStamped;
  bytes[offset + lookup.rank_] = static_cast<char>(stamp);
  rebalance(key);
}

void Table::add_lone_key(const HashedKey& key, size_t page_index, const TimedCell& timed) {
  Scratch coded_key;
  storage_->codec.encode_key(key.text, key_hint_, coded_key);
  Scratch lone;
  Entry::append_lone(lone, coded_key.view(), {}, timed, *storage_);
  insert_entry(page_index, key.tag(), lone.view(), false);
}

void Table::rewrite_lone_key(const Lookup& at, Bytes coded_key, const TimedCell& timed) {
  Scratch lone;
  Entry::append_lone(lone, coded_key, at.entry_.stamps(), timed, *storage_);
  at.entry_.release_shape(*storage_);
  replace_entry(at, lone.view());
}

void Table::insert_entry(size_t page_index, uint8_t tag, Bytes entry, bool is_part) {
  std::array<char, Entry::kSpilledBytes + Entry::kTimeBytes> reference;
  if (entry.size() > Page::kMaxEntryBytes) {
    write_spilled(reference.data(), arena().allocate(entry), page_index);
    entry = {reference.data(), spilled_size(page_index)};
  }

  const Bytes old = arena().view(pages_[page_index]);
  const size_t count = Page(old).count();
  const bool may_have_parts = is_part || Page(old).may_have_parts();
  const size_t slot = Page::slot_offset(count);
  char* bytes = arena().splice(pages_[page_index], slot, 0, Page::kSlotBytes + entry.size());
  Page::write_header(bytes, count + 1, may_have_parts);
  bytes[slot] = static_cast<char>(tag);
  bytes[slot + 1] = static_cast<char>(entry.size());
  copy_bytes(bytes + slot + Page::kSlotBytes, entry);
  ++entry_count_;
  entry_load_ += entry.size() + kEntryWeight;
  has_oversized_page_ |= old.size() + entry.size() > max_page_bytes();
}

void Table::release_key(const Entry& entry) {
  Cell space;
  storage_->codec.release_key(entry.coded_key(space));
  entry.release_shape(*storage_);
}

void Table::remove_entry(const Lookup& at) {
  if (Entry::is_spilled(at.in_page_)) arena().free(Entry::spill_block(at.in_page_));
  --entry_count_;
  entry_load_ -= at.in_page_.size() + kEntryWeight;

  // Closing up the slot moves its unused bytes next to the entry, so that one splice removes both.
  const Page old = page(at.page_);
  char* bytes = arena().edit(pages_[at.page_]);
  const size_t slot = Page::slot_offset(at.index_);
  const size_t removed_at = static_cast<size_t>(at.in_page_.data() - bytes) - Page::kSlotBytes;
  Page::write_header(bytes, old.count() - 1, old.may_have_parts());
  std::memmove(bytes + slot, bytes + slot + Page::kSlotBytes, removed_at - slot);
  arena().splice(pages_[at.page_], removed_at, Page::kSlotBytes + at.in_page_.size(), 0);
}

char* Table::edit_entry(const Lookup& at) {
  if (Entry::is_spilled(at.in_page_)) return arena().edit(Entry::spill_block(at.in_page_));
  char* bytes = arena().edit(at.page_id_);
  return bytes + (at.in_page_.data() - bytes);
}

char* Table::splice_entry(const Lookup& at, size_t offset, size_t removed, size_t inserted) {
  if (removed == inserted) return edit_entry(at);
  const BlockId page_id = at.page_id_;
  const Bytes old_page = arena().view(page_id);
  const auto start = static_cast<size_t>(at.in_page_.data() - old_page.data());
  const auto splice_in_page = [&](size_t from, size_t out, size_t in) {
    char* bytes = arena().splice(page_id, start + from, out, in);
    bytes[Page::slot_offset(at.index_) + 1] = static_cast<char>(at.in_page_.size() - out + in);
    entry_load_ += in - out;
    has_oversized_page_ |= old_page.size() + in - out > max_page_bytes();
    return bytes + start;
  };

  const size_t size = at.entry_.bytes().size() - removed + inserted;
  const bool fits = size <= Page::kMaxEntryBytes;
  const bool spilled = Entry::is_spilled(at.in_page_);
  if (fits && !spilled) return splice_in_page(offset, removed, inserted);

  const BlockId block = spilled ? Entry::spill_block(at.in_page_) : arena().allocate(at.in_page_);
  char* bytes = arena().splice(block, offset, removed, inserted);
  if (!spilled) write_spilled(splice_in_page(0, at.in_page_.size(), spilled_size(at.page_)), block, at.page_);
  if (!fits) return bytes;

  char* in_page = splice_in_page(0, at.in_page_.size(), size);
  std::memcpy(in_page, bytes, size);
  arena().free(block);
  return in_page;
}

void Table::replace_entry(const Lookup& at, Bytes entry) {
  copy_bytes(splice_entry(at, 0, at.entry_.bytes().size(), entry.size()), entry);
}

// The cells between the front and the changed cell move with the front, so that one splice makes both changes.
void Table::patch_entry(const Lookup& at, const CellPatch& patch) {
  const size_t front_size = patch.front.size();
  const size_t between = patch.cell_start - patch.front_end;
  const size_t new_end = front_size + between + patch.cell.size();
  const auto move_between = [&](char* bytes) {
    if (between > 0 && front_size != patch.front_end)
      std::memmove(bytes + front_size, bytes + patch.front_end, between);
  };
  char* bytes = nullptr;
  if (new_end < patch.cell_end) {
    move_between(edit_entry(at));
    bytes = splice_entry(at, new_end, patch.cell_end - new_end, 0);
  } else {
    bytes = splice_entry(at, patch.cell_end, 0, new_end - patch.cell_end);
    move_between(bytes);
  }
  copy_bytes(bytes, patch.front.view());
  copy_bytes(bytes + front_size + between, patch.cell.view());
}

size_t Table::max_page_bytes() const { return storage_->options.stress ? kStressMaxPageBytes : kMaxPageBytes; }

size_t Table::load_per_page() const { return storage_->options.stress ? kStressLoadPerPage : kLoadPerPage; }

// A client that adds or removes keys in the order that SCAN gives them works through one end of the hash's range, and
// the load alone would pile what it leaves into a few pages. So a page's size has a limit of its own.
void Table::split_or_merge_pages(const HashedKey& changed) {
  const auto bytes_in = [&](size_t index) { return arena().view(pages_[index]).size(); };
  const size_t load = entry_load_ + size_;
  while (load > pages_.size() * load_per_page() || bytes_in(page_of(changed.hash)) > max_page_bytes()) split_page();
  while (2 * load < (pages_.size() - 1) * load_per_page()) {
    const size_t last = pages_.size() - 1;
    if (bytes_in(last) + bytes_in(last & mask_ >> 1) > max_page_bytes() / 2) break;
    merge_last_page();
  }
  has_oversized_page_ = false;
  most_load_ = pages_.size() * load_per_page();
  least_load_ = ((pages_.size() - 1) * load_per_page() + 1) / 2;
}

void Table::split_page() {
  const size_t added = pages_.size();
  if (added > mask_) mask_ = mask_ << 1 | 1;
  const size_t source = added & mask_ >> 1;

  PageBuilder staying;
  PageBuilder leaving;
  Scratch text;
  const Page old = page(source);
  old.for_each([&](size_t index, Bytes in_page) {
    const Entry moved = entry(in_page);
    PageBuilder& destination = (storage_->hash(moved.key(text)).hash & mask_) == added ? leaving : staying;
    destination.add(old.tag(index), in_page, moved.is_part());
  });
  staying.write(arena().splice(pages_[source], 0, arena().view(pages_[source]).size(), staying.size()));
  pages_.push_back(arena().allocate(leaving.size()));
  leaving.write(arena().edit(pages_[added]));
  deadlines_.note(added, deadlines_.of(source));
  rearrange();

  // Pages split in order, so the next one can be prefetched.
  const Bytes next = arena().view(pages_[source + 1]);
  for (size_t offset = 0; offset < next.size(); offset += 64) prefetch_line(&next[offset]);
}

void Table::merge_last_page() {
  const size_t last = pages_.size() - 1;
  const size_t target = last & mask_ >> 1;

  PageBuilder merged;
  for (const size_t source : {target, last}) {
    const Page old = page(source);
    old.for_each([&](size_t index, Bytes in_page) { merged.add(old.tag(index), in_page, old.may_have_parts()); });
  }
  merged.write(arena().splice(pages_[target], 0, arena().view(pages_[target]).size(), merged.size()));
  arena().free(pages_[last]);
  rearrange();
  deadlines_.note(target, deadlines_.of(last));
  deadlines_.truncate(last);
  pages_.pop_back();

  mask_ = std::bit_ceil(pages_.size()) - 1;
}

}  // namespace sardine
