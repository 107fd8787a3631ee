#include "types/string/long_string.h"

#include <algorithm>

#include "base/spill_file.h"
#include "simd/kernels.h"
#include "types/raw_block.h"
#include "types/string/sparse_chunk.h"

namespace sardine {
namespace {

constexpr char kAllOnes = '\xFF';
constexpr size_t kMaxBitFieldBytes = 9;
// This bounds the bytes that a write to a sparse chunk moves.
constexpr size_t kMaxSparseItems = 512;

// Returns the largest number of items for which text of this size is better kept as a sparse chunk.
size_t sparse_limit(size_t size) { return std::min(kMaxSparseItems, size / SparseChunk::kItemBytes); }

bool is_nearly_all(Bytes text, char filler, size_t limit) {
  return simd::count_other_than(text, filler, limit) <= limit;
}

// Rounds a size up, to one of four sizes in each doubling. A chunk that grew through every size class would leave a gap
// in each, and the arena would keep giving that memory back to the system only to ask for it again.
size_t with_room_to_grow(size_t size) {
  const size_t step = std::max<size_t>(1, std::bit_floor(size) / 4);
  return (size + step - 1) / step * step;
}

// Appends `text` to `out` as a sparse chunk if it suits that form, and returns whether it does. `text` has had its
// trailing zeros cut off, so unless it fills the chunk the filler has to be zero.
bool pack_sparse(Bytes text, Buffer& out) {
  for (const char filler : {'\0', kAllOnes}) {
    if ((filler == 0 || text.size() == LongString::kChunkBytes) &&
        is_nearly_all(text, filler, sparse_limit(text.size()))) {
      SparseChunk::append_header(out, filler);
      SparseChunk::append_items(out, 0, text, filler);
      return true;
    }
  }
  return false;
}

}  // namespace

LongString::LongString(Storage& storage, Bytes text, Bytes key) : LongString(storage) { append_chunks(text, key); }

void LongString::append_chunks(Bytes text, Bytes key) {
  assert(size_ % kChunkBytes == 0);
  const size_t first_chunk = size_ / kChunkBytes;
  size_ += text.size();
  Scratch packed;
  for (size_t chunk = 0; chunk * kChunkBytes < text.size(); ++chunk) {
    const Bytes part = simd::without_trailing_zeros(text.substr(chunk * kChunkBytes, kChunkBytes));
    packed.clear();
    if (!part.empty() && !pack_sparse(part, packed)) storage_->codec.encode_value(part, {key}, packed);
    set_chunk(first_chunk + chunk, packed.view());
    note_touched(text.substr(chunk * kChunkBytes, kChunkBytes));
  }
}

void LongString::append_raw_chunks(Bytes text) {
  assert(size_ % kChunkBytes == 0);
  for (size_t offset = 0; offset < text.size(); offset += kChunkBytes) {
    store_chunk((size_ + offset) / kChunkBytes, text.substr(offset, kChunkBytes));
    note_touched(text.substr(offset, kChunkBytes));
  }
  size_ += text.size();
}

Bytes LongString::raw_chunk(size_t chunk) const {
  const Bytes packed = is_bitmap() ? Bytes() : stored(chunk);
  return packed.empty() || SparseChunk::holds(packed) || lead::of(packed) != lead::kRaw ? Bytes() : packed.substr(1);
}

Bytes LongString::stored(size_t chunk) const {
  const BlockId block = chunks_[chunk];
  return block == BlockId::kNone ? Bytes() : storage_->arena.view(block);
}

void LongString::outline(Buffer& out) const {
  out.append("chunks of ");
  const Bytes packed = chunks_.size() == 0 ? Bytes() : stored(0);
  if (packed.empty() || SparseChunk::holds(packed)) return out.append("<sparse>");
  storage_->codec.outline(packed, {}, out);
}

Bytes LongString::read_chunk(size_t chunk, size_t offset, size_t count, Buffer& scratch) const {
  const Bytes packed = stored(chunk);
  if (packed.empty()) return {};
  if (SparseChunk::holds(packed)) {
    scratch.clear();
    SparseChunk(packed).copy_to(offset, {scratch.extend(count), count});
    return scratch.view();
  }
  return storage_->codec.decode_part(packed, offset, count, scratch);
}

void LongString::for_each_piece(size_t offset, size_t count, FunctionRef<bool(size_t, Bytes)> visit) const {
  const size_t end = std::min({offset + std::min(count, size_), size_, chunks_.size() * kChunkBytes});
  Scratch scratch;
  while (offset < end) {
    const size_t chunk = offset / kChunkBytes;
    const size_t start = chunk * kChunkBytes;
    const size_t part = std::min(end, start + kChunkBytes) - offset;
    if (const Bytes packed = stored(chunk); SparseChunk::holds(packed) && SparseChunk(packed).filler() == 0) {
      const auto visit_item = [&](size_t at, Bytes value) { return visit(start + at, value); };
      if (!SparseChunk(packed).for_each_item(offset - start, part, visit_item)) return;
    } else if (const Bytes piece = read_chunk(chunk, offset - start, part, scratch); !piece.empty()) {
      if (!visit(offset, piece)) return;
    }
    offset += part;
  }
}

void LongString::write(size_t offset, Bytes bytes) {
  if (bytes.size() > kMaxBitFieldBytes) {
    small_edits_ = 0;
  } else if (offset != size_ && small_edits_ < kSmallEditsOfBitmap) {
    ++small_edits_;
  }
  if (!is_bitmap()) storage_->codec.note_edit(bytes.size());
  size_ = std::max(size_, offset + bytes.size());
  while (!bytes.empty()) {
    const Bytes part = bytes.substr(0, kChunkBytes - offset % kChunkBytes);
    write_chunk(offset / kChunkBytes, offset % kChunkBytes, part);
    note_touched(part);
    offset += part.size();
    bytes.remove_prefix(part.size());
  }
}

void LongString::expect_small_edits() {
  expects_small_edits_ = true;
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    const Bytes packed = stored(chunk);
    if (packed.empty() || SparseChunk::holds(packed) || lead::of(packed) == lead::kRaw) continue;
    Scratch text;
    store_chunk(chunk, storage_->codec.decode(packed, text));
  }
}

void LongString::write_chunk(size_t chunk, size_t offset, Bytes bytes) {
  const Bytes packed = stored(chunk);
  if (bytes.size() == kChunkBytes || (packed.empty() && offset == 0)) {
    store_chunk(chunk, bytes);
    return;
  }
  if (packed.empty() || SparseChunk::holds(packed)) {
    if (try_write_sparse(chunk, offset, bytes)) return;
  } else if (lead::of(packed) == lead::kRaw && try_write_raw(chunk, offset, bytes)) {
    return;
  }
  Scratch scratch;
  Scratch edited;
  edited.append(read_chunk(chunk, 0, kChunkBytes, scratch));
  edited.append_zeros(kChunkBytes - edited.size());
  copy_bytes(edited.data() + offset, bytes);
  store_chunk(chunk, edited.view());
}

bool LongString::try_write_sparse(size_t chunk, size_t offset, Bytes bytes) {
  Scratch blank;
  SparseChunk::append_header(blank, '\0');
  const Bytes packed = stored(chunk).empty() ? blank.view() : stored(chunk);
  const SparseChunk sparse(packed);
  const Bytes replaced = sparse.items_in(offset, bytes.size());
  const size_t kept = sparse.item_count() - replaced.size() / SparseChunk::kItemBytes;
  if (!is_nearly_all(bytes, sparse.filler(), kMaxSparseItems - kept)) return false;

  Scratch items;
  SparseChunk::append_items(items, offset, bytes, sparse.filler());
  if (kept == 0 && items.empty() && sparse.filler() == 0) {
    set_chunk(chunk, {});
  } else if (stored(chunk).empty()) {
    blank.append(items.view());
    set_chunk(chunk, blank.view());
  } else {
    const auto position = static_cast<size_t>(replaced.data() - packed.data());
    storage_->arena.splice(chunks_[chunk], position, replaced.size(), items.view());
  }
  return true;
}

bool LongString::try_write_raw(size_t chunk, size_t offset, Bytes bytes) {
  const Bytes before = stored(chunk).substr(1);
  // A long stretch of zeros before the new bytes may make the sparse form the better one.
  const size_t max_padding = before.size() / 4;
  if (offset > before.size() + max_padding) return false;
  const Bytes replaced = before.substr(std::min(offset, before.size()), bytes.size());
  const bool loses_bytes =
      simd::count_other_than(bytes, 0, kChunkBytes) < simd::count_other_than(replaced, 0, kChunkBytes);
  if (const size_t end = offset + bytes.size(); end > before.size()) {
    write_raw_block(*storage_, chunks_[chunk], with_room_to_grow(end), {});
  }
  write_raw_block(*storage_, chunks_[chunk], offset, bytes);

  // Clearing one bit after another must free the chunk in the end. It turns sparse only at half the limit, so that a
  // chunk near the limit does not change form with every write.
  const Bytes after = stored(chunk).substr(1);
  if (loses_bytes && is_nearly_all(after, 0, sparse_limit(after.size()) / 2)) store_chunk(chunk, after);
  return true;
}

void LongString::store_chunk(size_t chunk, Bytes text) {
  text = simd::without_trailing_zeros(text);
  if (Scratch sparse; text.empty() || pack_sparse(text, sparse)) return set_chunk(chunk, sparse.view());
  // The text is copied straight into its block, before the old chunk is freed, since it may lie there.
  const BlockId block = allocate_raw_block(*storage_, text);
  set_chunk(chunk, {});
  ++dense_chunks_;
  chunks_.set(chunk, block);
}

void LongString::set_chunk(size_t chunk, Bytes packed) {
  const Bytes old = stored(chunk);
  if (old.empty() && packed.empty()) return;
  if (!old.empty() && !SparseChunk::holds(old)) {
    storage_->codec.release(old);
    --dense_chunks_;
  }
  if (!old.empty()) storage_->arena.free(chunks_[chunk]);
  if (!packed.empty() && !SparseChunk::holds(packed)) ++dense_chunks_;
  chunks_.set(chunk, packed.empty() ? BlockId::kNone : storage_->arena.allocate(packed));
}

LongString LongString::clone() const {
  LongString copy(*storage_);
  copy.size_ = size_;
  copy.small_edits_ = small_edits_;
  copy.expects_small_edits_ = expects_small_edits_;
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    const Bytes packed = stored(chunk);
    if (packed.empty()) continue;
    if (!SparseChunk::holds(packed)) storage_->codec.retain(packed);
    copy.set_chunk(chunk, packed);
  }
  return copy;
}

size_t LongString::memory_bytes(Sizing /*sizing*/) const {
  size_t bytes = chunks_.memory_bytes();
  for (size_t chunk = 0; chunk < chunks_.size(); ++chunk) {
    if (const BlockId block = chunks_[chunk]; block != BlockId::kNone) bytes += storage_->arena.footprint(block);
  }
  return bytes;
}

// Every chunk counts as one piece in the RecodingBudget, even if it has nothing to recode.
void LongString::recode_chunk(size_t chunk, Bytes key) {
  const Bytes packed = stored(chunk);
  Scratch better;
  if (packed.empty() || SparseChunk::holds(packed)) {
    storage_->codec.recoding_budget().admits();
  } else if (storage_->codec.recode_value(packed, {key}, better)) {
    storage_->arena.assign(chunks_[chunk], better.view());
  }
}

uint64_t LongString::recode(uint64_t cursor, Bytes key) {
  if (is_bitmap() || cursor >= chunks_.size()) return 0;
  recode_chunk(cursor, key);
  return (cursor + 1) % chunks_.size();
}

void LongString::recode_all(Bytes key) {
  RecodingBudget& budget = storage_->codec.recoding_budget();
  for (size_t chunk = budget.skip(chunks_.size()); chunk < chunks_.size() && !budget.was_cut_short(); ++chunk) {
    recode_chunk(chunk, key);
  }
}

bool LongString::free_some() {
  if (!chunks_.empty()) set_chunk(chunks_.size() - 1, {});
  chunks_.trim();
  return !chunks_.empty();
}

}  // namespace sardine
