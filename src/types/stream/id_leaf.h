// An id leaf holds short values in the order of their stream ids:
//
//   leaf:    varint count, the step from 0-0 to the base, the step from the base to the last id, record*
//   record:  the step from the id before (or the base), a size byte, the value
//   step:    0                        the same id
//            1                        the next in the same millisecond
//            2, varint delta, varint  any difference in milliseconds, and the sequence number
//            varint 2 + delta         the first of a later millisecond
//
// A step codes a stream id by its distance from an earlier one. The base is the lowest id that the leaf has held. An
// empty leaf takes no bytes.
#pragma once

#include "base/buffer.h"
#include "base/function_ref.h"
#include "base/stream_id.h"

namespace sardine::stream {

// This code starts a step that spells out both the milliseconds and the sequence number.
inline constexpr uint64_t kGeneralStep = 2;

// Appends the step from one id to another. `to` must not be before `from`.
void append_step(Buffer& out, StreamId from, StreamId to);

// Reads a step, and returns the id that it leads to from `from`.
inline StreamId read_step(ByteReader& reader, StreamId from) {
  const uint64_t code = reader.varint();
  if (code < kGeneralStep) return {from.ms, from.seq + code};
  if (code > kGeneralStep) return {from.ms + code - kGeneralStep, 0};
  return {from.ms + reader.varint(), reader.varint()};
}

struct Record {
  StreamId id;
  Bytes value;  // At most 255 bytes.
};

// A RecordVisitor returns whether to go on.
using RecordVisitor = FunctionRef<bool(const Record&)>;

// Reads an id leaf, whose bytes it does not own. An edit appends the new leaf to `out`, and keeps the old one.
class IdLeaf {
 public:
  // Marks a place between records. peek() and next() return the record after it, and require that done() is false.
  class Cursor {
   public:
    bool done() const { return rest_.done(); }
    size_t index() const { return index_; }
    Record peek() const { return Cursor(*this).next(); }
    Record next() {
      ++index_;
      previous_ = read_step(rest_, previous_);
      return {previous_, rest_.take(rest_.byte())};
    }

   private:
    friend class IdLeaf;

    Cursor(Bytes rest, StreamId previous, size_t index) : rest_(rest), previous_(previous), index_(index) {}

    // These are the records after the cursor, the id that the next step counts from, and the number of records before.
    ByteReader rest_;
    StreamId previous_;
    size_t index_;
  };

  IdLeaf() = default;
  explicit IdLeaf(Bytes bytes);

  Bytes bytes() const { return bytes_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  StreamId base() const { return base_; }
  StreamId last_id() const { return last_id_; }

  Cursor begin() const { return {records_, base_, 0}; }
  Cursor end() const { return {records_.substr(records_.size()), last_id_, size_}; }
  // Returns the place just before the first record whose id is at least `id`, or end() if there is none.
  Cursor seek(StreamId id) const;
  // Returns a view of the value with this id, if there is one.
  std::optional<Bytes> find(StreamId id) const;
  // Visits the records in the range. Returns whether the traversal should go on to the next leaf in its direction.
  bool for_each(const StreamRange& range, RecordVisitor visit) const;

  // Removes the records between the cursors, and puts `record` in their place if it is given.
  void splice(Cursor from, Cursor to, const std::optional<Record>& record, Buffer& out) const;
  // Appends a leaf of the records from the cursor on, with the first one's id as its base. There must be at least one.
  void copy_from(Cursor from, Buffer& out) const;
  // Appends a leaf with the same ids and new values. `change` is given each old value, and appends the new one.
  void map_values(FunctionRef<void(Bytes value, Buffer& out)> change, Buffer& out) const;

 private:
  Bytes bytes_;
  Bytes records_;
  size_t size_ = 0;
  StreamId base_;
  StreamId last_id_;
};

}  // namespace sardine::stream
