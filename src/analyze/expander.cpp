#include "analyze/expander.h"

#include <isa-l/igzip_lib.h>
#include <snappy.h>
#include <zstd.h>

namespace sardine::analyze {
namespace {

constexpr size_t kMaxTextBytes = size_t{8} << 20;
constexpr size_t kMinPackedBytes = 16;
constexpr size_t kMaxHeaderBytes = 96;
// Bare Snappy has no mark and no checksum, so it is looked for only near the start, and must have saved something.
constexpr size_t kMaxHeaderBeforeBareSnappy = 4;
constexpr Bytes kGzipMark = "\x1f\x8b\x08";
constexpr Bytes kZstdMark = "\x28\xb5\x2f\xfd";
constexpr Bytes kFramedSnappyMark("\xff\x06\0\0sNaPpY", 10);
constexpr Bytes kJavaSnappyMark("\x82SNAPPY\0", 8);

// A zlib header names the method "deflate" and no dictionary, and is a multiple of 31.
bool starts_with_zlib(Bytes bytes) {
  const unsigned header = unsigned{byte_at(bytes, 0)} << 8 | byte_at(bytes, 1);
  return (header & 0x8F20) == 0x0800 && header % 31 == 0;
}

}  // namespace

Expander::Expander() : inflater_(std::make_unique<inflate_state>()), zstd_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}
Expander::~Expander() = default;

std::optional<Expander::Result> Expander::expand(Bytes value) {
  for (size_t at = 0; at < kMaxHeaderBytes && at + kMinPackedBytes <= value.size(); ++at) {
    const Bytes rest = value.substr(at);
    const auto attempt = [&](Bytes format, auto expand_rest) -> std::optional<Result> {
      text_.clear();
      text_.append(value.substr(0, at));
      const size_t used = expand_rest();
      if (used == 0) return std::nullopt;
      text_.append(rest.substr(used));
      return Result{format, text_.view()};
    };
    std::optional<Result> result;
    if (rest.starts_with(kGzipMark)) {
      result = attempt("gzip", [&] { return inflate(rest, ISAL_GZIP); });
    } else if (rest.starts_with(kZstdMark)) {
      result = attempt("zstd", [&] { return expand_zstd(rest); });
    } else if (rest.starts_with(kFramedSnappyMark)) {
      result = attempt("Snappy", [&] { return expand_framed_snappy(rest); });
    } else if (rest.starts_with(kJavaSnappyMark)) {
      result = attempt("Snappy", [&] { return expand_java_snappy(rest); });
    } else if (starts_with_zlib(rest)) {
      result = attempt("zlib", [&] { return inflate(rest, ISAL_ZLIB); });
    }
    if (!result && at <= kMaxHeaderBeforeBareSnappy) {
      result =
          attempt("Snappy", [&] { return expand_snappy(rest) > 0 && text_.size() > value.size() ? rest.size() : 0; });
    }
    if (result) return result;
  }
  return std::nullopt;
}

size_t Expander::inflate(Bytes packed, uint32_t wrapper) {
  inflate_state& state = *inflater_;
  isal_inflate_init(&state);
  state.crc_flag = wrapper;
  // The library only reads its input, though its pointer is not const.
  state.next_in = reinterpret_cast<uint8_t*>(const_cast<char*>(packed.data()));
  state.avail_in = static_cast<uint32_t>(packed.size());
  state.next_out = reinterpret_cast<uint8_t*>(text_.room(kMaxTextBytes));
  state.avail_out = kMaxTextBytes;
  if (isal_inflate_stateless(&state) != ISAL_DECOMP_OK) return 0;
  text_.extend(state.total_out);
  return packed.size() - state.avail_in;
}

size_t Expander::expand_zstd(Bytes packed) {
  const size_t used = ZSTD_findFrameCompressedSize(packed.data(), packed.size());
  if (ZSTD_isError(used) != 0) return 0;
  const size_t size = ZSTD_decompressDCtx(zstd_.get(), text_.room(kMaxTextBytes), kMaxTextBytes, packed.data(), used);
  if (ZSTD_isError(size) != 0) return 0;
  text_.extend(size);
  return used;
}

size_t Expander::expand_snappy(Bytes packed) {
  size_t size = 0;
  const bool is_whole = snappy::GetUncompressedLength(packed.data(), packed.size(), &size) &&
                        text_.size() + size <= kMaxTextBytes &&
                        snappy::RawUncompress(packed.data(), packed.size(), text_.extend(size));
  return is_whole ? packed.size() : 0;
}

// Each chunk has a type, a size in three bytes, and if it holds data, a checksum in four.
size_t Expander::expand_framed_snappy(Bytes packed) {
  enum ChunkType : uint8_t { kCompressed, kPlain };
  constexpr size_t kWordBytes = 4;
  for (Bytes rest = packed; !rest.empty();) {
    if (rest.size() < kWordBytes) return 0;
    const size_t size = load<uint32_t>(rest.data()) >> 8;
    if (size < kWordBytes || kWordBytes + size > rest.size()) return 0;
    const Bytes data = rest.substr(2 * kWordBytes, size - kWordBytes);
    if (byte_at(rest, 0) == kCompressed && expand_snappy(data) == 0) return 0;
    if (byte_at(rest, 0) == kPlain) text_.append(data);
    rest.remove_prefix(kWordBytes + size);
  }
  return packed.size();
}

// After a header of 16 bytes, each block follows its size, which is four bytes, big-endian.
size_t Expander::expand_java_snappy(Bytes packed) {
  constexpr size_t kHeaderBytes = 16;
  constexpr size_t kSizeBytes = 4;
  for (Bytes rest = packed.substr(kHeaderBytes); !rest.empty();) {
    if (rest.size() < kSizeBytes) return 0;
    const size_t size = __builtin_bswap32(load<uint32_t>(rest.data()));
    if (kSizeBytes + size > rest.size() || expand_snappy(rest.substr(kSizeBytes, size)) == 0) return 0;
    rest.remove_prefix(kSizeBytes + size);
  }
  return packed.size();
}

}  // namespace sardine::analyze
