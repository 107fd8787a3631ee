#include "types/set/integer_leaf.h"

namespace sardine {
namespace {

void write_header(size_t count, size_t width, int64_t base, Buffer& out) {
  out.append_varint(count);
  out.append_byte(static_cast<uint8_t>(width));
  out.append_varint(zigzag(base));
}

// The best width leaves one to two zero bits in the unary deltas for each integer. An edit keeps the current width
// unless it is far from that.
bool width_still_suits(size_t count, uint64_t last_high) { return last_high >= count / 2 && last_high <= 3 * count; }

}  // namespace

void IntegerLeaf::pack(std::span<const int64_t> sorted, Buffer& out) {
  if (sorted.empty()) return;
  const uint64_t range = static_cast<uint64_t>(sorted.back()) - static_cast<uint64_t>(sorted.front());
  const auto width = static_cast<size_t>(std::bit_width(range / sorted.size() | 1)) - 1;
  int64_t high = sorted.front() >> width;
  write_header(sorted.size(), width, high, out);

  BitWriter bits(out, sorted.size() * (width + 1) + (range >> width) + 1);
  for (const int64_t value : sorted) bits.write(static_cast<uint64_t>(value), width);
  for (const int64_t value : sorted) {
    bits.write_unary(static_cast<size_t>((value >> width) - high));
    high = value >> width;
  }
}

[[gnu::flatten]] IntegerLeaf::Place IntegerLeaf::find(int64_t value) const {
  if (count_ == 0 || value >> width_ < base_) return {0, false};
  const uint64_t high = high_of(value);
  if (high > last_high()) return {count_, false};

  const size_t first_one = high == 0 ? deltas_start() : bits_.select(false, deltas_start(), high - 1) + 1;
  const uint64_t low = low_bits(static_cast<uint64_t>(value), width_);
  size_t first = first_one - deltas_start() - high;
  for (size_t end = first + bits_.count_ones(first_one); first < end;) {
    const size_t middle = (first + end) / 2;
    const uint64_t other = low_at(middle);
    if (other == low) return {middle, true};
    if (other < low) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return {first, false};
}

int64_t IntegerLeaf::value_at(size_t index, size_t one) const {
  const uint64_t high = static_cast<uint64_t>(base_) + (one - deltas_start() - index);
  return static_cast<int64_t>(high << width_ | low_at(index));
}

int64_t IntegerLeaf::at(size_t index) const { return value_at(index, one_at(index)); }

bool IntegerLeaf::for_each(size_t first, FunctionRef<bool(int64_t)> visit) const {
  if (first >= count_) return true;
  for (size_t index = first, position = one_at(first); index < count_; position += kBitsAtOnce) {
    for (uint64_t ones = bits_.window(position); ones != 0; ones &= ones - 1) {
      if (!visit(value_at(index++, position + static_cast<size_t>(std::countr_zero(ones))))) return false;
    }
  }
  return true;
}

[[gnu::flatten]] void IntegerLeaf::unpack(std::vector<int64_t>& out) const {
  out.reserve(out.size() + count_ + 1);
  out.resize(out.size() + count_);
  int64_t* const to = out.data() + out.size() - count_;
  const IntegerLeaf leaf = *this;  // A copy can stay in registers, which the stores cannot change.
  for (size_t index = 0, position = deltas_start(); index < leaf.count_; position += kBitsAtOnce) {
    for (uint64_t ones = leaf.bits_.window(position); ones != 0; ones &= ones - 1, ++index) {
      to[index] = leaf.value_at(index, position + static_cast<size_t>(std::countr_zero(ones)));
    }
  }
}

int64_t* IntegerLeaf::filter(std::span<const int64_t> sorted, simd::Keep keep, int64_t* to) const {
  constexpr size_t kUnpackedPerSearch = 8;
  if (sorted.size() * kUnpackedPerSearch > count_) {
    std::vector<int64_t> held;
    unpack(held);
    return simd::filter_sorted(sorted, held, keep, to);
  }
  for (const int64_t value : sorted) {
    if (find(value).found == (keep == simd::Keep::kPresent)) *to++ = value;
  }
  return to;
}

void IntegerLeaf::insert(size_t index, int64_t value, Buffer& out) const {
  const uint64_t high = high_of(value);
  if (count_ == 0 || value >> width_ < base_ || !width_still_suits(count_ + 1, std::max(high, last_high()))) {
    std::vector<int64_t> values;
    unpack(values);
    values.insert(values.begin() + static_cast<ptrdiff_t>(index), value);
    pack(values, out);
    return;
  }
  const size_t one = deltas_start() + high + index;
  const size_t copied = std::min(one, bits_.end());
  write_header(count_ + 1, width_, base_, out);
  BitWriter bits(out, std::max(one, bits_.end()) + width_ + 1);
  bits.copy(bits_, 0, index * width_);
  bits.write(static_cast<uint64_t>(value), width_);
  bits.copy(bits_, index * width_, copied);
  bits.write_unary(one - copied);
  bits.copy(bits_, copied, bits_.end());
}

void IntegerLeaf::erase(size_t index, Buffer& out) const {
  if (count_ == 1) return;
  const size_t one = one_at(index);
  const bool is_last = index + 1 == count_;
  const size_t kept_end = is_last ? one_at(index - 1) + 1 : one;
  if (!width_still_suits(count_ - 1, is_last ? kept_end - deltas_start() - index : last_high())) {
    std::vector<int64_t> values;
    unpack(values);
    values.erase(values.begin() + static_cast<ptrdiff_t>(index));
    pack(values, out);
    return;
  }
  write_header(count_ - 1, width_, base_, out);
  BitWriter bits(out, bits_.end());
  bits.copy(bits_, 0, index * width_);
  bits.copy(bits_, (index + 1) * width_, kept_end);
  bits.copy(bits_, one + 1, bits_.end());
}

}  // namespace sardine
