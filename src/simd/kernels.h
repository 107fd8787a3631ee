// These loops over long strings and arrays use the widest vectors that the processor has. Highway compiles them for
// each instruction set, and picks one when the first is called.
#pragma once

#include <span>

#include "base/bytes.h"

namespace sardine::simd {

// Returns the position of the first byte at or after `from` that is not `filler`, or npos if there is none.
size_t find_other_than(Bytes bytes, char filler, size_t from = 0);
// Returns how many bytes are not `filler`. Counting stops soon after `limit` is passed, so a result above `limit` is
// only a lower bound.
size_t count_other_than(Bytes bytes, char filler, size_t limit = SIZE_MAX);
Bytes without_trailing_zeros(Bytes bytes);
size_t count_set_bits(Bytes bytes);

// kAndNot keeps the bits of `to` that the other operand lacks.
enum class BitOperator : uint8_t { kAnd, kOr, kXor, kAndNot };
// Replaces each byte at `to` with its combination with the same byte of `operand`.
void combine_bits(BitOperator op, char* to, Bytes operand);

// Raises each register to at least its value in `packed`, which has six bits for each, lowest bits first. The number of
// registers must be a multiple of four.
void raise_to_six_bit_fields(std::span<uint8_t> registers, Bytes packed);
// Writes the low six bits of each register to `packed`, in that same form.
void pack_six_bit_fields(std::span<const uint8_t> registers, char* packed);

enum class Keep : uint8_t { kPresent, kAbsent };
// Copies to `to` those of `values` that are in `others`, or those that are not, and returns the end of the copy. Both
// must be in rising order. `to` may be at or before the start of `values`.
int64_t* filter_sorted(std::span<const int64_t> values, std::span<const int64_t> others, Keep keep, int64_t* to);

}  // namespace sardine::simd
