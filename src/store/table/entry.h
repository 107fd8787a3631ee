// An entry holds one key, or members of one run, in a Page. Its first byte says which form it has:
//
//   plain key:   head with the coded key's size, [varint size if that is large], coded key, [stamp], timed cell
//   shaped key:  head with an EntryShape's id, coded key without its lead, [stamp], [the deadline's low 4 bytes], cell
//                without its lead
//   run:         head, varint (the coded key's size * 2 + is_part), coded key, MemberSet, [stamps], CellArray
//   spilled:     a zero byte, BlockId of any form above, [a time no later than its earliest deadline (5 bytes)]
//
// The head's low bit says whether there are stamps. A stamp is a key's one-byte record of use, for eviction. A run's
// key is that of any one member, present or not. An entry that is too large for its page is spilled to a block of its
// own.
//
// A run with large cells would be slow to change as one entry. So it has parts, of kPartMembers members each, and a
// part may be moved to an entry of its own. A member is in its part's entry if there is one, and else in the run's main
// entry.
#pragma once

#include "store/cells/cell_array.h"
#include "store/storage.h"
#include "store/table/member_set.h"
#include "store/table/page.h"

namespace sardine {

// Reads an entry. It is good for as long as a view of the entry's block is.
class Entry {
 public:
  static constexpr size_t kSpilledBytes = 1 + sizeof(BlockId);
  static constexpr size_t kTimeBytes = 5;
  static constexpr uint8_t kStamped = 1;
  static constexpr unsigned kPartMembers = 32;

  // These take the entry's bytes as they lie in the page. spill_block() requires a spilled entry.
  static bool is_spilled(Bytes in_page) { return in_page[0] == 0; }
  static BlockId spill_block(Bytes in_page) { return load<BlockId>(in_page.data() + 1); }

  // Returns the tag of the entry for this member's part. `run_tag` is the tag of the run's main entry.
  static uint8_t part_tag(uint8_t run_tag, unsigned member) {
    return static_cast<uint8_t>(run_tag + 1 + member / kPartMembers);
  }

  Entry() = default;
  // Reads the entry from the page, or from its own block if it is spilled.
  Entry(Bytes in_page, const Storage& storage)
      : storage_(&storage), bytes_(is_spilled(in_page) ? storage.arena.view(spill_block(in_page)) : in_page) {
    ByteReader reader(bytes_);
    const size_t form = reader.byte() / 2;
    if (form >= kFirstShape) {
      shape_ = &storage.shapes[form - kFirstShape];
      key_ = reader.take(shape_->key_size);
    } else if (form == kRun) {
      const uint64_t size_and_flag = reader.varint();
      is_part_ = size_and_flag % 2 != 0;
      key_ = reader.take(size_and_flag / 2);
      members_ = MemberSet(reader.position());
    } else {
      key_ = reader.take(form == kLongPlainKey ? reader.varint() : form - kLongPlainKey);
    }
  }

  Bytes bytes() const { return bytes_; }
  size_t offset_of(const char* inside) const { return static_cast<size_t>(inside - bytes_.data()); }

  // Returns the coded key, which lies in the entry or in `space`.
  Bytes coded_key(Cell& space) const {
    if (shape_ == nullptr) return key_;
    space.assign(shape_->key_lead, key_);
    return space.view();
  }
  // Returns the key's text, which lies in the entry or in `text`.
  Bytes key(Buffer& text) const {
    if (shape_ != nullptr && shape_->key_lead == lead::kRaw) return key_;
    Cell space;
    return storage_->codec.decode(coded_key(space), text);
  }

  // Returns whether the entry has the form for several keys. If it does not, its key is lone, and has rank 0.
  bool is_run() const { return members_.count() != 0; }
  size_t count() const { return is_run() ? members_.count() : 1; }

  // Returns one byte for each key, or nothing if the entry has no stamps.
  Bytes stamps() const { return {is_run() ? members_.end() : key_.end(), has_stamps() ? count() : 0}; }
  bool has_stamps() const { return (byte_at(bytes_, 0) & kStamped) != 0; }
  uint8_t stamp(size_t rank) const { return has_stamps() ? byte_at(stamps(), rank) : 0; }

  // Returns a key's cell, which lies in the entry or in `space`.
  TimedCell at(size_t rank, Cell& space) const { return is_run() ? cells().at(rank, space) : lone_cell(space); }
  TimedCell lone_cell(Cell& space) const {
    if (shape_ == nullptr) return TimedCell::read(after_stamps(), storage_->options.start_ms);
    space.assign(shape_->cell_lead, after_stamps().substr(shape_->era == EntryShape::kNoEra ? 0 : sizeof(uint32_t)));
    return {space.view(), lone_deadline()};
  }
  // These do what CellArray's functions of the same names do, for a lone key too.
  template <class Visitor>
  void for_each(Visitor visit) const {
    if (is_run()) return cells().for_each(visit);
    Cell space;
    visit(at(0, space), size_t{0});
  }
  template <class Visitor>
  void for_each_deadline(Visitor visit) const {
    if (is_run()) return cells().for_each_deadline(visit);
    if (const Deadline deadline = lone_deadline(); deadline != kNoDeadline) visit(size_t{0}, deadline);
  }

  // Returns the memory that the entry takes for all its keys together, which is all but the cells that a run stores
  // whole.
  size_t shared_bytes() const { return Page::kSlotBytes + bytes_.size() - (is_run() ? cells().whole_cell_bytes() : 0); }

  // These are for runs. head_and_key() is all that comes before the members.
  bool is_part() const { return is_part_; }
  const MemberSet& members() const { return members_; }
  Bytes head_and_key() const { return {bytes_.data(), key_.end()}; }
  CellArray cells() const { return {after_stamps(), members_.count(), storage_->options.start_ms}; }
  // Returns whether the run has so many members that its key is better left raw, which is quicker to compare.
  bool wants_raw_key(size_t key_size) const { return 4 * key_size <= members_.count(); }
  bool has_raw_key() const { return lead::of(key_) == lead::kRaw; }
  // Returns the tag of the run's main entry, given this entry's own.
  uint8_t run_tag(uint8_t tag) const {
    return is_part_ ? static_cast<uint8_t>(tag - part_tag(0, members_.first())) : tag;
  }

  // Appends the entry of a lone key. `stamp` has one byte or none. It counts a use of the shape that it gives the
  // entry.
  static void append_lone(Buffer& out, Bytes coded_key, Bytes stamp, const TimedCell& timed, Storage& storage);
  // Appends what comes before the members of a run.
  static void append_head_and_key(Buffer& out, Bytes coded_key, bool is_part, bool has_stamps);
  // Call this when the entry is removed or written afresh.
  void release_shape(Storage& storage) const {
    if (shape_ != nullptr) storage.shapes.release(byte_at(bytes_, 0) / 2 - kFirstShape);
  }

 private:
  // The head is twice one of these forms, plus kStamped. Those after kLongPlainKey give the size of a short key.
  static constexpr size_t kRun = 1;
  static constexpr size_t kLongPlainKey = 2;
  static constexpr size_t kFirstShape = 128 - EntryShapes::kMaxShapes;

  static void append_head(Buffer& out, size_t form, bool has_stamps) {
    out.append_byte(static_cast<uint8_t>(2 * form + (has_stamps ? kStamped : 0)));
  }

  Bytes after_stamps() const { return {stamps().end(), bytes_.end()}; }
  Deadline lone_deadline() const {
    if (shape_ == nullptr) return TimedCell::read(after_stamps(), storage_->options.start_ms).deadline;
    if (shape_->era == EntryShape::kNoEra) return kNoDeadline;
    return Deadline{shape_->era} << 32 | load<uint32_t>(after_stamps().data());
  }

  const Storage* storage_ = nullptr;
  Bytes bytes_;
  Bytes key_;
  const EntryShape* shape_ = nullptr;
  MemberSet members_;
  bool is_part_ = false;
};

}  // namespace sardine
