#include "types/stream/id_leaf.h"

#include <algorithm>
#include <ranges>
#include <vector>

namespace sardine::stream {
namespace {

void append_start(Buffer& out, size_t count, StreamId base, StreamId last_id) {
  out.append_varint(count);
  append_step(out, {}, base);
  append_step(out, base, last_id);
}

void append_record(Buffer& out, StreamId previous, const Record& record) {
  assert(record.value.size() <= UINT8_MAX);
  append_step(out, previous, record.id);
  out.append_byte(static_cast<uint8_t>(record.value.size()));
  out.append(record.value);
}

}  // namespace

void append_step(Buffer& out, StreamId from, StreamId to) {
  assert(from <= to);
  const uint64_t delta_ms = to.ms - from.ms;
  if (delta_ms == 0 && to.seq - from.seq < kGeneralStep) {
    out.append_varint(to.seq - from.seq);
  } else if (to.seq == 0 && delta_ms <= UINT64_MAX - kGeneralStep) {
    out.append_varint(delta_ms + kGeneralStep);
  } else {
    out.append_varint(kGeneralStep);
    out.append_varint(delta_ms);
    out.append_varint(to.seq);
  }
}

IdLeaf::IdLeaf(Bytes bytes) : bytes_(bytes) {
  if (bytes.empty()) return;
  ByteReader reader(bytes);
  size_ = reader.varint();
  base_ = read_step(reader, {});
  last_id_ = read_step(reader, base_);
  records_ = reader.rest();
}

IdLeaf::Cursor IdLeaf::seek(StreamId id) const {
  if (empty() || id > last_id_) return end();
  Cursor before = begin();
  for (Cursor after = before; after.next().id < id;) before = after;
  return before;
}

std::optional<Bytes> IdLeaf::find(StreamId id) const {
  const Cursor at = seek(id);
  if (at.done()) return std::nullopt;
  const Record record = at.peek();
  return record.id == id ? std::optional(record.value) : std::nullopt;
}

bool IdLeaf::for_each(const StreamRange& range, RecordVisitor visit) const {
  Cursor at = seek(range.first);
  const bool starts_inside = at.index() > 0;
  std::vector<Record> gathered;
  if (range.backwards) gathered.reserve(size_ - at.index());
  while (!at.done()) {
    const Record record = at.next();
    if (record.id > range.last) break;
    if (range.backwards) {
      gathered.push_back(record);
    } else if (!visit(record)) {
      return false;
    }
  }
  if (!range.backwards) return last_id_ < range.last;
  return std::ranges::all_of(std::views::reverse(gathered), visit) && !starts_inside;
}

void IdLeaf::splice(Cursor from, Cursor to, const std::optional<Record>& record, Buffer& out) const {
  const size_t count = size_ - (to.index_ - from.index_) + (record ? 1 : 0);
  if (count == 0) return;
  const StreamId base = record && (empty() || record->id < base_) ? record->id : base_;
  const StreamId previous = from.index_ == 0 ? base : from.previous_;
  const StreamId last_before_rest = record ? record->id : previous;
  append_start(out, count, base, to.done() ? last_before_rest : last_id_);
  out.append(records_.substr(0, records_.size() - from.rest_.remaining().size()));
  if (record) append_record(out, previous, *record);
  if (to.done()) return;
  append_record(out, last_before_rest, to.next());
  out.append(to.rest_.remaining());
}

void IdLeaf::copy_from(Cursor from, Buffer& out) const {
  const size_t count = size_ - from.index_;
  const Record first = from.next();
  append_start(out, count, first.id, last_id_);
  append_record(out, first.id, first);
  out.append(from.rest_.remaining());
}

void IdLeaf::map_values(FunctionRef<void(Bytes, Buffer&)> change, Buffer& out) const {
  if (empty()) return;
  append_start(out, size_, base_, last_id_);
  Scratch value;
  for (Cursor at = begin(); !at.done(); value.clear()) {
    const StreamId previous = at.previous_;
    const Record record = at.next();
    change(record.value, value);
    append_record(out, previous, {record.id, value.view()});
  }
}

}  // namespace sardine::stream
