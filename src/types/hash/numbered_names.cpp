#include "types/hash/numbered_names.h"

#include <algorithm>
#include <numeric>

#include "base/ascii.h"

namespace sardine {
namespace {

constexpr uint8_t kHasPrefix = 1;
constexpr uint8_t kHasFormat = 2;
constexpr uint8_t kHasGrid = 4;
constexpr uint8_t kHasOrder = 8;
constexpr uint8_t kHasStrays = 16;

constexpr size_t kMaxStrays = 8;
constexpr size_t kMaxNameBytes = 128;

size_t order_bits(size_t count) { return static_cast<size_t>(std::bit_width(count - 1)); }

bool is_not_digit(char c) { return !is_digit(c); }

// Returns whether the naming leaves few enough strays.
bool suits(const NumberedNames::Naming& naming, std::span<const Bytes> names) {
  size_t strays_left = std::min(kMaxStrays, names.size() / 4);
  for (const Bytes name : names) {
    if (naming.number_of(name)) continue;
    if (strays_left == 0 || name.size() > kMaxNameBytes) return false;
    --strays_left;
  }
  return true;
}

}  // namespace

// The number may be all that follows the first digit, as a date is, or else only the last digits.
std::optional<NumberedNames::Naming> NumberedNames::Naming::of(std::span<const Bytes> names) {
  for (const Bytes probe : {names.front(), names[names.size() / 2], names.back()}) {
    if (probe.empty() || probe.size() > kMaxNameBytes || !is_digit(probe.back())) continue;
    for (const size_t start : {leading<is_not_digit>(probe).size(), probe.find_last_not_of("0123456789") + 1}) {
      const std::optional<NumberFormat> format = NumberFormat::of(probe.substr(start));
      if (!format) continue;
      if (const Naming naming = {probe.substr(0, start), *format}; suits(naming, names)) return naming;
    }
  }
  return std::nullopt;
}

std::optional<uint64_t> NumberedNames::Naming::number_of(Bytes name) const {
  if (!name.starts_with(prefix)) return std::nullopt;
  const std::optional<uint64_t> number = format.parse(name.substr(prefix.size()));
  if (!number || *number > INT64_MAX) return std::nullopt;
  return *number;
}

NumberedNames::NumberedNames(ByteReader& reader) {
  const uint8_t flags = reader.byte();
  if ((flags & kHasPrefix) != 0) naming_.prefix = reader.sized();
  if ((flags & kHasFormat) != 0) naming_.format = reader.fixed<NumberFormat>();
  if ((flags & kHasGrid) != 0) grid_ = {reader.varint(), reader.varint()};
  leaf_ = IntegerLeaf(reader.sized());
  if ((flags & kHasOrder) != 0) order_ = reader.take((leaf_.size() * order_bits(leaf_.size()) + 7) / 8);
  if ((flags & kHasStrays) != 0) {
    stray_count_ = reader.byte();
    strays_ = reader.remaining();
    for (size_t i = 0; i < stray_count_; ++i) {
      reader.varint();
      reader.sized();
    }
  }
}

void NumberedNames::write(const Naming& naming, Grid grid, Bytes leaf, const Order& order, const Strays& strays,
                          Buffer& out) {
  const bool has_format = naming.format != NumberFormat();
  const bool has_order = !std::ranges::is_sorted(order);
  out.append_byte((naming.prefix.empty() ? 0 : kHasPrefix) | (has_format ? kHasFormat : 0) |
                  (grid.step > 1 ? kHasGrid : 0) | (has_order ? kHasOrder : 0) | (strays.empty() ? 0 : kHasStrays));
  if (!naming.prefix.empty()) out.append_sized(naming.prefix);
  if (has_format) out.append_fixed(naming.format);
  if (grid.step > 1) {
    out.append_varint(grid.step);
    out.append_varint(grid.remainder);
  }
  out.append_sized(leaf);
  if (has_order) {
    const size_t width = order_bits(order.size());
    BitWriter bits(out, order.size() * width);
    for (const uint16_t index : order) bits.write(index, width);
  }
  if (!strays.empty()) out.append_byte(static_cast<uint8_t>(strays.size()));
  for (const Stray& stray : strays) {
    out.append_varint(stray.position);
    out.append_sized(stray.name);
  }
}

NumberedNames::Grid NumberedNames::pack_leaf(std::span<int64_t> numbers, Buffer& out) {
  int64_t step = 0;
  for (size_t i = 1; i < numbers.size() && step != 1; ++i) {
    if (const int64_t gap = numbers[i] - numbers[i - 1]; step == 0 || gap % step != 0) step = std::gcd(step, gap);
  }
  Grid grid;
  if (step > 1) {
    grid = {static_cast<uint64_t>(step), static_cast<uint64_t>(numbers[0] % step)};
    for (int64_t& number : numbers) number /= step;
  }
  IntegerLeaf::pack(numbers, out);
  return grid;
}

bool NumberedNames::pack(const Naming& naming, std::span<const Bytes> names, Buffer& out,
                         std::vector<uint16_t>& ranks) {
  std::vector<int64_t> added;
  added.reserve(names.size());
  Strays strays;
  for (size_t position = 0; position < names.size(); ++position) {
    const Bytes name = names[position];
    if (const std::optional<uint64_t> number = naming.number_of(name)) {
      added.push_back(static_cast<int64_t>(*number));
    } else if (std::ranges::find(strays, name, &Stray::name) == strays.end()) {
      strays.push_back({position, name});
    } else {
      return false;
    }
  }

  std::vector<int64_t> sorted = added;
  Order order(added.size());
  if (std::ranges::is_sorted(added)) {
    std::iota(order.begin(), order.end(), 0);
  } else {
    std::ranges::sort(sorted);
    std::ranges::transform(added, order.begin(), [&](int64_t number) {
      return static_cast<uint16_t>(std::ranges::lower_bound(sorted, number) - sorted.begin());
    });
  }
  if (std::ranges::adjacent_find(sorted) != sorted.end()) return false;

  Scratch leaf;
  const Grid grid = pack_leaf(sorted, leaf);
  write(naming, grid, leaf.view(), order, strays, out);
  ranks = std::move(order);
  for (const Stray& stray : strays) {
    ranks.insert(ranks.begin() + static_cast<ptrdiff_t>(stray.position), static_cast<uint16_t>(ranks.size()));
  }
  return true;
}

std::optional<int64_t> NumberedNames::to_leaf(uint64_t number) const {
  if (grid_.step == 1) return static_cast<int64_t>(number);
  if (number % grid_.step != grid_.remainder) return std::nullopt;
  return static_cast<int64_t>(number / grid_.step);
}

Bytes NumberedNames::print(int64_t held, Buffer& scratch) const {
  scratch.clear();
  scratch.append(naming_.prefix);
  scratch.commit(naming_.format.print(from_leaf(held), scratch.room(NumberFormat::kMaxChars)));
  return scratch.view();
}

NumberedNames::Order NumberedNames::order() const {
  Order indexes(order_.empty() ? 0 : leaf_.size());
  const BitView bits(order_);
  const size_t width = order_bits(leaf_.size());
  for (size_t i = 0; i < indexes.size(); ++i) indexes[i] = static_cast<uint16_t>(bits.read(i * width, width));
  return indexes;
}

NumberedNames::Strays NumberedNames::strays() const {
  Strays all;
  for (ByteReader reader(strays_); all.size() < stray_count_;) all.push_back({reader.varint(), reader.sized()});
  return all;
}

[[gnu::flatten]] IntegerLeaf::Place NumberedNames::find(Bytes name) const {
  if (const std::optional<uint64_t> number = naming_.number_of(name)) {
    const std::optional<int64_t> held = to_leaf(*number);
    return held ? leaf_.find(*held) : IntegerLeaf::Place{};
  }
  ByteReader reader(strays_);
  for (size_t i = 0; i < stray_count_; ++i) {
    reader.varint();
    if (reader.sized() == name) return {leaf_.size() + i, true};
  }
  return {};
}

Bytes NumberedNames::at(size_t rank, Buffer& scratch) const {
  return rank < leaf_.size() ? print(leaf_.at(rank), scratch) : strays()[rank - leaf_.size()].name;
}

void NumberedNames::for_each(FunctionRef<void(size_t rank, Bytes name)> visit) const {
  std::vector<int64_t> held;
  leaf_.unpack(held);
  const Order indexes = order();
  const Strays others = strays();
  size_t strays_done = 0;
  Scratch name;
  for (size_t position = 0; position < size(); ++position) {
    if (strays_done < others.size() && others[strays_done].position == position) {
      visit(held.size() + strays_done, others[strays_done].name);
      ++strays_done;
    } else {
      const size_t rank = indexes.empty() ? position - strays_done : indexes[position - strays_done];
      visit(rank, print(held[rank], name));
    }
  }
}

std::optional<size_t> NumberedNames::add(Bytes name, Buffer& out) const {
  Order indexes = order();
  Strays others = strays();
  const std::optional<uint64_t> number = naming_.number_of(name);
  if (!number) {
    if (others.size() == kMaxStrays || name.size() > kMaxNameBytes) return std::nullopt;
    others.push_back({size(), name});
    write(naming_, grid_, leaf_.bytes(), indexes, others, out);
    return size();
  }

  Scratch leaf;
  Grid grid = grid_;
  size_t rank = 0;
  if (const std::optional<int64_t> held = to_leaf(*number)) {
    rank = leaf_.find(*held).index;
    leaf_.insert(rank, *held, leaf);
  } else {
    std::vector<int64_t> numbers;
    leaf_.unpack(numbers);
    for (int64_t& each : numbers) each = static_cast<int64_t>(from_leaf(each));
    const auto place = std::ranges::lower_bound(numbers, static_cast<int64_t>(*number));
    rank = static_cast<size_t>(place - numbers.begin());
    numbers.insert(place, static_cast<int64_t>(*number));
    grid = pack_leaf(numbers, leaf);
  }
  if (indexes.empty() && rank < leaf_.size()) {
    indexes.resize(leaf_.size());
    std::iota(indexes.begin(), indexes.end(), 0);
  }
  if (!indexes.empty()) {
    for (uint16_t& index : indexes) index += index >= rank ? 1 : 0;
    indexes.push_back(static_cast<uint16_t>(rank));
  }
  write(naming_, grid, leaf.view(), indexes, others, out);
  return rank;
}

void NumberedNames::erase(size_t rank, Buffer& out) const {
  Order indexes = order();
  Strays others = strays();
  Scratch leaf;
  size_t position = 0;
  if (rank >= leaf_.size()) {
    leaf.append(leaf_.bytes());
    const auto stray = others.begin() + static_cast<ptrdiff_t>(rank - leaf_.size());
    position = stray->position;
    others.erase(stray);
  } else {
    leaf_.erase(rank, leaf);
    position = indexes.empty() ? rank : static_cast<size_t>(std::ranges::find(indexes, rank) - indexes.begin());
    std::erase(indexes, rank);
    for (uint16_t& index : indexes) index -= index > rank ? 1 : 0;
    for (const Stray& stray : others) position += stray.position <= position ? 1 : 0;
  }
  for (Stray& stray : others) stray.position -= stray.position > position ? 1 : 0;
  write(naming_, grid_, leaf.view(), indexes, others, out);
}

}  // namespace sardine
