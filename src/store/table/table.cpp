// This file finds, stores and erases single keys, and grows and shrinks the table. table_traversal.cpp has the
// operations that go page by page, and table_expiry.cpp has those on deadlines.
#include "store/table/table.h"

#include <algorithm>

namespace sardine {
namespace {

// A page splits when the table's load passes this for each page. Entries count for more than their bytes, which keeps
// tiny ones to a few dozen a page.
constexpr size_t kLoadPerPage = 1152;
constexpr size_t kStressLoadPerPage = 96;
constexpr size_t kEntryWeight = 12;
constexpr size_t kMaxPageLoads = 16;

constexpr uint64_t kNearDeadlineSpan = uint64_t{1} << 36;

}  // namespace

Table::Table(Storage& storage) : storage_(&storage), pages_(storage.arena), deadlines_(storage.arena) {
  pages_.push_back(arena().allocate(Page::kEmpty));
}

Deadline Table::mean_deadline() const {
  return deadline_count_ == 0 ? kNoDeadline : static_cast<Deadline>(deadline_sum_ / deadline_count_);
}

void Table::write_cell(Buffer& out, Bytes value, Deadline deadline) const {
  if (deadline != kNoDeadline) {
    const uint64_t since_start = static_cast<uint64_t>(deadline) - static_cast<uint64_t>(storage_->options.start_ms);
    if (since_start < kNearDeadlineSpan) {
      out.append_byte(static_cast<uint8_t>(lead::kNearDeadline + (since_start >> 32)));
      out.append_fixed(static_cast<uint32_t>(since_start));
    } else {
      out.append_byte(lead::kFarDeadline);
      out.append_fixed(deadline);
    }
  }
  out.append(value);
}

Bytes Table::read_cell(Bytes cell, Deadline& deadline) const {
  deadline = kNoDeadline;
  if (cell.empty() || lead::of(cell) < lead::kFarDeadline) return cell;
  ByteReader reader(cell);
  const int64_t first = reader.byte();
  if (first == lead::kFarDeadline) {
    deadline = reader.fixed<Deadline>();
  } else {
    deadline = storage_->options.start_ms + ((first - lead::kNearDeadline) << 32 | reader.fixed<uint32_t>());
  }
  return reader.rest();
}

void Table::count_deadline(Deadline deadline, int sign) {
  if (deadline == kNoDeadline) return;
  deadline_count_ += static_cast<size_t>(sign);
  deadline_sum_ += __int128_t{sign} * deadline;
  if (deadline_count_ == 0) deadlines_.truncate(0);
}

// Stored keys are decoded to be compared, so a key is found whatever had been learned when it was written.
Table::Lookup Table::find(const HashedKey& key) const {
  Lookup at;
  at.version_ = version_;
  at.page_ = page_of(key.hash);
  page(at.page_).find(key.tag(), [&](size_t index, Bytes in_page) {
    const Entry entry(in_page, arena());
    Scratch text;
    const int keyed_member = key.place.member_of(key.text, storage_->codec.decode(entry.coded_key(), text));
    if (keyed_member < 0) return false;

    at.index_ = index;
    at.in_page_ = in_page;
    at.entry_ = entry;
    at.keyed_member_ = static_cast<unsigned>(keyed_member);
    const unsigned member = key.place.member();
    at.found = entry.is_run() ? entry.has(member) : member == at.keyed_member_;
    if (at.found) {
      at.cell_ = entry.is_run() ? entry.cell(entry.rank(member)) : entry.lone_cell();
      at.value = read_cell(at.cell_, at.deadline);
      if (entry.stamp_bytes() > 0) at.stamp = entry.stamp(entry.rank(member));
    }
    return true;
  });
  return at;
}

void Table::put(const HashedKey& key, const Lookup& lookup, Bytes value, Deadline deadline) {
  assert(is_current(lookup) && value.size() <= Cell::kCapacity);
  const bool was_spilled = !lookup.in_page_.empty() && Entry::is_spilled(lookup.in_page_);
  Scratch with_deadline;
  Bytes cell = value;
  if (deadline != kNoDeadline) {
    write_cell(with_deadline, value, deadline);
    cell = with_deadline.view();
    deadlines_.note(lookup.page_, deadline);
    count_deadline(deadline, +1);
  }
  count_deadline(lookup.deadline, -1);

  const Entry& entry = lookup.entry_;
  if (lookup.found) {
    const size_t offset = entry.offset_of(lookup.cell_.data());
    char* bytes = splice_entry(lookup, offset, lookup.cell_.size(), cell.size());
    copy_bytes(bytes + offset, cell);
    if (entry.is_run()) bytes[entry.size_offset(entry.rank(key.place.member()))] = static_cast<char>(cell.size());
  } else {
    ++size_;
    if (lookup.in_page_.empty()) {
      add_entry(key, lookup.page_, cell);
    } else if (entry.is_run()) {
      join_run(key, lookup, cell);
    } else {
      start_run(key, lookup, cell);
    }
  }
  if (deadline != kNoDeadline && was_spilled) lower_spilled_time(lookup, deadline);
  rebalance(key);
}

void Table::erase(const HashedKey& key, const Lookup& lookup) {
  assert(is_current(lookup) && lookup.found);
  --size_;
  count_deadline(lookup.deadline, -1);
  if (!lookup.entry_.is_run()) {
    remove_entry(lookup);
  } else if (lookup.entry_.count() > 2) {
    leave_run(key, lookup);
  } else {
    end_run(key, lookup);
  }
  rebalance(key);
}

void Table::set_stamp(const HashedKey& key, const Lookup& lookup, uint8_t stamp) {
  assert(is_current(lookup) && lookup.found);
  if (stamp == lookup.stamp) return;
  const Entry& entry = lookup.entry_;
  const size_t size = entry.bytes().size();
  const size_t added = entry.stamp_bytes() == 0 ? entry.count() : 0;
  const size_t offset = entry.stamp_offset(entry.rank(key.place.member())) + added;
  char* bytes = splice_entry(lookup, size, 0, added);
  std::fill_n(bytes + size, added, '\0');
  bytes[0] |= Entry::kStamped;
  bytes[offset] = static_cast<char>(stamp);
  rebalance(key);
}

void Table::add_entry(const HashedKey& key, size_t page_index, Bytes cell) {
  Scratch coded_key;
  storage_->codec.encode_key(key.text, key_hint_, coded_key);
  Scratch entry;
  Entry::append_key(entry, coded_key.view(), 0);
  entry.append(cell);
  if (entry.size() > Page::kMaxEntryBytes) {
    write_spilled(entry.data(), arena().allocate(entry.view()), page_index);
    entry.truncate(spilled_size(page_index));
  }

  const size_t count = page(page_index).count();
  const size_t slot = Page::slot_offset(count);
  char* bytes = arena().splice(pages_[page_index], slot, 0, Page::kSlotBytes + entry.size());
  store(bytes, static_cast<uint16_t>(count + 1));
  bytes[slot] = static_cast<char>(key.tag());
  bytes[slot + 1] = static_cast<char>(entry.size());
  copy_bytes(bytes + slot + Page::kSlotBytes, entry.view());
  load_ += entry.size() + kEntryWeight;
}

void Table::remove_entry(const Lookup& at) {
  storage_->codec.release_key(at.entry_.coded_key());
  if (Entry::is_spilled(at.in_page_)) arena().free(Entry::spill_block(at.in_page_));
  load_ -= at.in_page_.size() + kEntryWeight;

  // Closing up the slot moves its unused bytes next to the entry, so that one splice removes both.
  char* bytes = arena().edit(pages_[at.page_]);
  const size_t slot = Page::slot_offset(at.index_);
  const size_t removed_at = static_cast<size_t>(at.in_page_.data() - bytes) - Page::kSlotBytes;
  store(bytes, static_cast<uint16_t>(page(at.page_).count() - 1));
  std::memmove(bytes + slot, bytes + slot + Page::kSlotBytes, removed_at - slot);
  arena().splice(pages_[at.page_], removed_at, Page::kSlotBytes + at.in_page_.size(), 0);
}

char* Table::splice_entry(const Lookup& at, size_t offset, size_t removed, size_t inserted) {
  const BlockId page_id = pages_[at.page_];
  const auto start = static_cast<size_t>(at.in_page_.data() - arena().view(page_id).data());
  const auto splice_in_page = [&](size_t from, size_t out, size_t in) {
    char* bytes = arena().splice(page_id, start + from, out, in);
    bytes[Page::slot_offset(at.index_) + 1] = static_cast<char>(at.in_page_.size() - out + in);
    load_ += in - out;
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

void Table::start_run(const HashedKey& key, const Lookup& at, Bytes cell) {
  Bytes first = at.entry_.lone_cell();
  Bytes second = cell;
  if (key.place.member() < at.keyed_member_) std::swap(first, second);
  Scratch run;
  Entry::append_key(run, at.entry_.coded_key(), at.entry_.flags() | Entry::kRun);
  run.append_fixed<uint32_t>(1U << key.place.member() | 1U << at.keyed_member_);
  run.append_byte(static_cast<uint8_t>(first.size()));
  run.append_byte(static_cast<uint8_t>(second.size()));
  run.append(first);
  run.append(second);
  if (at.entry_.stamp_bytes() > 0) {
    run.append_fixed(static_cast<uint16_t>(at.entry_.stamp(0) << (key.place.member() < at.keyed_member_ ? 8 : 0)));
  }
  replace_entry(at, run.view());
}

void Table::join_run(const HashedKey& key, const Lookup& at, Bytes cell) {
  const Entry& run = at.entry_;
  const size_t rank = run.rank(key.place.member());
  const size_t size_at = run.size_offset(rank);
  const size_t cell_at = run.cell_offset(rank);
  const size_t stamp_bytes = run.stamp_bytes();
  char* bytes = splice_entry(at, cell_at, 0, 1 + cell.size() + stamp_bytes);
  if (stamp_bytes > 0) {
    char* after_cell = bytes + cell_at + 1 + cell.size();
    const size_t before_stamp = run.stamp_offset(rank) - cell_at;
    std::memmove(after_cell, after_cell + 1, before_stamp);
    after_cell[before_stamp] = 0;
  }
  std::memmove(bytes + size_at + 1, bytes + size_at, cell_at - size_at);
  bytes[size_at] = static_cast<char>(cell.size());
  copy_bytes(bytes + cell_at + 1, cell);
  store(bytes + run.key_end(), run.members() | 1U << key.place.member());
}

void Table::leave_run(const HashedKey& key, const Lookup& at) {
  const Entry& run = at.entry_;
  const size_t rank = run.rank(key.place.member());
  const size_t size_at = run.size_offset(rank);
  const size_t removed_at = run.offset_of(at.cell_.data()) - 1;
  char* bytes = splice_entry(at, 0, 0, 0);
  store(bytes + run.key_end(), run.members() ^ 1U << key.place.member());
  std::memmove(bytes + size_at, bytes + size_at + 1, removed_at - size_at);
  if (const size_t after_cell = removed_at + 1 + at.cell_.size(); run.stamp_bytes() > 0) {
    std::memmove(bytes + after_cell + 1, bytes + after_cell, run.stamp_offset(rank) - after_cell);
  }
  splice_entry(at, removed_at, 1 + at.cell_.size() + run.stamp_bytes(), 0);
}

void Table::end_run(const HashedKey& key, const Lookup& at) {
  const Entry& run = at.entry_;
  const auto survivor = static_cast<unsigned>(std::countr_zero(run.members() ^ 1U << key.place.member()));
  Scratch text;
  text.append(key.text);
  key.place.rewrite(text.data(), survivor);
  Scratch coded_key;
  storage_->codec.encode_key(text.view(), key_hint_, coded_key);
  storage_->codec.release_key(run.coded_key());

  Scratch lone;
  Entry::append_key(lone, coded_key.view(), run.flags() & Entry::kStamped);
  lone.append(run.cell(run.rank(survivor)));
  lone.append(run.stamp_of(run.rank(survivor)));
  replace_entry(at, lone.view());
}

size_t Table::load_per_page() const { return storage_->options.stress ? kStressLoadPerPage : kLoadPerPage; }

// A client that adds or removes keys in the order that SCAN gives them works through one end of the hash's range, and
// the load alone would pile what it leaves into a few pages. So a page's size has a limit of its own.
void Table::rebalance(const HashedKey& changed) {
  ++version_;
  const auto bytes_in = [&](size_t index) { return arena().view(pages_[index]).size(); };
  const size_t max_page_bytes = kMaxPageLoads * load_per_page();
  while (load_ > pages_.size() * load_per_page() || bytes_in(page_of(changed.hash)) > max_page_bytes) split_page();
  while (2 * load_ < (pages_.size() - 1) * load_per_page()) {
    const size_t last = pages_.size() - 1;
    if (bytes_in(last) + bytes_in(last & mask_ >> 1) > max_page_bytes / 2) break;
    merge_last_page();
  }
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
    const Bytes key = storage_->codec.decode(Entry(in_page, arena()).coded_key(), text);
    PageBuilder& destination = (storage_->hash(key).hash & mask_) == added ? leaving : staying;
    destination.add(old.tag(index), in_page);
  });
  staying.write(arena().splice(pages_[source], 0, arena().view(pages_[source]).size(), staying.size()));
  pages_.push_back(arena().allocate(leaving.size()));
  leaving.write(arena().edit(pages_[added]));
  deadlines_.note(added, deadlines_.of(source));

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
    old.for_each([&](size_t index, Bytes in_page) { merged.add(old.tag(index), in_page); });
  }
  merged.write(arena().splice(pages_[target], 0, arena().view(pages_[target]).size(), merged.size()));
  arena().free(pages_[last]);
  ++storage_->freed_pages;
  deadlines_.note(target, deadlines_.of(last));
  deadlines_.truncate(last);
  pages_.pop_back();

  mask_ = std::bit_ceil(pages_.size()) - 1;
}

}  // namespace sardine
