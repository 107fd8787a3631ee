#include "analyze/redis_model.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/numbers.h"

namespace sardine::analyze {
namespace {

constexpr size_t kObjectBytes = 16;
constexpr size_t kTableBytes = 96;
constexpr size_t kSkipListBytes = 700;
constexpr size_t kSkipNodeBytes = 46;
constexpr size_t kListBytes = 80;
constexpr size_t kListNodeBytes = 8192;
constexpr size_t kStreamBytes = 600;
constexpr size_t kStreamEntryBytes = 11;
constexpr size_t kMaxEmbeddedBytes = 64;

// These are Redis's default limits for its compact encodings.
constexpr size_t kMaxIntsetMembers = 512;
constexpr size_t kMaxListpackFields = 512;
constexpr size_t kMaxListpackMembers = 128;
constexpr size_t kMaxListpackTextBytes = 64;

bool is_at_least(Bytes version, std::pair<int, int> least) {
  const std::vector<std::string> parts = absl::StrSplit(std::string(version), '.');
  std::pair<int, int> number;
  return parts.size() > 1 && absl::SimpleAtoi(parts[0], &number.first) && absl::SimpleAtoi(parts[1], &number.second) &&
         number >= least;
}

// Returns the bytes of a Redis string of this size, with its header and its closing zero.
size_t text_bytes(size_t size) {
  constexpr size_t kTinyHeaderLimit = 32;
  constexpr size_t kSmallHeaderLimit = 256;
  if (size < kTinyHeaderLimit) return size + 2;
  if (size < kSmallHeaderLimit) return size + 4;
  return size + 6;
}

// Returns the bytes that an integer takes in a listpack.
size_t integer_entry_bytes(int64_t number) {
  constexpr int64_t kOneByteLimit = 128;
  constexpr size_t kMaxTwoByteBits = 13;
  constexpr size_t kMaxTrimmedBits = 32;
  if (number >= 0 && number < kOneByteLimit) return 2;
  const auto bits = static_cast<size_t>(std::bit_width(zigzag(number)));
  if (bits <= kMaxTwoByteBits) return 3;
  if (bits <= kMaxTrimmedBits) return 2 + (bits + 7) / 8;
  return 10;
}

Encoding default_encoding(const RedisModel::Shape& shape) {
  if (shape.type == Type::kSet && shape.integers == shape.count && shape.count <= kMaxIntsetMembers) {
    return Encoding::kIntset;
  }
  const size_t max_count = shape.type == Type::kHash ? kMaxListpackFields : kMaxListpackMembers;
  return shape.count <= max_count && shape.longest <= kMaxListpackTextBytes ? Encoding::kListpack : Encoding::kTable;
}

// Returns the average bytes that a hash table spends on each entry.
size_t table_entry_bytes(bool embeds_names, bool is_valkey) {
  if (!embeds_names) return 35;
  return is_valkey ? 12 : 16;
}

}  // namespace

RedisModel::RedisModel(Bytes redis_version, Bytes valkey_version)
    : embeds_names_(is_at_least(redis_version, {8, 2}) || is_at_least(valkey_version, {8, 1})),
      table_entry_bytes_(table_entry_bytes(embeds_names_, !valkey_version.empty())) {}

size_t RedisModel::allocated(size_t bytes) {
  constexpr size_t kMaxEvenlySpacedBytes = 64;
  const size_t step = bytes <= kMaxEvenlySpacedBytes ? 8 : std::bit_ceil(bytes) / 8;
  return (bytes + step - 1) / step * step;
}

size_t RedisModel::listpack_entry_bytes(Bytes text) {
  if (const auto number = parse_integer(text)) return integer_entry_bytes(*number);
  constexpr size_t kOneByteHeaderLimit = 64;
  constexpr size_t kOneByteTrailerLimit = 126;
  if (text.size() < kOneByteHeaderLimit) return text.size() + 2;
  if (text.size() < kOneByteTrailerLimit) return text.size() + 3;
  return text.size() + 4;
}

void RedisModel::add(Shape& shape, const Element& element) const {
  const size_t name = text_bytes(element.name.size());
  const size_t value = text_bytes(element.value.size());
  ++shape.count;
  shape.text_bytes += element.name.size() + element.value.size();
  shape.longest = std::max({shape.longest, element.name.size(), element.value.size()});
  shape.table_bytes += table_entry_bytes_;
  switch (shape.type) {
    case Type::kString: shape.integers += parse_integer(element.value) ? 1 : 0; break;
    case Type::kList: shape.listpack_bytes += listpack_entry_bytes(element.value); break;
    case Type::kHash:
      shape.listpack_bytes += listpack_entry_bytes(element.name) + listpack_entry_bytes(element.value);
      shape.table_bytes += embeds_names_ ? allocated(name + value + 2) : allocated(name) + allocated(value);
      break;
    case Type::kSet:
      shape.listpack_bytes += listpack_entry_bytes(element.name);
      shape.table_bytes += allocated(name);
      if (const auto number = parse_integer(element.name)) {
        ++shape.integers;
        shape.integer_bytes = std::max(shape.integer_bytes, std::bit_ceil(trimmed_size(zigzag(*number))));
      }
      break;
    case Type::kSortedSet:
      shape.listpack_bytes += listpack_entry_bytes(element.name) +
                              listpack_entry_bytes(NumberText(std::bit_cast<double>(element.number)).view());
      shape.table_bytes += embeds_names_ ? allocated(kSkipNodeBytes + name) : kSkipNodeBytes + allocated(name);
      break;
    case Type::kStream:
      // Field names are left out, as most entries repeat the names of their node.
      shape.listpack_bytes += kStreamEntryBytes;
      for (ByteReader fields(element.value); !fields.done();) {
        fields.sized();
        shape.listpack_bytes += listpack_entry_bytes(fields.sized());
      }
  }
}

size_t RedisModel::value_bytes(const Shape& shape, Encoding encoding) const {
  const size_t listpack = kEmptyListpackBytes + shape.listpack_bytes;
  if (shape.type == Type::kStream) return kStreamBytes + listpack + listpack / 10;
  if (shape.type == Type::kList) {
    const size_t full_nodes = listpack / kListNodeBytes;
    return (embeds_names_ && full_nodes == 0 ? 0 : kListBytes) + full_nodes * (kListNodeBytes + kListBytes) +
           allocated(listpack % kListNodeBytes);
  }
  if (encoding == Encoding::kUnknown) encoding = default_encoding(shape);
  if (encoding == Encoding::kIntset) return allocated(8 + shape.count * shape.integer_bytes);
  if (encoding == Encoding::kListpack) return allocated(listpack);
  return kTableBytes + (shape.type == Type::kSortedSet ? kSkipListBytes : 0) + shape.table_bytes;
}

size_t RedisModel::key_bytes(size_t name_bytes, bool has_deadline, const Shape& shape, Encoding encoding) const {
  const size_t name = text_bytes(name_bytes);
  size_t object = kObjectBytes;
  if (embeds_names_) object += 1 + name + (has_deadline ? 8 : 0);
  size_t apart = table_entry_bytes_ * (has_deadline ? 2 : 1);
  if (!embeds_names_) apart += allocated(name);
  if (shape.type != Type::kString) {
    apart += value_bytes(shape, encoding);
  } else if (shape.integers != shape.count) {
    const size_t text = shape.text_bytes + 4;
    if (object + text <= kMaxEmbeddedBytes) {
      object += text;
    } else {
      apart += allocated(text_bytes(shape.text_bytes));
    }
  }
  return allocated(object) + apart;
}

}  // namespace sardine::analyze
