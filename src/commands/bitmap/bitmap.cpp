#include "commands/bitmap/bitfield.h"
#include "commands/bitmap/bitop.h"
#include "commands/common/string_range.h"
#include "commands/families.h"
#include "simd/kernels.h"

namespace sardine {
namespace {

// Visits the stored pieces of the bytes that a range of bits touches.
void for_each_piece(const String& value, StringRange bits, String::PieceVisitor visit) {
  if (bits.count > 0) value.for_each_piece(bits.offset / 8, (bits.end() + 7) / 8 - bits.offset / 8, visit);
}

// Returns a mask of the bits of the byte at `index` that lie in the range. The range must touch that byte.
uint8_t mask_within(StringRange bits, size_t index) {
  const size_t before = bits.offset - std::min(bits.offset, 8 * index);
  const size_t after = 8 * (index + 1) - std::min(bits.end(), 8 * (index + 1));
  return static_cast<uint8_t>(0xFFU >> before & 0xFFU << after);
}

size_t count_ones(const String& value, StringRange bits) {
  size_t count = 0;
  for_each_piece(value, bits, [&](size_t at, Bytes piece) {
    const auto ones_outside = [&](size_t i) {
      return static_cast<size_t>(std::popcount<uint8_t>(byte_at(piece, i) & ~mask_within(bits, at + i)));
    };
    count += simd::count_set_bits(piece) - ones_outside(0) - (piece.size() > 1 ? ones_outside(piece.size() - 1) : 0);
    return true;
  });
  return count;
}

// Returns the position of the first bit in the range that equals `bit`, within one piece that starts at byte `at`.
std::optional<size_t> find_bit_in(Bytes piece, size_t at, StringRange bits, bool bit) {
  const char other = bit ? '\0' : '\xFF';
  for (size_t i = simd::find_other_than(piece, other); i != Bytes::npos;
       i = simd::find_other_than(piece, other, i + 1)) {
    const auto hits = static_cast<uint8_t>((piece[i] ^ other) & mask_within(bits, at + i));
    if (hits != 0) return 8 * (at + i) + static_cast<size_t>(std::countl_zero(hits));
  }
  return std::nullopt;
}

std::optional<size_t> find_bit(const String& value, StringRange bits, bool bit) {
  std::optional<size_t> found;
  size_t searched_to = bits.offset;
  for_each_piece(value, bits, [&](size_t at, Bytes piece) {
    if (!bit && 8 * at > searched_to) return false;
    found = find_bit_in(piece, at, bits, bit);
    searched_to = 8 * (at + piece.size());
    return !found;
  });
  // The parts of a string that are not stored are zeros.
  if (!found && !bit && searched_to < bits.end()) return searched_to;
  return found;
}

// Parses the optional last argument, BYTE or BIT, and returns the number of bits in that unit.
size_t parse_unit_bits(Args& args) {
  const size_t unit_bits = args.take("bit") ? 1 : 8;
  if (unit_bits == 8) args.take("byte");
  args.expect_end();
  return unit_bits;
}

StringRange bits_between(const String& value, int64_t first, int64_t last, size_t unit_bits) {
  const StringRange units = clamp_range(first, last, 8 * value.size() / unit_bits);
  return {units.offset * unit_bits, units.count * unit_bits};
}

StringRange parse_counted_range(Args& args, const String& value) {
  if (args.empty()) return {0, 8 * value.size_bound()};
  if (args.size() != 2 && args.size() != 3) throw_syntax_error();
  const int64_t first = args.next_integer();
  const int64_t last = args.next_integer();
  return is_backwards_from_end(first, last) ? StringRange() : bits_between(value, first, last, parse_unit_bits(args));
}

// Here and in BITPOS, Redis does not look at the range if the key is missing.
void bitcount(Call& c) {
  const auto value = c.db.find<String>(c.args.next());
  c.reply.count(value ? count_ones(value, parse_counted_range(c.args, value)) : 0);
}

void bitpos(Call& c) {
  constexpr int64_t kNotFound = -1;
  const Bytes key = c.args.next();
  const int64_t bit = c.args.next_integer();
  if (bit != 0 && bit != 1) return c.fail("ERR The bit argument must be 1 or 0.");
  const auto value = c.db.find<String>(key);
  if (!value) {
    c.reply.integer(bit == 1 ? kNotFound : 0);
    return;
  }
  if (c.args.size() > 3) return c.fail(kSyntaxError);
  const int64_t first = c.args.empty() ? 0 : c.args.next_integer();
  const bool open_ended = c.args.empty();
  const Bytes last = open_ended ? "-1" : c.args.next();
  const size_t unit_bits = parse_unit_bits(c.args);
  const StringRange bits = bits_between(value, first, to_integer(last), unit_bits);

  std::optional<size_t> found = find_bit(value, bits, bit == 1);
  // With no end given, the string counts as followed by zeros.
  if (!found && bit == 0 && open_ended && bits.count > 0) found = bits.end();
  c.reply.integer(found ? static_cast<int64_t>(*found) : kNotFound);
}

// A request that BITFIELD would refuse counts as a write.
uint16_t bitfield_key_flags(Words request) {
  for (Args args(request.subspan(2)); !args.empty(); args.next()) {
    if (args.take("get", 2)) {
      args.next();
    } else if (!args.take("overflow", 1)) {
      return kReadsAndUpdates;
    }
  }
  return kReads;
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "getbit", .run = getbit, .arity = 3, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key offset", "Returns one bit of a string."}},
    {.name = "setbit", .run = setbit, .arity = 4, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kReadsAndUpdates)},
     .doc = {"key offset value", "Sets or clears one bit of a string, and returns what it was."}},
    {.name = "bitcount", .run = bitcount, .arity = -2, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key [start end [BYTE | BIT]]", "Counts the bits that are set."}},
    {.name = "bitpos", .run = bitpos, .arity = -3, .flags = kReadOnly,
     .keys = {key_at(1, kReads)},
     .doc = {"key bit [start [end [BYTE | BIT]]]", "Finds the first bit that is set, or the first that is clear."}},
    {.name = "bitop", .run = bitop, .arity = -4, .flags = kWrite | kDenyOom,
     .keys = {key_at(2, kOverwrites), keys_from(3, kReads)},
     .doc = {"(AND | OR | XOR | NOT | DIFF | DIFF1 | ANDOR | ONE) destination key...",
             "Combines strings bit by bit, and stores the result."}},
    {.name = "bitfield", .run = bitfield, .arity = -2, .flags = kWrite | kDenyOom,
     .keys = {variable_key_at(1, bitfield_key_flags)},
     .doc = {"key [GET type offset | SET type offset value | INCRBY type offset increment | "
             "OVERFLOW (WRAP | SAT | FAIL)]...", "Reads and writes integers of any width within a string."}},
    {.name = "bitfield_ro", .run = bitfield_ro, .arity = -2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key [GET type offset]...", "Reads integers of any width within a string."}},
};
// clang-format on

}  // namespace

CommandFamily bitmap_commands() { return {"bitmap", kCommands}; }

}  // namespace sardine
