#include "commands/bitmap/bitfield.h"

#include <algorithm>
#include <vector>

namespace sardine {
namespace {

// This type can hold any field, the sum of any two fields, and the nine bytes that a field may span.
using Wide = __int128_t;

// Locates an integer within a string. Bit 0 is the high bit of the first byte.
struct Field {
  size_t offset = 0;
  size_t bits = 1;
  bool is_signed = false;

  size_t first_byte() const { return offset / 8; }
  size_t end_byte() const { return (offset + bits + 7) / 8; }
  Wide mask() const { return (Wide{1} << bits) - 1; }
  Wide max() const { return is_signed ? mask() / 2 : mask(); }
  Wide min() const { return max() - mask(); }
  int64_t wrap(Wide number) const { return static_cast<int64_t>(((number - min()) & mask()) + min()); }
};

// Holds a copy of the bytes that a field lies in.
class FieldBytes {
 public:
  FieldBytes(const String& value, const Field& field) : field_(field), spare_bits_(-(field.offset + field.bits) % 8) {
    Scratch scratch;
    const Bytes present = value.read(field.first_byte(), size(), scratch);
    for (size_t i = 0; i < size(); ++i) number_ = number_ << 8 | (i < present.size() ? byte_at(present, i) : 0);
  }

  int64_t get() const { return field_.wrap(number_ >> spare_bits_); }

  void write_with(int64_t content, String& value) const {
    Wide number = (number_ & ~(field_.mask() << spare_bits_)) | (content & field_.mask()) << spare_bits_;
    std::array<char, sizeof(Wide)> bytes;
    for (size_t i = size(); i > 0; --i) {
      bytes[i - 1] = static_cast<char>(number);
      number >>= 8;
    }
    value.write(field_.first_byte(), Bytes(bytes.data(), size()));
  }

 private:
  size_t size() const { return field_.end_byte() - field_.first_byte(); }

  Field field_;
  size_t spare_bits_;  // The bits that follow the field in its last byte.
  Wide number_ = 0;
};

// Pads the string with zero bytes until it holds the field. Returns whether it had to.
bool make_room(String& value, const Field& field) {
  if (value.size() >= field.end_byte()) return false;
  value.pad_to(field.end_byte());
  return true;
}

size_t to_bit_offset(Call& c, Bytes word, size_t unit_bits = 1) {
  const Wide offset = Wide{parse_integer(word).value_or(-1)} * unit_bits;
  if (offset < 0 || offset > INT64_MAX || offset / 8 >= c.max_string_bytes()) {
    throw CommandError("ERR bit offset is not an integer or out of range");
  }
  return static_cast<size_t>(offset);
}

Field next_field(Call& c) {
  const Bytes type = c.args.next();
  const bool is_signed = type.starts_with('i');
  const int64_t bits = is_signed || type.starts_with('u') ? parse_integer(type.substr(1)).value_or(0) : 0;
  const int64_t max_bits = is_signed ? 64 : 63;
  if (bits < 1 || bits > max_bits) {
    throw CommandError(
        "ERR Invalid bitfield type. Use something like i16 u8. Note that u64 is not supported but i64 is.");
  }
  const auto width = static_cast<size_t>(bits);
  const Bytes place = c.args.next();
  const size_t offset = place.starts_with('#') ? to_bit_offset(c, place.substr(1), width) : to_bit_offset(c, place);
  return {offset, width, is_signed};
}

enum class Action : uint8_t { kGet, kSet, kAdd };
enum class Overflow : uint8_t { kWrap, kSaturate, kFail };

struct Operation {
  Action action;
  Field field;
  int64_t operand = 0;
  Overflow overflow = Overflow::kWrap;

  bool writes() const { return action != Action::kGet; }

  // Returns the field's new value, or nullopt if it overflows under OVERFLOW FAIL.
  std::optional<int64_t> result(int64_t current) const {
    Wide wanted = Wide{current} + operand;
    if (action == Action::kSet) wanted = field.is_signed ? Wide{operand} : Wide{static_cast<uint64_t>(operand)};
    const Wide nearest = std::clamp(wanted, field.min(), field.max());
    if (overflow == Overflow::kFail && nearest != wanted) return std::nullopt;
    return field.wrap(overflow == Overflow::kWrap ? wanted : nearest);
  }
};

Overflow next_overflow(Args& args) {
  if (args.take("wrap")) return Overflow::kWrap;
  if (args.take("sat")) return Overflow::kSaturate;
  if (args.take("fail")) return Overflow::kFail;
  throw CommandError("ERR Invalid OVERFLOW type specified");
}

std::vector<Operation> parse_operations(Call& c) {
  std::vector<Operation> operations;
  Overflow overflow = Overflow::kWrap;
  while (!c.args.empty()) {
    if (c.args.take("get", 2)) {
      operations.push_back({Action::kGet, next_field(c)});
    } else if (c.args.take("set", 3)) {
      operations.push_back({Action::kSet, next_field(c), c.args.next_integer(), overflow});
    } else if (c.args.take("incrby", 3)) {
      operations.push_back({Action::kAdd, next_field(c), c.args.next_integer(), overflow});
    } else if (c.args.take("overflow", 1)) {
      overflow = next_overflow(c.args);
    } else {
      throw_syntax_error();
    }
  }
  return operations;
}

// Replies for one operation, and returns whether it changed the string. A write that fails still makes room.
bool apply(const Operation& operation, String& value, resp::Writer& reply) {
  const FieldBytes bytes(value, operation.field);
  const int64_t current = bytes.get();
  if (!operation.writes()) {
    reply.integer(current);
    return false;
  }
  const std::optional<int64_t> result = operation.result(current);
  if (result) {
    reply.integer(operation.action == Action::kSet ? current : *result);
  } else {
    reply.null();
  }
  if (!result || result == current) return make_room(value, operation.field);
  bytes.write_with(*result, value);
  return true;
}

void run_bitfield(Call& c, bool may_write) {
  const Bytes key = c.args.next();
  const std::vector<Operation> operations = parse_operations(c);
  c.reply.array(operations.size());
  if (std::ranges::none_of(operations, &Operation::writes)) {
    const auto value = c.db.find<String>(key);
    for (const Operation& operation : operations) c.reply.integer(FieldBytes(value, operation.field).get());
    return;
  }
  if (!may_write) throw CommandError("ERR BITFIELD_RO only supports the GET subcommand");
  auto value = c.db.edit<String>(key);
  bool changed = false;
  for (const Operation& operation : operations) changed |= apply(operation, *value, c.reply);
  if (changed) value.changed(event::kSetbit);
}

}  // namespace

void getbit(Call& c) {
  const Bytes key = c.args.next();
  const Field bit{.offset = to_bit_offset(c, c.args.next())};
  c.reply.integer(FieldBytes(c.db.find<String>(key), bit).get());
}

void setbit(Call& c) {
  const Bytes key = c.args.next();
  const Field bit{.offset = to_bit_offset(c, c.args.next())};
  const int64_t content = c.args.next_integer_in(0, 1, "ERR bit is not an integer or out of range");
  auto value = c.db.edit<String>(key);
  if (apply({Action::kSet, bit, content}, *value, c.reply)) value.changed(event::kSetbit);
}

void bitfield(Call& c) { run_bitfield(c, true); }

void bitfield_ro(Call& c) { run_bitfield(c, false); }

}  // namespace sardine
