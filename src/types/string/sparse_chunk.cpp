#include "types/string/sparse_chunk.h"

#include <algorithm>

#include "simd/kernels.h"

namespace sardine {

void SparseChunk::append_header(Buffer& out, char filler) {
  out.append_byte(lead::kSparseChunk);
  out.append_fixed(filler);
}

void SparseChunk::append_items(Buffer& out, size_t offset, Bytes text, char filler) {
  for (size_t at = simd::find_other_than(text, filler); at != Bytes::npos;
       at = simd::find_other_than(text, filler, at + 1)) {
    out.append_fixed(static_cast<uint16_t>(offset + at));
    out.append_fixed(text[at]);
  }
}

size_t SparseChunk::items_before(size_t offset) const {
  size_t low = 0;
  for (size_t high = item_count(); low < high;) {
    const size_t middle = (low + high) / 2;
    if (load<uint16_t>(&packed_[kHeaderBytes + middle * kItemBytes]) < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

Bytes SparseChunk::items_in(size_t offset, size_t count) const {
  const size_t first = items_before(offset);
  return packed_.substr(kHeaderBytes + first * kItemBytes, (items_before(offset + count) - first) * kItemBytes);
}

void SparseChunk::copy_to(size_t offset, std::span<char> out) const {
  std::ranges::fill(out, filler());
  for_each_item(offset, out.size(), [&](size_t at, Bytes value) {
    out[at - offset] = value[0];
    return true;
  });
}

}  // namespace sardine
