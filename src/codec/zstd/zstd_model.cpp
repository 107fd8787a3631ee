#include "codec/zstd/zstd_model.h"

#define ZDICT_STATIC_LINKING_ONLY
#include <zdict.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace sardine {
namespace {

constexpr int kPlainLevel = 1;
constexpr int kDictionaryLevel = 3;
constexpr size_t kSampleBytesPerCounter = 12;
constexpr size_t kDictionaryBytes = size_t{32} * 1024;

template <class T, size_t (*Free)(T*)>
struct Freer {
  void operator()(T* owned) const { Free(owned); }
};

template <class T, size_t (*Free)(T*)>
using Owned = std::unique_ptr<T, Freer<T, Free>>;

template <class T>
T* or_bad_alloc(T* made) {
  if (made == nullptr) throw std::bad_alloc();
  return made;
}

thread_local Owned<ZSTD_CCtx, ZSTD_freeCCtx> compressor;
thread_local Owned<ZSTD_DCtx, ZSTD_freeDCtx> decompressor;

class ZstdModel final : public TextModel {
 public:
  ZstdModel() = default;
  explicit ZstdModel(Bytes dictionary)
      : for_encoding_(or_bad_alloc(ZSTD_createCDict(dictionary.data(), dictionary.size(), kDictionaryLevel))),
        for_decoding_(or_bad_alloc(ZSTD_createDDict(dictionary.data(), dictionary.size()))) {}

  bool encode(Bytes text, Bytes /*key*/, Buffer& out) const override {
    if (!compressor) compressor.reset(or_bad_alloc(ZSTD_createCCtx()));
    // Every read pays for decoding, so a slight saving is not worth having.
    const size_t limit = text.size() - text.size() / 16;
    char* to = out.room(limit);
    const size_t size =
        for_encoding_
            ? ZSTD_compress_usingCDict(compressor.get(), to, limit, text.data(), text.size(), for_encoding_.get())
            : ZSTD_compressCCtx(compressor.get(), to, limit, text.data(), text.size(), kPlainLevel);
    if (ZSTD_isError(size) != 0 || size >= limit) return false;
    out.commit(to + size);
    return true;
  }

  void decode(Bytes coded, Bytes key, Buffer& out) const override {
    if (!decompressor) decompressor.reset(or_bad_alloc(ZSTD_createDCtx()));
    const size_t size = text_size(coded, key);
    const size_t made = ZSTD_decompress_usingDDict(decompressor.get(), out.extend(size), size, coded.data(),
                                                   coded.size(), for_decoding_.get());
    if (made != size) throw std::logic_error("a stored value does not decompress");
  }

  size_t text_size(Bytes coded, Bytes /*key*/) const override {
    return ZSTD_getFrameContentSize(coded.data(), coded.size());
  }
  void outline(Bytes /*text*/, Bytes /*key*/, Buffer& out) const override {
    out.append(for_encoding_ ? "<zstd with a dictionary>" : "<zstd>");
  }
  bool repeats_key() const override { return false; }
  bool compresses() const override { return true; }

  size_t memory_bytes() const override {
    return ZSTD_sizeof_CDict(for_encoding_.get()) + ZSTD_sizeof_DDict(for_decoding_.get());
  }

 private:
  Owned<ZSTD_CDict, ZSTD_freeCDict> for_encoding_;
  Owned<ZSTD_DDict, ZSTD_freeDDict> for_decoding_;
};

}  // namespace

const TextModel& plain_zstd() {
  static const ZstdModel model;
  return model;
}

std::unique_ptr<TextModel> train_zstd_dictionary(std::span<const Example> examples) {
  Buffer joined;
  joined.room(text_bytes(examples));
  std::vector<size_t> sizes;
  for (const Example& example : examples) {
    joined.append(example.text);
    sizes.push_back(example.text.size());
  }
  std::vector<char> dictionary(kDictionaryBytes);
  // The trainer's tables take ten bytes a counter. By default it has a million counters, however small the sample.
  const auto counter_bits = static_cast<unsigned>(std::bit_width(joined.size() / kSampleBytesPerCounter | 0xFFF));
  ZDICT_fastCover_params_t parameters = {
      .d = 8, .f = counter_bits, .steps = 4, .zParams = {.compressionLevel = kDictionaryLevel}};
  const size_t size =
      ZDICT_optimizeTrainFromBuffer_fastCover(dictionary.data(), dictionary.size(), joined.data(), sizes.data(),
                                              static_cast<unsigned>(sizes.size()), &parameters);
  if (ZDICT_isError(size) != 0) return nullptr;
  return std::make_unique<ZstdModel>(Bytes(dictionary.data(), size));
}

// 128 random bytes hold about 101 different values, give or take 4. Text holds under 70.
bool looks_incompressible(Bytes text) {
  constexpr size_t kStretches = 4;
  constexpr size_t kStretchBytes = 32;
  constexpr int kMinDistinct = 84;
  std::array<uint8_t, 256> seen{};
  for (size_t stretch = 0; stretch < kStretches; ++stretch) {
    for (const char c :
         text.substr(text.size() / kStretches * stretch + text.size() / (2 * kStretches), kStretchBytes)) {
      seen[static_cast<uint8_t>(c)] = 1;
    }
  }
  return std::accumulate(seen.begin(), seen.end(), uint8_t{0}) >= kMinDistinct;
}

void release_zstd_contexts() {
  compressor.reset();
  decompressor.reset();
}

}  // namespace sardine
