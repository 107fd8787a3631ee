#pragma once

#include "codec/template_book.h"

namespace sardine {

// What is known about values that are likely to be alike: those under one key prefix.
struct Kind {
  TemplateHint hint;
};

// Turns any bytes into a shorter coded form and back, exactly, learning as it goes.
//
// Coded text refers to things learned, which are freed when no longer used. So each result of encoding counts as one
// use, and must be given to release() when it is dropped; a copy must be given to retain().
class Codec {
 public:
  // `eager` learns from next to no evidence, so that tests meet every coding.
  explicit Codec(bool eager = false) : templates_(eager ? 16 : 512) {}

  Kind& kind_of(Bytes key);

  // These append to `out`.
  void encode_key(Bytes text, TemplateHint& hint, Buffer& out);
  void encode_value(Bytes text, Kind& kind, Buffer& out);
  static void encode_integer(int64_t value, Buffer& out);
  static void encode_raw(Bytes text, Buffer& out);

  // The result lies in `coded` or in `scratch`, which is overwritten.
  Bytes decode(Bytes coded, Buffer& scratch) const {
    if (lead::of(coded) == lead::kRaw) return coded.substr(1);
    scratch.clear();
    expand(coded, scratch);
    return scratch.view();
  }

  // The value, if its text is an integer as Redis spells them.
  std::optional<int64_t> decode_integer(Bytes coded) const;

  // If what has been learned since codes it better, puts that in the empty `out`, and moves the use over to it.
  bool recode_key(Bytes coded, Buffer& out);
  bool recode_value(Bytes coded, Kind& kind, Buffer& out);

  void retain(Bytes coded) {
    if (TemplateBook::owns(coded)) templates_.retain(coded);
  }
  void release(Bytes coded) {
    if (TemplateBook::owns(coded)) templates_.release(coded);
  }

  // Rises whenever recoding may pay.
  uint64_t generation() const { return templates_.learned(); }
  // Frees what has gone unused since the last call.
  void forget_unused() { templates_.forget_unused(); }

  const TemplateBook& templates() const { return templates_; }

 private:
  void expand(Bytes coded, Buffer& out) const;
  bool keep_if_shorter(Bytes coded, Buffer& out);

  TemplateBook templates_;
  TemplateHint recoding_hint_;
  std::array<Kind, 256> kinds_{};
};

}  // namespace sardine
