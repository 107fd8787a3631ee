#pragma once

#include "codec/learning/model_registry.h"

namespace sardine {

// Longer text repeats itself enough for zstd to be worth its microseconds.
inline constexpr size_t kMaxShortText = 1024;
// Up to this size, a grammar that suits the text still beats zstd without a dictionary.
inline constexpr size_t kMaxGrammarText = 4096;

// Returns whether a model has coded long text so well that zstd need not be tried.
inline bool suits_model(size_t coded_size, size_t text_size) {
  return coded_size * (text_size <= kMaxGrammarText ? 2 : 4) <= text_size;
}

void append_raw(Bytes text, Buffer& out);

// Names a model that may be used now, or none.
struct UsableModel {
  bool operator==(const UsableModel&) const = default;

  // Appends the lead and the model's output. Returns false, and appends nothing, if there is no model or if it does not
  // shorten the text.
  bool encode(Example value, Buffer& out) const;

  ModelId id = kNoModel;
  const TextModel* model = nullptr;
};

// Chooses among the ways to code one kind's long text. It changes nothing, so any thread may use it while the models
// live.
struct LongTextCoder {
  bool operator==(const LongTextCoder&) const = default;

  // Appends the text as one of the models or zstd codes it, or raw if none of them is of use. Returns whether the text
  // seems to repeat itself in a way that only zstd can use.
  bool encode(Example value, Buffer& out) const;

  UsableModel for_long_text;
  UsableModel for_short_text;
  bool is_zstd_in_use = false;
};

}  // namespace sardine
