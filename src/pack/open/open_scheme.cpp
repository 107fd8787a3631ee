#include "pack/open/open_scheme.h"

#include <fmt/core.h>
#include <isa-l/crc.h>

#include "base/ascii.h"
#include "base/numbers.h"
#include "sardine/pack.h"

namespace sardine::pack {

Bytes table_of(Bytes bucket) { return bucket.substr(0, bucket.find_last_not_of("0123456789") + 1); }

uint32_t crc32_of(Bytes id) { return crc32_gzip_refl(0, reinterpret_cast<const uint8_t*>(id.data()), id.size()); }

std::optional<OpenScheme> OpenScheme::parse(Bytes layout) {
  const Bytes number = layout.substr(layout.find(':') + 1);
  OpenScheme scheme;
  if (layout.starts_with("segment:1") && number.size() <= 1 + kMaxSegmentDigits &&
      number.find_first_not_of('0', 1) == Bytes::npos) {
    scheme.segment_digits = number.size() - 1;
  } else if (layout.starts_with("crc32:")) {
    scheme.bucket_count = static_cast<uint64_t>(std::max<int64_t>(0, parse_integer(number).value_or(0)));
  }
  if (scheme == OpenScheme()) return std::nullopt;
  return scheme;
}

std::string OpenScheme::name() const {
  return is_segment() ? "segment:1" + std::string(segment_digits, '0') : fmt::format("crc32:{}", bucket_count);
}

OpenScheme::Place OpenScheme::place_of(Bytes key) const {
  if (is_segment()) {
    const size_t digits = std::min(key.size() - table_of(key).size(), segment_digits);
    if (digits == 0) throw Error("in the segment layout a key must end with a number");
    return {std::string(key.substr(0, key.size() - digits)), key.substr(key.size() - digits)};
  }
  const size_t colon = key.rfind(':');
  if (colon == Bytes::npos) throw Error("in the crc32 layout a key must be PREFIX:ID");
  const Bytes id = key.substr(colon + 1);
  return {fmt::format("{}:{}", key.substr(0, colon), crc32_of(id) % bucket_count), id};
}

std::optional<std::string> OpenScheme::key_of(Bytes bucket, Bytes field) const {
  std::string key(is_segment() ? bucket : bucket.substr(0, bucket.rfind(':') + 1));
  key += field;
  if (key.empty() || (is_segment() ? !is_digit(key.back()) : key.find(':') == Bytes::npos)) return std::nullopt;
  return place_of(key).bucket == bucket ? std::optional(key) : std::nullopt;
}

}  // namespace sardine::pack
