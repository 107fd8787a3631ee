#include "store/cells/cell_array.h"

#include <algorithm>

namespace sardine {
namespace {

// A write that makes a cell odd, or stores a deadline with it, uses up this much patience. A short cell that is written
// to a general array uses up 1, since enough of them may be worth packing.
constexpr size_t kMisfitPatience = 4;

// Returns a writer with room for this many bits after the buffer's end. end_fields() adds what it wrote.
grammar::BitWriter start_fields(Buffer& out, size_t bits) { return {out.room(bits / 8 + 2 * sizeof(uint64_t))}; }

void end_fields(Buffer& out, const grammar::BitWriter& bits) { out.commit(bits.to + (bits.pending_count > 0 ? 1 : 0)); }

// Copies `count` bits to the bit `to_bit` of `to`, and keeps the bits below that. It may read and write 24 bytes more.
void copy_bits(const char* from, size_t from_bit, size_t count, char* to, size_t to_bit) {
  using Words = uint64_t __attribute__((vector_size(16)));
  char* const first = to + to_bit / 8;
  const size_t kept = to_bit % 8;
  const uint64_t first_bits = grammar::BitReader(from, from_bit).peek() << kept;
  *first = static_cast<char>((load<uint8_t>(first) & grammar::low_mask(kept)) | first_bits);

  const size_t next_bit = from_bit + 8 - kept;
  const char* source = from + next_bit / 8;
  const size_t shift = next_bit % 8;
  for (size_t offset = 0; 8 * offset + 8 - kept < count; offset += sizeof(Words)) {
    store(first + 1 + offset, load<Words>(source + offset) >> shift | load<Words>(source + offset + 1) << (8 - shift));
  }
}

// Does what copy_bytes() does, but may read and write lanes::kOverread bytes more, so that it seldom mispredicts.
char* copy_ahead(char* to, Bytes from) {
  size_t offset = 0;
  do {
    std::memcpy(to + offset, from.data() + offset, lanes::kOverread);
    offset += lanes::kOverread;
  } while (offset < from.size());
  return to + from.size();
}

// Packing is due once the misfits cost about as much as one more bit for each cell would. If the last packing changed
// nothing, the next probably will not either.
uint8_t patience_for(const CellLayout& layout, size_t count, size_t odd_count, bool is_unchanged) {
  const size_t patience = layout.is_packed ? (count / 24 + odd_count) * kMisfitPatience : count;
  return static_cast<uint8_t>(std::min<size_t>(is_unchanged ? 4 * patience : patience, UINT8_MAX));
}

}  // namespace

[[gnu::flatten]] void CellArray::pack(std::span<const UnpackedCell> cells, int64_t start_ms, const CellLayout* before,
                                      Buffer& out) {
  assert(!cells.empty() && cells.size() <= kMaxCells);
  const CellLayout layout = CellLayout::choose(cells);
  Scratch odd_ranks;
  Scratch fields;
  Scratch sizes;
  Scratch whole_cells;
  grammar::BitWriter bits = start_fields(fields, cells.size() * layout.stride());
  for (size_t rank = 0; rank < cells.size(); ++rank) {
    const UnpackedCell& cell = cells[rank];
    const std::optional<uint64_t> number = layout.field_of(cell.number());
    const std::optional<uint64_t> deadline = layout.field_of(cell.deadline());
    bits.put(number.value_or(0), layout.numbers.bits);
    if (layout.deadlines.bits > 0) bits.put(deadline.value_or(0), layout.deadlines.bits);
    if (number && deadline) continue;
    if (layout.is_packed) odd_ranks.append_fixed(static_cast<OddRank>(rank));
    const size_t start = whole_cells.size();
    Cell space;
    TimedCell{cell.cell(space), deadline ? kNoDeadline : cell.deadline()}.append_to(whole_cells, start_ms);
    sizes.append_byte(static_cast<uint8_t>(whole_cells.size() - start));
  }
  end_fields(fields, bits);

  const size_t odd_count = odd_ranks.size() / sizeof(OddRank);
  const Window& numbers = layout.numbers;
  const Window& deadlines = layout.deadlines;
  out.append_byte((layout.is_packed ? kPacked : 0) | (numbers.shift > 0 ? kHasShift : 0) |
                  (numbers.base != 0 ? kHasBase : 0) | (deadlines.bits > 0 ? kHasDeadlines : 0) |
                  (odd_count > 0 ? kHasOdd : 0));
  out.append_byte(patience_for(layout, cells.size(), odd_count, before != nullptr && layout == *before));
  if (layout.is_packed) {
    out.append_byte(layout.lead);
    out.append_byte(numbers.bits);
    if (numbers.shift > 0) out.append_byte(numbers.shift);
    if (numbers.base != 0) out.append_varint(zigzag(numbers.base));
  }
  if (deadlines.bits > 0) {
    out.append_byte(deadlines.bits);
    out.append_varint(
        zigzag(static_cast<int64_t>(static_cast<uint64_t>(deadlines.base) - static_cast<uint64_t>(start_ms))));
  }
  if (odd_count > 0) out.append_varint(odd_count);
  for (const Buffer* part : {&odd_ranks, &fields, &sizes, &whole_cells}) out.append(part->view());
}

Deadline CellArray::earliest_deadline_bound() const {
  if (whole_count() > 0) return 0;
  return layout_.deadlines.bits == 0 ? kNoDeadline : layout_.deadline_of(1);
}

[[gnu::flatten]] void CellArray::unpack(UnpackedCells& out) const {
  for_each_stored([&](size_t rank, std::optional<Bytes> whole) {
    if (whole) {
      out.emplace_back(read_whole(rank, *whole));
    } else {
      out.emplace_back(number_in_field(rank), deadline_in_field(rank));
    }
  });
}

[[gnu::flatten]] void CellArray::splice(size_t rank, size_t removed, const TimedCell* added, const char* origin,
                                        CellPatch& patch) const {
  const WholePlace place = find_whole(rank);
  const size_t removed_whole = place.is_whole ? removed : 0;
  const Bytes old_cell = removed_whole > 0 ? whole_cell(place.index) : Bytes();
  std::optional<uint64_t> number = 0;
  std::optional<uint64_t> deadline = 0;
  size_t patience_used = 0;
  if (added != nullptr) {
    const std::optional<CellNumber> as_number = CellNumber::of(added->cell);
    number = layout_.field_of(as_number);
    deadline = layout_.field_of(added->deadline);
    const bool becomes_odd = layout_.is_packed && !number && removed_whole == 0;
    if (becomes_odd || (!deadline && !TimedCell::has_deadline(old_cell))) {
      patience_used = kMisfitPatience;
    } else if (as_number && !layout_.is_packed) {
      patience_used = 1;
    }
    const bool narrows = removed > 0 && lets_fields_narrow(rank, number.value_or(0), deadline.value_or(0));
    if (patience_used > patience_ || narrows) return splice_and_repack(rank, removed, *added, origin, patch);
  }
  const size_t added_whole = number && deadline ? 0 : 1;
  const size_t added_count = added != nullptr ? 1 : 0;

  // The front grows by at most one odd rank with their count, one field and one size.
  constexpr size_t kMaxGrowth = 32;
  char* to = patch.front.room(offset_of(whole_cells()) + kMaxGrowth + lanes::kOverread);
  const size_t odd_count = layout_.is_packed ? odd_count_ - removed_whole + added_whole : 0;
  to[0] = static_cast<char>((byte_at(bytes_, 0) & ~kHasOdd) | (odd_count > 0 ? kHasOdd : 0));
  to[1] = static_cast<char>(patience_ - patience_used);
  to = copy_ahead(to + 2, {bytes_.data() + 2, layout_end_});
  if (odd_count > 0) {
    to = copy_ahead(write_varint(to, odd_count), {odd_ranks(), place.index * sizeof(OddRank)});
    store(to, static_cast<OddRank>(rank));
    to += added_whole * sizeof(OddRank);
    const Bytes later(odd_ranks() + (place.index + removed_whole) * sizeof(OddRank), fields_);
    const auto change = static_cast<OddRank>(added_count - removed);
    for (size_t offset = 0; offset < later.size(); offset += sizeof(lanes::Words8)) {
      store(to + offset, load<lanes::Words8>(later.data() + offset) + change);
    }
    to += later.size();
  }

  if (const size_t stride = layout_.stride(); stride > 0) {
    const size_t kept_bits = rank * stride;
    std::memmove(to, fields_, kept_bits / 8 + 1);
    grammar::BitWriter bits = {to + kept_bits / 8};
    bits.put(grammar::BitReader(fields_ + kept_bits / 8, 0).get(kept_bits % 8), kept_bits % 8);
    bits.put(number.value_or(0), layout_.numbers.bits);
    bits.put(deadline.value_or(0), layout_.deadlines.bits);
    copy_bits(fields_, (rank + removed) * stride, (count_ - rank - removed) * stride, to,
              (rank + added_count) * stride);
    to += ((count_ + added_count - removed) * stride + 7) / 8;
  }

  to = copy_ahead(to, {sizes_, place.index});
  if (added != nullptr && added_whole > 0) {
    TimedCell{added->cell, deadline ? kNoDeadline : added->deadline}.append_to(patch.cell, start_ms_);
    *to++ = static_cast<char>(patch.cell.size());
  }
  patch.front.commit(copy_ahead(to, {sizes_ + place.index + removed_whole, whole_cells()}));
  patch.front_end = patch.cell_start = static_cast<size_t>(whole_cells() - origin);
  if (removed_whole + added_whole > 0) patch.cell_start += lanes::sum_bytes(sizes_, place.index);
  patch.cell_end = patch.cell_start + old_cell.size();
}

[[gnu::noinline]] void CellArray::splice_and_repack(size_t rank, size_t removed, const TimedCell& added,
                                                    const char* origin, CellPatch& patch) const {
  UnpackedCells cells;
  unpack(cells);
  if (removed > 0) {
    cells[rank] = UnpackedCell(added);
  } else {
    cells.emplace(cells.begin() + rank, added);
  }
  pack(cells, start_ms_, &layout_, patch.front);
  patch.front_end = patch.cell_start = patch.cell_end = static_cast<size_t>(bytes_.end() - origin);
  patch.is_repacked = true;
}

}  // namespace sardine
