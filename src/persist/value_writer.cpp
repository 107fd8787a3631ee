#include "persist/value_writer.h"

#include <utility>

#include "types/hash/hash.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"

namespace sardine {

bool ValueWriter::has_field_deadlines(Storage& storage, Bytes cell) {
  return !cell.empty() && Any(storage, cell, {}).type() == Type::kHash &&
         Hash(storage, cell, {}).earliest_deadline() != kNoDeadline;
}

rdb::ValueType ValueWriter::type() const {
  using enum rdb::ValueType;
  switch (as<Any>().type()) {
    case Type::kString: return kString;
    case Type::kList: return kList;
    case Type::kSet: return kSet;
    case Type::kSortedSet: return kSortedSet;
    case Type::kStream: return StreamWriter::type_in(version_);
    default:
      if (version_ < rdb::kFieldDeadlineVersion || !has_field_deadlines(*storage_, cell_.view())) return kHash;
      return version_ == rdb::kValkeyVersion ? kValkeyHashWithDeadlines : kHashWithDeadlines;
  }
}

StreamWriter& ValueWriter::stream_writer() {
  if (!stream_) stream_ = std::make_unique<StreamWriter>(Stream(*storage_, cell_.view(), {}), version_);
  return *stream_;
}

bool ValueWriter::write_some_notes(rdb::Output& out, ByteBudget& budget) {
  return holds_object(cell_.view()) && as<Any>().type() == Type::kStream &&
         stream_writer().write_some_notes(out, budget);
}

bool ValueWriter::write_some(rdb::Output& out, ByteBudget& budget) {
  if (!started_) write_start(out, budget);
  started_ = true;
  while ((string_ || has_parts_left_) && !budget.is_spent()) {
    if (!string_) {
      write_part(out, budget);
    } else if (!string_->write_some(out, budget)) {
      string_.reset();
      if (trailer_) out.fixed(*trailer_);
    }
  }
  return string_ || has_parts_left_;
}

void ValueWriter::write_start(rdb::Output& out, ByteBudget& budget) {
  switch (as<Any>().type()) {
    case Type::kString: {
      Scratch scratch;
      const auto string = as<String>();
      const auto decode = [&] { return string.read(scratch); };
      write_text(out, budget, StoredText(decode, storage_, cell_.view()));
      has_parts_left_ = false;
      break;
    }
    case Type::kHash:
      if (version_ >= rdb::kFieldDeadlineVersion) earliest_deadline_ = as<Hash>().earliest_deadline();
      if (earliest_deadline_ != kNoDeadline && version_ != rdb::kValkeyVersion) out.fixed(earliest_deadline_);
      out.length(as<Hash>().size());
      break;
    case Type::kList: out.length(as<List>().size()); break;
    case Type::kSet: out.length(as<Set>().size()); break;
    case Type::kSortedSet: out.length(as<SortedSet>().size()); break;
    case Type::kStream: break;
  }
}

void ValueWriter::write_part(rdb::Output& out, ByteBudget& budget) {
  size_t seen = 0;
  const auto takes_next = [&] {
    const size_t position = seen++;
    if (position != written_in_part_ || string_ || budget.is_spent()) return false;
    ++written_in_part_;
    return true;
  };
  const auto write_element = [&](const StoredText& text) {
    if (takes_next()) write_text(out, budget, text);
  };

  uint64_t next_part = 0;
  switch (as<Any>().type()) {
    case Type::kList: next_part = as<List>().visit_part(part_, write_element); break;
    case Type::kSet: next_part = as<Set>().visit_part(part_, write_element); break;
    case Type::kSortedSet:
      next_part = as<SortedSet>().visit_part(part_, [&](const StoredText& member, double score) {
        if (takes_next()) write_text(out, budget, member, std::bit_cast<uint64_t>(score));
      });
      break;
    case Type::kHash:
      next_part = as<Hash>().visit_part(part_, [&](Bytes name, const StoredText& value, Deadline deadline) {
        if (takes_next()) write_field(out, budget, name, value, deadline);
      });
      break;
    default: has_parts_left_ = stream_writer().write_some(out, budget); return;
  }
  if (written_in_part_ < seen) return;
  part_ = next_part;
  written_in_part_ = 0;
  has_parts_left_ = next_part != 0;
}

void ValueWriter::write_field(rdb::Output& out, ByteBudget& budget, Bytes name, const StoredText& value,
                              Deadline deadline) {
  std::optional<uint64_t> trailer;
  if (earliest_deadline_ != kNoDeadline && version_ == rdb::kValkeyVersion) {
    trailer = static_cast<uint64_t>(deadline);
  } else if (earliest_deadline_ != kNoDeadline) {
    out.length(deadline == kNoDeadline ? 0 : static_cast<uint64_t>(deadline - earliest_deadline_ + 1));
  }
  out.string(name);
  budget.charge(name.size());
  write_text(out, budget, value, trailer);
}

void ValueWriter::write_text(rdb::Output& out, ByteBudget& budget, const StoredText& text,
                             std::optional<uint64_t> trailer) {
  if (text.is_stored_separately() && text.as_string().is_longer_than(StringWriter::kMaxWholeBytes)) {
    string_.emplace(text.as_string(), StringWriter::Form::kWithLength);
    trailer_ = trailer;
    return;
  }
  const Bytes bytes = text();
  out.string(bytes);
  if (trailer) out.fixed(*trailer);
  budget.charge(bytes.size());
}

}  // namespace sardine
