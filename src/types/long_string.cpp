#include "types/long_string.h"

#include <algorithm>

namespace sardine {
namespace {

constexpr size_t kSparseItemBytes = 3;
constexpr size_t kMaxSparseItems = 512;
constexpr size_t kChunksPerShed = 256;

bool is_sparse(Bytes packed) { return !packed.empty() && lead::of(packed) == lead::kSparseChunk; }

// Where the item for this offset is or would be, in a sparse chunk.
size_t find_sparse_item(Bytes packed, size_t offset) {
  size_t low = 0;
  for (size_t high = packed.size() / kSparseItemBytes; low < high;) {
    const size_t middle = (low + high) / 2;
    if (load<uint16_t>(&packed[1 + middle * kSparseItemBytes]) < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return 1 + low * kSparseItemBytes;
}

void append_sparse_item(Buffer& out, size_t offset, char value) {
  out.append_fixed(static_cast<uint16_t>(offset));
  out.append_fixed(value);
}

// Fails as soon as the sparse form would be no better than the plain one.
bool pack_sparse(Bytes text, Buffer& out) {
  const size_t limit = std::min(kMaxSparseItems * kSparseItemBytes, text.size());
  out.append_byte(lead::kSparseChunk);
  for (size_t at = text.find_first_not_of('\0'); at != Bytes::npos; at = text.find_first_not_of('\0', at + 1)) {
    append_sparse_item(out, at, text[at]);
    if (out.size() > limit) return false;
  }
  return true;
}

}  // namespace

LongString::~LongString() {
  while (shed()) {
  }
}

Bytes LongString::stored(size_t chunk) const {
  return chunk < chunks_.size() && chunks_[chunk] != BlockId::kNone ? storage_->arena.view(chunks_[chunk]) : Bytes();
}

Bytes LongString::read_chunk(size_t chunk, Buffer& scratch) const {
  const Bytes packed = stored(chunk);
  if (!is_sparse(packed)) return packed.empty() ? packed : storage_->codec.decode(packed, scratch);
  scratch.clear();
  for (ByteReader items(packed.substr(1)); !items.done();) {
    scratch.append_zeros(items.fixed<uint16_t>() - scratch.size());
    scratch.append_byte(items.byte());
  }
  return scratch.view();
}

void LongString::for_each_piece(size_t offset, size_t count, FunctionRef<bool(size_t, Bytes)> visit) const {
  const size_t end = offset + std::min(count, size_);
  Scratch scratch;
  for (size_t chunk = offset / kChunkBytes; chunk < chunks_.size() && chunk * kChunkBytes < end; ++chunk) {
    const size_t start = chunk * kChunkBytes;
    const size_t from = std::max(offset, start) - start;
    if (const Bytes packed = stored(chunk); is_sparse(packed)) {
      for (ByteReader items(packed.substr(find_sparse_item(packed, from))); !items.done();) {
        const size_t at = start + items.fixed<uint16_t>();
        if (at >= end || !visit(at, items.take(1))) return;
      }
    } else if (const Bytes text = read_chunk(chunk, scratch).substr(0, end - start); from < text.size()) {
      if (!visit(start + from, text.substr(from))) return;
    }
  }
}

void LongString::write(size_t offset, Bytes bytes) {
  size_ = std::max(size_, offset + bytes.size());
  while (!bytes.empty()) {
    const Bytes part = bytes.substr(0, kChunkBytes - offset % kChunkBytes);
    write_chunk(offset / kChunkBytes, offset % kChunkBytes, part);
    offset += part.size();
    bytes.remove_prefix(part.size());
  }
}

void LongString::write_chunk(size_t chunk, size_t offset, Bytes bytes) {
  const Bytes packed = stored(chunk);
  if (packed.empty() && offset == 0) {
    store_chunk(chunk, bytes);
    return;
  }
  if (is_sparse(packed) && bytes.size() == 1 && write_sparse_byte(chunk, offset, bytes[0])) return;

  Scratch scratch;
  const Bytes text = read_chunk(chunk, scratch);
  const size_t gap = offset - std::min(offset, text.size());
  const size_t overlap = gap == 0 ? std::min(bytes.size(), text.size() - offset) : 0;
  // Clearing one bit after another must free the chunk in the end, so a write of zeros may take the long way.
  const bool clears = bytes.find_first_not_of('\0') == Bytes::npos;
  if (!packed.empty() && lead::of(packed) == lead::kRaw && gap <= text.size() / 4 &&
      !(clears && text.substr(offset - gap, overlap) != bytes.substr(0, overlap))) {
    char* to = storage_->arena.splice(chunks_[chunk], 1 + offset - gap, overlap, gap + bytes.size()) + 1 + offset;
    std::fill(to - gap, to, '\0');
    copy_bytes(to, bytes);
    return;
  }
  Scratch edited;
  edited.append(text);
  edited.append_zeros(gap);
  edited.splice(offset, overlap, bytes);
  store_chunk(chunk, edited.view());
}

bool LongString::write_sparse_byte(size_t chunk, size_t offset, char value) {
  const Bytes packed = stored(chunk);
  const size_t at = find_sparse_item(packed, offset);
  const size_t removed = at < packed.size() && load<uint16_t>(&packed[at]) == offset ? kSparseItemBytes : 0;
  Scratch item;
  if (value != 0) append_sparse_item(item, offset, value);
  const size_t items = (packed.size() - removed + item.size()) / kSparseItemBytes;
  if (items == 0 || items > kMaxSparseItems) return false;
  storage_->arena.splice(chunks_[chunk], at, removed, item.view());
  return true;
}

void LongString::store_chunk(size_t chunk, Bytes text) {
  text = text.substr(0, text.find_last_not_of('\0') + 1);
  Scratch packed;
  if (!text.empty() && !pack_sparse(text, packed)) {
    packed.clear();
    Codec::encode_raw(text, packed);
  }
  set_chunk(chunk, packed.view());
}

void LongString::set_chunk(size_t chunk, Bytes packed) {
  if (const Bytes old = stored(chunk); !old.empty()) {
    storage_->codec.release(old);
    storage_->arena.free(chunks_[chunk]);
    chunks_[chunk] = BlockId::kNone;
  }
  if (packed.empty()) return;
  if (chunk >= chunks_.size()) chunks_.resize(chunk + 1);
  chunks_[chunk] = storage_->arena.allocate(packed);
}

std::unique_ptr<Object> LongString::clone() const {
  auto copy = std::make_unique<LongString>(*storage_);
  copy->size_ = size_;
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    if (stored(chunk).empty()) continue;
    storage_->codec.retain(stored(chunk));
    copy->set_chunk(chunk, stored(chunk));
  }
  return copy;
}

size_t LongString::memory_bytes() const {
  size_t bytes = sizeof *this + chunks_.capacity() * sizeof(BlockId);
  for (const BlockId block : chunks_) bytes += block == BlockId::kNone ? 0 : storage_->arena.footprint(block);
  return bytes;
}

// Templates are for short strings, so there is nothing to gain.
uint64_t LongString::recode(uint64_t /*cursor*/, Bytes /*key*/) { return 0; }

bool LongString::shed() {
  for (size_t freed = 0; freed < kChunksPerShed && !chunks_.empty(); ++freed) {
    set_chunk(chunks_.size() - 1, {});
    chunks_.pop_back();
  }
  return !chunks_.empty();
}

}  // namespace sardine
