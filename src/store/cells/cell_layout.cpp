#include "store/cells/cell_layout.h"

#include <algorithm>
#include <array>

namespace sardine {
namespace {

using Numbers = std::span<const int64_t>;

// Returns room for a number from each cell.
int64_t* room_for_numbers(Scratch& space, std::span<const UnpackedCell> cells) {
  return new (space.room(cells.size() * sizeof(int64_t))) int64_t[cells.size()];
}

// An odd cell takes this many bytes for its rank and its size, and a general one takes one for its size.
constexpr size_t kOddCellBytes = 3;
// A misfit counts for more than its bytes, since it is slower to write, and is often the first of many.
constexpr size_t kMisfitBitsPerByte = 12;
constexpr size_t kPackedHeaderBytes = 3;

// Describes the narrowest field that is worth having for the numbers from `low` up.
struct Fit {
  int64_t low = 0;
  uint64_t span = 0;  // How far above `low` the highest number that fits is.
  unsigned shift = 0;
  size_t cost_bits = SIZE_MAX;
};

// Says what a field costs: each of `cells` has one, and each number that is left out takes `misfit_bits`.
struct Costs {
  size_t cells;
  size_t misfit_bits;
};

uint64_t distance_up(int64_t low, int64_t high) { return static_cast<uint64_t>(high) - static_cast<uint64_t>(low); }

Fit fit_from(int64_t low, Numbers numbers, Costs costs, bool may_shift) {
  // The numbers below `low` are counted last.
  constexpr size_t kBelow = 65;
  std::array<uint16_t, kBelow + 1> count_by_width{};
  uint64_t varying_bits = 0;
  for (const int64_t number : numbers) {
    const uint64_t distance = distance_up(low, std::max(number, low));
    varying_bits |= distance;
    ++count_by_width[std::bit_width(distance | 1) - (distance == 0 ? 1 : 0) + (number < low ? kBelow : 0)];
  }
  size_t misfits = count_by_width[kBelow];

  Fit best = {.low = low, .shift = may_shift && varying_bits != 0 ? std::countr_zero(varying_bits) : 0U};
  unsigned best_width = 0;
  for (auto width = static_cast<unsigned>(std::bit_width(varying_bits));; --width) {
    const size_t cost = (width - best.shift) * costs.cells + misfits * costs.misfit_bits;
    // The window may get one more bit, as room to grow.
    if (width - best.shift < grammar::kWindowBits && cost < best.cost_bits) {
      best.cost_bits = cost;
      best_width = width;
    }
    if (width == best.shift) break;
    misfits += count_by_width[width];
  }
  const uint64_t limit = best_width == 64 ? UINT64_MAX : grammar::low_mask(best_width);
  for (const int64_t number : numbers) {
    const uint64_t distance = distance_up(low, std::max(number, low));
    best.span = std::max(best.span, distance <= limit ? distance : 0);
  }
  return best;
}

// Tries a field from the lowest number, and one that leaves out any that are far below the rest.
Fit best_fit(Numbers numbers, Costs costs, bool may_shift) {
  constexpr uint64_t kFarInSpreads = 64;
  std::array<int64_t, 5> probes{};
  for (size_t i = 0; i < probes.size(); ++i) probes[i] = numbers[(2 * i + 1) * numbers.size() / (2 * probes.size())];
  std::ranges::sort(probes);
  const int64_t usual = probes[1];
  const uint64_t spread = distance_up(usual, probes[3]);
  int64_t lowest = usual;
  int64_t lowest_near = usual;
  for (const int64_t number : numbers) {
    lowest = std::min(lowest, number);
    lowest_near = std::min(lowest_near, distance_up(number, usual) / kFarInSpreads <= spread ? number : usual);
  }
  const Fit whole = fit_from(lowest, numbers, costs, may_shift);
  if (lowest_near == lowest) return whole;
  return std::min(whole, fit_from(lowest_near, numbers, costs, may_shift),
                  [](const Fit& left, const Fit& right) { return left.cost_bits < right.cost_bits; });
}

uint8_t width_for(uint64_t highest_field) {
  return static_cast<uint8_t>(std::min<unsigned>(std::bit_width(highest_field), grammar::kWindowBits));
}

int64_t below(int64_t number, uint64_t distance) {
  return static_cast<int64_t>(static_cast<uint64_t>(number) - distance);
}

// Numbers that are far from zero may be rising together, as times do. Without spare room, each step would repack them.
Window window_for_numbers(const Fit& fit) {
  const uint64_t steps = fit.span >> fit.shift;
  if (steps == 0) return {.base = fit.low};
  const auto shift = static_cast<uint8_t>(fit.shift);
  const auto bits = std::min(width_for(steps + steps / 4), static_cast<uint8_t>(64 - shift));
  const uint64_t steps_from_zero = static_cast<uint64_t>(fit.low) >> shift;
  const uint64_t spare = grammar::low_mask(bits) - steps;
  if (fit.low >= 0 && steps_from_zero <= spare) {
    return {below(fit.low, steps_from_zero << shift), width_for(steps_from_zero + steps), shift};
  }
  return {below(fit.low, spare / 4 << shift), bits, shift};
}

Window choose_deadlines(std::span<const UnpackedCell> cells) {
  constexpr size_t kHeaderBits = 8 * 5;
  // Keys that are written together still get deadlines a few milliseconds apart.
  constexpr uint64_t kLeastSpanMs = 4;
  Scratch space;
  int64_t* const gathered = room_for_numbers(space, cells);
  size_t count = 0;
  for (const UnpackedCell& cell : cells) {
    gathered[count] = cell.deadline();
    count += cell.deadline() != kNoDeadline ? 1 : 0;
  }
  const Numbers deadlines(gathered, count);
  if (deadlines.empty()) return {};
  const Costs costs = {cells.size(), kMisfitBitsPerByte * TimedCell::kNearDeadlineBytes};
  const Fit fit = best_fit(deadlines, costs, false);
  if (fit.cost_bits + kHeaderBits + 2 * cells.size() >= deadlines.size() * costs.misfit_bits) return {};
  // New deadlines are mostly later than the rest, so all the spare room is above them.
  const uint64_t span = std::max(fit.span, kLeastSpanMs);
  return {.base = below(fit.low, 1), .bits = width_for(1 + span + span / 2)};
}

uint8_t commonest_lead(std::span<const UnpackedCell> cells) {
  constexpr size_t kProbes = 32;
  std::array<uint8_t, 256> counts{};
  uint8_t leader = 0;
  for (size_t rank = 0; rank < cells.size(); rank += 1 + cells.size() / kProbes) {
    const std::optional<CellNumber> number = cells[rank].number();
    if (!number) continue;
    ++counts[number->lead];
    if (counts[number->lead] > counts[leader]) leader = number->lead;
  }
  return leader;
}

}  // namespace

[[gnu::flatten]] CellLayout CellLayout::choose(std::span<const UnpackedCell> cells) {
  const CellLayout general = {.deadlines = choose_deadlines(cells)};
  const uint8_t lead = commonest_lead(cells);
  Scratch space;
  int64_t* const gathered = room_for_numbers(space, cells);
  size_t count = 0;
  size_t payload_bytes = 0;
  for (const UnpackedCell& cell : cells) {
    if (const std::optional<CellNumber> number = cell.number(); number && number->lead == lead) {
      gathered[count++] = number->number;
      payload_bytes += trimmed_size(zigzag(number->number) / 2);
    }
  }
  const Numbers numbers(gathered, count);
  if (numbers.empty()) return general;

  // Cells with other leads are stored whole either way, so only the difference counts.
  const size_t cell_bytes = 1 + payload_bytes / numbers.size();
  const Fit fit = best_fit(numbers, {cells.size(), kMisfitBitsPerByte * (kOddCellBytes + cell_bytes)}, true);
  const size_t others = cells.size() - numbers.size();
  const size_t packed_bytes = kPackedHeaderBytes + fit.cost_bits / 8 + others * (kOddCellBytes - 1);
  if (packed_bytes > 2 * numbers.size() + payload_bytes) return general;
  return {.is_packed = true, .lead = lead, .numbers = window_for_numbers(fit), .deadlines = general.deadlines};
}

}  // namespace sardine
