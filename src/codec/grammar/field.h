#pragma once

#include <memory>

#include "codec/grammar/coding.h"

namespace sardine::grammar {

// Codes the text that stands at one node of a grammar. It tries its codings in order, and any text fits in the end.
class Field {
 public:
  // Holds a coding, and how often each of its symbols is expected. Fields may share a coding.
  struct WeightedCoding {
    std::shared_ptr<const Coding> coding;
    std::vector<uint32_t> weights;
  };
  // Describes a field to be built.
  struct Plan {
    std::vector<WeightedCoding> codings;
    uint32_t empty_weight = 0;
    uint32_t raw_weight = 0;  // This is for text that no coding suits.
    // Later fields repeat this one under this number. A field that may hold a Length must not be a source.
    uint8_t source = Sources::kNone;
  };

  explicit Field(Plan plan);

  uint8_t source() const { return source_; }

  // Writes the padded text, and returns the coding that took it, or null if the text is empty.
  const Coding* encode(Bytes text, Encoder& encoder) const {
    if (text.empty()) {
      encoder.code.choose(code_, kEmpty);
      return nullptr;
    }
    encoder.symbols = &code_;
    for (const Member* member = codings_.data();; ++member) {
      encoder.first_symbol = member->first_symbol;
      if (member->coding->encode(text, encoder)) return member->coding.get();
    }
  }

  // These two decode a field. The first is for a code that has no surprises.
  Cursor decode_expected(Cursor at, Decoder& decoder) const {
    if (!code_.is_certain()) {
      const size_t symbol = code_.table().read(at.bits);
      return decode(symbol, at, decoder);
    }
    return likeliest_coding_ == nullptr ? at : likeliest_coding_->decode(likeliest_symbol_, at, decoder);
  }
  Cursor decode_any(Cursor at, Decoder& decoder) const {
    const size_t symbol = decoder.choices.choose(code_, at.bits);
    return decode(symbol, at, decoder);
  }

  size_t memory_bytes() const;

 private:
  static constexpr size_t kEmpty = 0;

  struct Member {
    std::shared_ptr<const Coding> coding;
    uint32_t first_symbol;
  };

  Cursor decode(size_t symbol, Cursor at, Decoder& decoder) const {
    if (symbol == kEmpty) return at;
    const Member& member = codings_[coding_of_symbol_[symbol]];
    return member.coding->decode(symbol - member.first_symbol, at, decoder);
  }

  // These say what the likeliest symbol stands for. The coding is null if that is empty text.
  const Coding* likeliest_coding_ = nullptr;
  uint32_t likeliest_symbol_ = 0;
  uint8_t source_;
  PrefixCode code_;
  ModelVector<Member> codings_;
  ModelVector<uint8_t> coding_of_symbol_;
};

}  // namespace sardine::grammar
