#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/buffer.h"

struct inflate_state;
struct ZSTD_DCtx_s;

namespace sardine::analyze {

// Undoes a client's compression of a value. A framework may have put a short header before the compressed bytes.
class Expander {
 public:
  struct Result {
    Bytes format;  // "zlib", "gzip", "zstd" or "Snappy".
    Bytes text;    // The value with the compressed part expanded. It is good until the next call.
  };

  Expander();
  ~Expander();

  // Returns nothing unless a part of the value expands without error, to at most a few megabytes.
  std::optional<Result> expand(Bytes value);

 private:
  // Each of these appends the expansion of what starts at `packed` to `text_`, and returns how many bytes that took, or
  // 0 if it fails.
  size_t inflate(Bytes packed, uint32_t wrapper);
  size_t expand_zstd(Bytes packed);
  size_t expand_snappy(Bytes packed);
  size_t expand_framed_snappy(Bytes packed);
  size_t expand_java_snappy(Bytes packed);

  std::unique_ptr<inflate_state> inflater_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> zstd_;
  Buffer text_;
};

}  // namespace sardine::analyze
