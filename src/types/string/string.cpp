#include "types/string/string.h"

#include <algorithm>

#include "types/raw_block.h"
#include "types/string/long_string.h"

namespace sardine {
namespace {

// A write that needs more zeros than this as padding makes a LongString, which does not store them.
constexpr size_t kMaxStoredZeros = 256;

// This is Redis's limit for the "embstr" encoding.
constexpr size_t kMaxEmbeddedBytes = 44;

}  // namespace

size_t String::size() const {
  if (is_object()) return object<LongString>().size();
  return *this ? codec().text_size(payload(), repeatable_key()) : 0;
}

size_t String::size_bound() const { return is_object() ? size() : LongString::kChunkBytes; }

bool String::is_mostly_sparse() const { return is_object() && object<LongString>().is_mostly_sparse(); }

Bytes String::read(size_t offset, size_t count, Buffer& scratch) const {
  if (!is_object()) return *this ? codec().decode_part(payload(), offset, count, scratch, repeatable_key()) : Bytes();
  count = std::min(count, size() - std::min(offset, size()));
  scratch.clear();
  copy_to(offset, {scratch.extend(count), count});
  return scratch.view();
}

void String::copy_to(size_t offset, std::span<char> out) const {
  char* to = out.data();
  for_each_piece(offset, out.size(), [&](size_t at, Bytes piece) {
    to = copy_bytes(std::fill_n(to, at - offset - (to - out.data()), '\0'), piece);
    return true;
  });
  std::fill(to, out.data() + out.size(), '\0');
}

void String::for_each_piece(size_t offset, size_t count, PieceVisitor visit) const {
  if (is_object()) {
    object<LongString>().for_each_piece(offset, count, visit);
    return;
  }
  Scratch scratch;
  if (const Bytes piece = read(offset, count, scratch); !piece.empty()) visit(offset, piece);
}

std::optional<int64_t> String::as_integer() const {
  return is_object() ? std::nullopt : Codec::decode_integer(payload());
}

void String::assign(Bytes text) {
  if (text.size() > LongString::kChunkBytes) {
    discard();
    cell_ = cell_for(LongString(*storage_, text, key_));
    return;
  }
  Scratch coded;
  codec().encode_value(text, owner(), coded);
  set_coded(coded.view());
}

void String::assign(int64_t value) {
  Scratch coded;
  codec().encode_integer(value, coded);
  set_coded(coded.view());
}

void String::assign_raw(Bytes text) {
  discard();
  if (text.size() > LongString::kChunkBytes) {
    LongString whole(*storage_);
    whole.append_raw_chunks(text);
    cell_ = cell_for(whole);
  } else if (text.size() >= Cell::kCapacity) {
    cell_.assign_reference(lead::kBlock, allocate_raw_block(*storage_, text));
  } else {
    assign(text);
  }
}

size_t String::piece_count() const { return is_object() ? object<LongString>().chunk_count() : 1; }

Bytes String::raw_piece(size_t index) const {
  if (is_object()) return object<LongString>().raw_chunk(index);
  return index == 0 && lead::of(payload()) == lead::kRaw ? payload().substr(1) : Bytes();
}

void String::replace_piece(size_t index, Bytes coded) {
  if (is_object()) {
    edit_object<LongString>().set_chunk(index, coded);
  } else {
    set_coded(coded);
  }
}

void String::set_coded(Bytes coded) {
  if (is_object()) discard();
  if (*this) codec().release(payload());
  storage_->set_payload(cell_, coded);
}

void String::write(size_t offset, Bytes bytes) {
  if (is_object()) {
    edit_object<LongString>().write(offset, bytes);
    return;
  }
  Scratch scratch;
  write_short(read(scratch), offset, bytes);
}

size_t String::append(Bytes bytes) {
  if (is_object()) {
    write(size(), bytes);
    return size();
  }
  Scratch scratch;
  const Bytes text = read(scratch);
  write_short(text, text.size(), bytes);
  return text.size() + bytes.size();
}

void String::write_short(Bytes text, size_t offset, Bytes bytes) {
  if (offset + bytes.size() > LongString::kChunkBytes || offset > text.size() + kMaxStoredZeros) {
    LongString whole(*storage_);
    whole.write(0, text);
    whole.write(offset, bytes);
    discard();
    cell_ = cell_for(whole);
    return;
  }

  codec().note_edit(bytes.size());
  if (Storage::is_in_block(cell()) && lead::of(payload()) == lead::kRaw) {
    write_raw_block(*storage_, Storage::block_of(cell()), offset, bytes);
    return;
  }
  // A string that is being edited is left raw: the next edit would undo any coding.
  Scratch edited;
  edited.append(text);
  edited.append_zeros(std::max(offset + bytes.size(), text.size()) - text.size());
  copy_bytes(edited.data() + offset, bytes);
  Scratch coded;
  codec().encode_raw(edited.view(), coded);
  set_coded(coded.view());
}

void String::append_chunks(Bytes text) { edit_object<LongString>().append_chunks(text, key_); }

void String::pad_to(size_t size) {
  if (this->size() < size) write(size - 1, Bytes("\0", 1));
}

void String::expect_small_edits() {
  if (is_object()) edit_object<LongString>().expect_small_edits();
}

void String::discard() {
  if (is_object()) {
    dispose_object<LongString>();
  } else {
    set_coded({});
  }
}

Cell String::duplicate() const {
  Cell copy;
  if (is_object()) {
    copy = cell_for(object<LongString>().clone());
  } else {
    codec().retain(payload());
    storage_->set_payload(copy, payload());
  }
  return copy;
}

bool String::recode() {
  if (is_object()) {
    edit_object<LongString>().recode_all(key_);
    return false;
  }
  Scratch better;
  if (!codec().recode_value(payload(), owner(), better)) return false;
  storage_->set_payload(cell_, better.view());
  return true;
}

void String::leave_key(Bytes old_key) {
  if (!codec().repeats_key(payload())) return;
  Scratch text;
  assign(codec().decode(payload(), text, old_key));
}

void String::outline(Buffer& out) const {
  if (is_object()) return object<LongString>().outline(out);
  codec().outline(payload(), repeatable_key(), out);
}

uint64_t String::recode_part(uint64_t cursor) { return edit_object<LongString>().recode(cursor, key_); }

size_t String::memory_bytes(Sizing sizing) const {
  return is_object() ? object_bytes<LongString>(sizing) : storage_->payload_footprint(cell());
}

Bytes String::encoding() const {
  if (as_integer()) return "int";
  return size() <= kMaxEmbeddedBytes ? "embstr" : "raw";
}

}  // namespace sardine
