#include "types/stream/node_gauge.h"

#include <functional>
#include <utility>

namespace sardine::stream {
namespace {

// This covers the listpack's header and end marker, and the two counts and the terminator around the first entry's
// names.
constexpr size_t kNodeFramingBytes = 13;
constexpr size_t kFlagsBytes = 2;
// A snapshot decodes one node at a time, so this limit applies even if the settings allow more.
constexpr size_t kMaxTextBytes = size_t{1} << 20;

// Returns the bytes that an integer takes in a listpack.
size_t integer_bytes(int64_t value) {
  constexpr int64_t kMaxTinyInteger = 127;
  constexpr size_t kMaxShortBits = 13;
  constexpr size_t kMaxMediumBits = 32;
  if (value >= 0 && value <= kMaxTinyInteger) return 2;
  const auto bits = static_cast<size_t>(std::bit_width(zigzag(value)));
  if (bits <= kMaxShortBits) return 3;
  return bits <= kMaxMediumBits ? 2 + (bits + 7) / 8 : 10;
}

size_t count_bytes(uint64_t count) { return integer_bytes(static_cast<int64_t>(count)); }

// Returns the size of the header that a listpack puts before a string of this size.
size_t text_header_bytes(size_t size) {
  constexpr size_t kMaxShortText = 63;
  constexpr size_t kMaxMediumText = 4095;
  if (size <= kMaxShortText) return 1;
  return size <= kMaxMediumText ? 2 : 5;
}

size_t text_bytes(Bytes text) {
  if (const auto number = parse_integer(text)) return integer_bytes(*number);
  const size_t size = text.size() + text_header_bytes(text.size());
  return size + varint_size(size);
}

// Returns the listpack size of the entry's names if `first` is 0, or of its values if `first` is 1.
size_t every_other_bytes(NodeGauge::Entry entry, size_t first) {
  size_t bytes = 0;
  for (size_t at = first; at < entry.size(); at += 2) bytes += text_bytes(entry[at]);
  return bytes;
}

size_t names_bytes(NodeGauge::Entry entry) { return count_bytes(entry.size() / 2) + every_other_bytes(entry, 0); }

uint16_t hash_names(NodeGauge::Entry entry) {
  size_t hash = 0;
  for (size_t at = 0; at < entry.size(); at += 2) hash = 31 * hash + std::hash<Bytes>()(entry[at]);
  return static_cast<uint16_t>(hash);
}

}  // namespace

NodeGauge::NodeGauge(Entry first) : bytes_(kNodeFramingBytes + names_bytes(first)), names_hash_(hash_names(first)) {}

bool NodeGauge::has_room_for(Entry entry, const PackingSettings& settings) const {
  uint64_t bytes = bytes_;
  for (const Bytes text : entry) bytes += text.size();
  const auto is_below = [](uint64_t amount, int64_t limit) { return limit == 0 || std::cmp_less(amount, limit); };
  return entries_ > 0 && bytes < kMaxTextBytes && is_below(entries_, settings.stream_node_max_entries) &&
         is_below(bytes, settings.stream_node_max_bytes);
}

void NodeGauge::add(Entry entry, StreamId id, StreamId first_id) {
  const bool has_own_names = hash_names(entry) != names_hash_;
  const size_t elements = has_own_names ? entry.size() + 4 : entry.size() / 2 + 3;
  bytes_ += kFlagsBytes + count_bytes(id.ms - first_id.ms) + count_bytes(id.seq - first_id.seq) +
            (has_own_names ? names_bytes(entry) : 0) + every_other_bytes(entry, 1) + count_bytes(elements);
  ++entries_;
}

NodeGauge NodeGauge::read(ByteReader& reader) {
  NodeGauge gauge;
  gauge.bytes_ = reader.varint();
  gauge.entries_ = static_cast<uint32_t>(reader.varint());
  gauge.names_hash_ = reader.fixed<uint16_t>();
  return gauge;
}

void NodeGauge::append_to(Buffer& out) const {
  out.append_varint(bytes_);
  out.append_varint(entries_);
  out.append_fixed(names_hash_);
}

}  // namespace sardine::stream
