// A cell array holds cells with their deadlines, and finds one by its rank without reading the others. It holds the
// values of a run, and of a hash with numbered fields. Its owner knows how many cells it has.
//
//   array:      flags, patience, [numbers], [deadlines], [odd ranks], fields, sizes, timed cells
//   numbers:    the lead, the width in bits, [shift], [varint zigzag base]
//   deadlines:  the width in bits, varint zigzag of the base less the storage's start
//   odd ranks:  their count as a varint, and two bytes for each, in rising order
//   fields:     for each rank, the bits of its number and then those of its deadline
//
// In the packed form, a cell is just its fields. One that does not fit them is odd, and is stored whole, with a size
// byte. In the general form every cell is stored whole. In both, a deadline that does not fit its field is stored with
// its cell.
//
// A write that does not fit uses up some of the array's patience, and the array is packed again when none is left. So
// the cost of packing is spread over many writes. It is also packed again when a write leaves its fields far too wide.
#pragma once

#include "store/cells/cell_layout.h"

namespace sardine {

// Describes a change to packed bytes, as a new front and one later splice. The owner of an array may start `front` with
// its own header.
struct CellPatch {
  // These are offsets in the old bytes: `front` replaces all before `front_end`, and `cell` replaces a later range.
  size_t front_end = 0;
  size_t cell_start = 0;
  size_t cell_end = 0;
  Scratch front;
  Scratch cell;
  // This is true if the array has been packed again, and so may have shrunk a great deal.
  bool is_repacked = false;
};

// Reads an array, which must be followed by lanes::kOverread readable bytes. It does not own or change the bytes.
class CellArray {
 public:
  static constexpr size_t kMaxCells = INT16_MAX;

  // `start_ms` is StorageOptions::start_ms.
  CellArray(Bytes bytes, size_t count, int64_t start_ms) : bytes_(bytes), count_(count), start_ms_(start_ms) {
    ByteReader reader(bytes);
    const uint8_t flags = reader.byte();
    patience_ = reader.byte();
    if ((flags & kPacked) != 0) {
      layout_.is_packed = true;
      layout_.lead = reader.byte();
      layout_.numbers.bits = reader.byte();
      if ((flags & kHasShift) != 0) layout_.numbers.shift = reader.byte();
      if ((flags & kHasBase) != 0) layout_.numbers.base = unzigzag(reader.varint());
    }
    if ((flags & kHasDeadlines) != 0) {
      layout_.deadlines.bits = reader.byte();
      layout_.deadlines.base = Window{start_ms}.number_of(static_cast<uint64_t>(unzigzag(reader.varint())));
    }
    layout_end_ = reader.position();
    odd_count_ = (flags & kHasOdd) != 0 ? reader.varint() : 0;
    fields_ = reader.position() + odd_count_ * sizeof(OddRank);
    sizes_ = fields_ + (count * layout_.stride() + 7) / 8;
  }

  // Appends an array of these cells. There must be at least one.
  static void pack(std::span<const UnpackedCell> cells, int64_t start_ms, Buffer& out) {
    pack(cells, start_ms, nullptr, out);
  }

  Bytes bytes() const { return bytes_; }
  size_t size() const { return count_; }
  // Returns whether all the cells are integers, and none is stored whole.
  bool is_packed_integers() const { return layout_.is_packed && layout_.lead == lead::kUnsigned && odd_count_ == 0; }
  // Returns the size of the cells that are stored whole.
  size_t whole_cell_bytes() const { return static_cast<size_t>(bytes_.end() - whole_cells()); }
  // Returns a time that is no later than any deadline, or kNoDeadline if it is certain that there is none.
  Deadline earliest_deadline_bound() const;

  // Returns whether the cell could be given this deadline without taking more room.
  bool has_room_for(size_t rank, Deadline deadline) const {
    return layout_.field_of(deadline) || TimedCell::has_deadline(stored_whole(rank).value_or(""));
  }

  // Returns the cell as it is stored whole, or nothing if it is only fields.
  std::optional<Bytes> stored_whole(size_t rank) const {
    const WholePlace place = find_whole(rank);
    return place.is_whole ? std::optional(whole_cell(place.index)) : std::nullopt;
  }
  // These return the bytes to prefetch for a cell: its fields, and the cell itself if the array is general.
  const char* fields_of(size_t rank) const { return fields_ + rank * layout_.stride() / 8; }
  Bytes general_cell(size_t rank) const { return layout_.is_packed ? Bytes() : whole_cell(rank); }
  // Returns a cell, which lies in the array or in `space`.
  TimedCell at(size_t rank, Cell& space) const {
    const WholePlace place = find_whole(rank);
    return place.is_whole ? read_whole(rank, whole_cell(place.index)) : read_fields(rank, space);
  }

  // Calls `visit(timed_cell, whole_bytes)` for each cell in order. `whole_bytes` is the cell's
  // part of whole_cell_bytes().
  template <class Visitor>
  void for_each(Visitor visit) const {
    Cell space;
    for_each_stored([&](size_t rank, std::optional<Bytes> whole) {
      if (whole) {
        visit(read_whole(rank, *whole), whole->size());
      } else {
        visit(read_fields(rank, space), size_t{0});
      }
    });
  }
  // Calls `visit(rank, deadline)` for each cell that has a deadline, in order.
  template <class Visitor>
  void for_each_deadline(Visitor visit) const {
    for_each_stored([&](size_t rank, std::optional<Bytes> whole) {
      const Deadline deadline = whole ? read_whole(rank, *whole).deadline : deadline_in_field(rank);
      if (deadline != kNoDeadline) visit(rank, deadline);
    });
  }
  // Appends the cells to `out`. Those that are not numbers still point into the array.
  void unpack(UnpackedCells& out) const;

  // If a cell and its replacement are both just fields, overwrites them and returns true. `edit` is then called to get
  // the address of the array's bytes for writing.
  template <class Edit>
  bool overwrite(size_t rank, const TimedCell& timed, Edit edit) const {
    const std::optional<uint64_t> number = layout_.field_of(CellNumber::of(timed.cell));
    const std::optional<uint64_t> deadline = layout_.field_of(timed.deadline);
    if (!number || !deadline || find_whole(rank).is_whole || lets_fields_narrow(rank, *number, *deadline)) return false;
    char* fields = edit() + offset_of(fields_);
    set_field(fields, rank * layout_.stride(), layout_.numbers.bits, *number);
    set_field(fields, rank * layout_.stride() + layout_.numbers.bits, layout_.deadlines.bits, *deadline);
    return true;
  }

  // These describe a change in `patch`, and append to its front. Its offsets count from `origin`, which is where the
  // owner's bytes start. The last cell must not be erased.
  void insert(size_t rank, const TimedCell& timed, const char* origin, CellPatch& patch) const {
    splice(rank, 0, &timed, origin, patch);
  }
  void replace(size_t rank, const TimedCell& timed, const char* origin, CellPatch& patch) const {
    splice(rank, 1, &timed, origin, patch);
  }
  void erase(size_t rank, const char* origin, CellPatch& patch) const { splice(rank, 1, nullptr, origin, patch); }

 private:
  using OddRank = uint16_t;

  static constexpr uint8_t kPacked = 1;
  static constexpr uint8_t kHasShift = 2;
  static constexpr uint8_t kHasBase = 4;
  static constexpr uint8_t kHasDeadlines = 8;
  static constexpr uint8_t kHasOdd = 16;

  // Says whether a cell is stored whole, and how many before it are.
  struct WholePlace {
    size_t index;
    bool is_whole;
  };

  // `before` is the layout that the cells had, if any.
  static void pack(std::span<const UnpackedCell> cells, int64_t start_ms, const CellLayout* before, Buffer& out);
  static void set_field(char* fields, size_t first_bit, unsigned bits, uint64_t field) {
    char* at = fields + first_bit / 8;
    const size_t shift = first_bit % 8;
    store(at, (load<uint64_t>(at) & ~(grammar::low_mask(bits) << shift)) | field << shift);
  }

  size_t offset_of(const char* inside) const { return static_cast<size_t>(inside - bytes_.data()); }
  size_t whole_count() const { return layout_.is_packed ? odd_count_ : count_; }
  const char* whole_cells() const { return sizes_ + whole_count(); }
  const char* odd_ranks() const { return fields_ - odd_count_ * sizeof(OddRank); }
  size_t odd_rank(size_t index) const { return load<OddRank>(odd_ranks() + index * sizeof(OddRank)); }
  WholePlace find_whole(size_t rank) const {
    if (!layout_.is_packed) return {rank, true};
    if (odd_count_ == 0) return {0, false};
    // Eight ranks are compared at once, as signed numbers.
    using Ranks = int16_t __attribute__((vector_size(16)));
    size_t first = 0;
    while (first + 8 < odd_count_ && odd_rank(first + 7) < rank) first += 8;
    const auto is_at_least = load<Ranks>(odd_ranks() + first * sizeof(OddRank)) >= static_cast<int16_t>(rank);
    const size_t below = std::countr_zero(lanes::to_bits(std::bit_cast<lanes::Mask16>(is_at_least)) | 1U << 16) / 2;
    const size_t index = std::min(first + below, odd_count_);
    return {index, odd_rank(std::min(index, odd_count_ - 1)) == rank};
  }
  Bytes whole_cell(size_t index) const {
    return {whole_cells() + lanes::sum_bytes(sizes_, index), static_cast<uint8_t>(sizes_[index])};
  }

  CellNumber number_in_field(size_t rank) const {
    const uint64_t field = grammar::BitReader(fields_, rank * layout_.stride()).get(layout_.numbers.bits);
    return {layout_.lead, layout_.numbers.number_of(field)};
  }
  Deadline deadline_in_field(size_t rank) const {
    if (layout_.deadlines.bits == 0) return kNoDeadline;
    grammar::BitReader bits(fields_, rank * layout_.stride() + layout_.numbers.bits);
    return layout_.deadline_of(bits.get(layout_.deadlines.bits));
  }
  TimedCell read_whole(size_t rank, Bytes whole) const {
    if (TimedCell::has_deadline(whole)) return TimedCell::read(whole, start_ms_);
    return {whole, deadline_in_field(rank)};
  }
  TimedCell read_fields(size_t rank, Cell& space) const {
    return {number_in_field(rank).write(space), deadline_in_field(rank)};
  }

  // Returns whether giving this cell these fields would leave a kind of field with no use for its top two bits. The
  // search is long only if few cells use those bits, and then it is also rare.
  bool lets_fields_narrow(size_t rank, uint64_t number, uint64_t deadline) const {
    const auto was_last_wide = [&](size_t offset, unsigned bits, uint64_t field) {
      const unsigned low_bits = bits - 2;
      const auto is_wide = [&](size_t other) {
        return grammar::BitReader(fields_, other * layout_.stride() + offset).get(bits) >> low_bits != 0;
      };
      if (bits <= 2 || field >> low_bits != 0 || !is_wide(rank)) return false;
      for (size_t other = rank + 1; other < count_; ++other) {
        if (is_wide(other)) return false;
      }
      for (size_t other = 0; other < rank; ++other) {
        if (is_wide(other)) return false;
      }
      return true;
    };
    return was_last_wide(0, layout_.numbers.bits, number) ||
           was_last_wide(layout_.numbers.bits, layout_.deadlines.bits, deadline);
  }

  // Calls `visit(rank, stored_whole(rank))` for each rank.
  template <class Visitor>
  void for_each_stored(Visitor visit) const {
    const char* next_cell = whole_cells();
    size_t index = 0;
    for (size_t rank = 0; rank < count_; ++rank) {
      std::optional<Bytes> whole;
      if (!layout_.is_packed || (index < odd_count_ && odd_rank(index) == rank)) {
        whole = Bytes(next_cell, static_cast<uint8_t>(sizes_[index++]));
        next_cell = whole->end();
      }
      visit(rank, whole);
    }
  }

  // Replaces the `removed` cells at `rank`, of which there are none or one, with `added`, which may be null.
  void splice(size_t rank, size_t removed, const TimedCell* added, const char* origin, CellPatch& patch) const;
  void splice_and_repack(size_t rank, size_t removed, const TimedCell& added, const char* origin,
                         CellPatch& patch) const;

  Bytes bytes_;
  size_t count_;
  int64_t start_ms_;
  CellLayout layout_;
  uint8_t patience_;
  size_t odd_count_;
  // These point into `bytes_`. The odd ranks end where the fields start.
  const char* layout_end_;
  const char* fields_;
  const char* sizes_;
};

}  // namespace sardine
