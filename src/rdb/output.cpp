#include "rdb/output.h"

#include <fmt/core.h>
#include <lzf.h>

#include <algorithm>

#include "base/spill_file.h"

namespace sardine::rdb {
namespace {

// Shorter strings rarely shrink, and longer ones would need a second copy in memory.
constexpr size_t kMinCompressedBytes = 128;
constexpr size_t kMaxCompressedBytes = size_t{1} << 20;

constexpr size_t kMaxLiteral = 32;
constexpr size_t kMaxCopy = 264;
constexpr size_t kMinLongCopy = 9;
constexpr std::array<char, kMinLongCopy> kZeros{};

uint64_t checksum_of(Bytes payload) {
  uint64_t checksum = 0;
  for_each_window(payload, [&](Bytes window) { checksum = extend_checksum(checksum, window); });
  return checksum;
}

// Encodes a stretch of zeros and then some bytes in LZF: one literal zero, copies from a byte back, and literals.
void pack(size_t zeros, Bytes then, FunctionRef<void(Bytes)> write) {
  const auto literals = [&](Bytes bytes) {
    for (size_t at = 0; at < bytes.size(); at += kMaxLiteral) {
      const Bytes part = bytes.substr(at, kMaxLiteral);
      const auto first = static_cast<char>(part.size() - 1);
      write({&first, 1});
      write(part);
    }
  };
  if (zeros > kMinLongCopy) {
    literals({kZeros.data(), 1});
    for (--zeros; zeros >= kMinLongCopy; zeros -= std::min(zeros, kMaxCopy)) {
      const std::array<char, 3> copy = {'\xE0', static_cast<char>(std::min(zeros, kMaxCopy) - kMinLongCopy), 0};
      write({copy.data(), copy.size()});
    }
  }
  literals({kZeros.data(), zeros});
  literals(then);
}

}  // namespace

void Output::header(int version) {
  raw(version == kValkeyVersion ? fmt::format("VALKEY{:03}", version) : fmt::format("REDIS{:04}", version));
}

void Output::length(uint64_t value) {
  if (value < 1U << 6) {
    buffer_.append_byte(static_cast<uint8_t>(value));
  } else if (value < 1U << 14) {
    fixed(__builtin_bswap16(static_cast<uint16_t>(value | 0x4000)));
  } else if (value <= UINT32_MAX) {
    buffer_.append_byte(kLength32);
    fixed(__builtin_bswap32(static_cast<uint32_t>(value)));
  } else {
    buffer_.append_byte(kLength64);
    fixed(__builtin_bswap64(value));
  }
}

void Output::string(Bytes text) {
  if (text.size() >= kMinCompressedBytes && try_compressed(text)) return;
  length(text.size());
  raw(text);
}

bool Output::try_compressed(Bytes text) {
  if (!compresses_ || text.size() > kMaxCompressedBytes) return false;
  const auto room = static_cast<unsigned>(text.size() - text.size() / 16);
  char* packed = compressed_.room(room);
  const size_t size = lzf_compress(text.data(), static_cast<unsigned>(text.size()), packed, room);
  if (size == 0) return false;
  begin_packed(text.size(), size);
  raw({packed, size});
  return true;
}

void Output::auxiliary(Bytes name, Bytes value) {
  opcode(Opcode::kAuxiliary);
  string(name);
  string(value);
}

void Output::raw(Bytes bytes) {
  for (; bytes.size() > kPieceBytes; bytes.remove_prefix(kPieceBytes)) {
    buffer_.append(bytes.substr(0, kPieceBytes));
    drain();
  }
  buffer_.append(bytes);
  drain_if_full();
}

void Output::begin_packed(uint64_t size, uint64_t packed_size) {
  buffer_.append_byte(kCompressed);
  length(packed_size);
  length(size);
}

uint64_t Output::packed_size(size_t zeros, Bytes then) {
  uint64_t size = 0;
  pack(zeros, then, [&](Bytes bytes) { size += bytes.size(); });
  return size;
}

void Output::packed(size_t zeros, Bytes then) {
  pack(zeros, then, [&](Bytes bytes) { raw(bytes); });
}

void Output::end_payload(int version) {
  fixed(static_cast<uint16_t>(version));
  fixed(checksum_of(buffer_.view()));
}

std::optional<Payload> open_payload(Bytes payload, bool may_lack_checksum) {
  if (payload.size() < sizeof(uint16_t) + sizeof(uint64_t)) return std::nullopt;
  const Bytes summed = payload.substr(0, payload.size() - sizeof(uint64_t));
  const Bytes body = summed.substr(0, summed.size() - sizeof(uint16_t));
  const int version = load<uint16_t>(body.end());
  const auto stated = load<uint64_t>(summed.end());
  if (!is_known_version(version) || ((stated != 0 || !may_lack_checksum) && stated != checksum_of(summed)))
    return std::nullopt;
  return Payload{body, version};
}

}  // namespace sardine::rdb
