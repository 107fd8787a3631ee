#include "store/cells/cell_array.h"

#include <algorithm>

namespace sardine {
namespace {

// A write that makes a cell odd, or stores a deadline with it, uses up this much patience. A short cell that is written
// to a general array uses up 1, since enough of them may be worth packing.
constexpr size_t kMisfitPatience = 8;

// Returns a writer with room for this many bits after the buffer's end. end_fields() adds what it wrote.
grammar::BitWriter start_fields(Buffer& out, size_t bits) { return {out.room(bits / 8 + 2 * sizeof(uint64_t))}; }

void end_fields(Buffer& out, const grammar::BitWriter& bits) { out.commit(bits.to + (bits.pending_count > 0 ? 1 : 0)); }

void copy_bits(grammar::BitReader from, size_t count, grammar::BitWriter& to) {
  constexpr unsigned kAtOnce = grammar::kWindowBits;
  for (; count > kAtOnce; count -= kAtOnce) to.put(from.get(kAtOnce), kAtOnce);
  to.put(from.get(static_cast<unsigned>(count)), static_cast<unsigned>(count));
}

// Packing is due once the misfits cost about as much as one more bit for each cell would. If the last packing changed
// nothing, the next probably will not either.
uint8_t patience_for(const CellLayout& layout, size_t count, size_t odd_count, bool is_unchanged) {
  const size_t patience = layout.is_packed ? count / 4 + odd_count * kMisfitPatience / 2 : count;
  return static_cast<uint8_t>(std::min<size_t>(is_unchanged ? 4 * patience : patience, UINT8_MAX));
}

}  // namespace

void CellArray::pack(std::span<const UnpackedCell> cells, int64_t start_ms, const CellLayout* before, Buffer& out) {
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

void CellArray::unpack(UnpackedCells& out) const {
  for_each_stored([&](size_t rank, std::optional<Bytes> whole) {
    if (whole) {
      out.emplace_back(read_whole(rank, *whole));
    } else {
      out.emplace_back(number_in_field(rank), deadline_in_field(rank));
    }
  });
}

void CellArray::splice(size_t rank, size_t removed, const TimedCell* added, const char* origin,
                       CellPatch& patch) const {
  const WholePlace place = find_whole(rank);
  const size_t removed_whole = place.is_whole ? removed : 0;
  const Bytes old_cell(whole_cells() + lanes::sum_bytes(sizes_, place.index),
                       removed_whole > 0 ? static_cast<uint8_t>(sizes_[place.index]) : 0);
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
    if (patience_used > patience_) return splice_and_repack(rank, removed, *added, origin, patch);
  }
  const size_t added_whole = number && deadline ? 0 : 1;
  const size_t added_count = added != nullptr ? 1 : 0;

  Buffer& out = patch.front;
  const size_t odd_count = layout_.is_packed ? odd_count_ - removed_whole + added_whole : 0;
  out.append_byte((byte_at(bytes_, 0) & ~kHasOdd) | (odd_count > 0 ? kHasOdd : 0));
  out.append_byte(static_cast<uint8_t>(patience_ - patience_used));
  out.append({bytes_.data() + 2, layout_end_});
  if (odd_count > 0) {
    out.append_varint(odd_count);
    out.append({fields_ - odd_count_ * sizeof(OddRank), place.index * sizeof(OddRank)});
    if (added_whole > 0) out.append_fixed(static_cast<OddRank>(rank));
    for (size_t index = place.index + removed_whole; index < odd_count_; ++index) {
      out.append_fixed(static_cast<OddRank>(odd_rank(index) + added_count - removed));
    }
  }

  if (const size_t stride = layout_.stride(); stride > 0) {
    const size_t kept_bits = rank * stride;
    out.append({fields_, kept_bits / 8});
    grammar::BitWriter bits = start_fields(out, (count_ + 1 - rank) * stride);
    copy_bits({fields_ + kept_bits / 8, 0}, kept_bits % 8, bits);
    if (added != nullptr) {
      bits.put(number.value_or(0), layout_.numbers.bits);
      bits.put(deadline.value_or(0), layout_.deadlines.bits);
    }
    copy_bits({fields_, (rank + removed) * stride}, (count_ - rank - removed) * stride, bits);
    end_fields(out, bits);
  }

  out.append({sizes_, place.index});
  if (added != nullptr && added_whole > 0) {
    TimedCell{added->cell, deadline ? kNoDeadline : added->deadline}.append_to(patch.cell, start_ms_);
    out.append_byte(static_cast<uint8_t>(patch.cell.size()));
  }
  out.append({sizes_ + place.index + removed_whole, whole_cells()});
  patch.front_end = static_cast<size_t>(whole_cells() - origin);
  patch.cell_start = static_cast<size_t>(old_cell.data() - origin);
  patch.cell_end = patch.cell_start + old_cell.size();
}

void CellArray::splice_and_repack(size_t rank, size_t removed, const TimedCell& added, const char* origin,
                                  CellPatch& patch) const {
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
