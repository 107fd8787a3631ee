#pragma once

#include "codec/grammar/grammar.h"
#include "codec/grammar/text_index.h"

namespace sardine {

// Codes the values of one field across the rows of a kind. A coded value is a header byte and a payload, whose size the
// header gives, so that a reader can pass over it. Headers are numbered from 0:
//
//   one for each enum value       The field's most frequent values have no payload.
//   one for an unusual size       The payload is a varint size, and that many bytes of the grammar's code.
//   2^bits for each usual size    The header has the first bits of the grammar's code, and the payload has the rest.
class Column {
 public:
  static constexpr size_t kMaxText = 4096;
  static constexpr size_t kMaxCode = 1536;  // This bounds the bytes that an edit of a row has to move.
  static constexpr size_t kMaxUsualSize = 250;

  // Says how the headers that are not enum values are used.
  struct Layout {
    unsigned bits = 0;  // At most 7.
    size_t min_size = 0;
    size_t size_count = 0;
  };

  // `grammar` is null if the column has only enum values.
  Column(Bytes name, std::span<const Bytes> enum_values, std::unique_ptr<Grammar> grammar, Layout layout);

  Bytes name() const { return name_; }
  bool repeats_key() const { return grammar_ && grammar_->repeats_key(); }
  bool repeats_sibling() const { return grammar_ && grammar_->traits().repeats_sibling; }
  size_t header_count() const { return payload_sizes_.size(); }
  bool is_enum(uint8_t header) const { return header < enum_values_.size(); }
  bool compresses() const { return grammar_ && grammar_->compresses(); }

  // Appends the header and the payload, or returns false if the column does not suit the text.
  bool encode(Bytes text, const grammar::Outside& outside, UseTokens use_tokens, Buffer& out) const;

  // Consumes and returns the payload. `reader` must be just after the header.
  Bytes take_payload(uint8_t header, ByteReader& reader) const {
    const uint8_t size = payload_sizes_[header];
    return size == kSizeFollows ? reader.sized() : reader.take(size);
  }

  // Returns the value's text. The view points into the column or into `scratch`, which may be overwritten.
  Bytes decode(uint8_t header, Bytes payload, const grammar::Outside& outside, Buffer& scratch) const {
    if (is_enum(header)) return enum_values_[header];
    scratch.clear();
    expand(header, payload, outside, scratch);
    return scratch.view();
  }
  // Appends a description for users of how the value is coded.
  void outline(uint8_t header, Bytes payload, const grammar::Outside& outside, Buffer& out) const;

  size_t memory_bytes() const;

 private:
  static constexpr uint8_t kSizeFollows = 0xFF;

  // The code starts part of the way into a byte, so that the header's bits are that byte's and the payload is aligned.
  unsigned code_start() const { return 8 - layout_.bits; }
  void expand(uint8_t header, Bytes payload, const grammar::Outside& outside, Buffer& out) const;

  std::string name_;
  ModelVector<uint8_t> payload_sizes_;  // By header.
  grammar::TextIndex enum_values_;
  std::unique_ptr<Grammar> grammar_;
  Layout layout_;
};

}  // namespace sardine
