#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codec/tokens/huffman_tokens.h"

namespace sardine {

enum class UseTokens : uint8_t { kNo, kYes };

// Codes the values of one field across the rows of a kind. A coded value is a header byte and a payload. The header
// says which coding the value has and how long the payload is. An enum value, which is one of the field's frequent
// values, is coded as a header alone.
class Column {
 public:
  static constexpr size_t kMaxText = 1024;

  // Describes one way to turn a value into a payload.
  struct Coding {
    enum Method : uint8_t { kTemplate, kTokens, kRaw };

    Method method;
    std::string skeleton;  // The template, if the method is kTemplate.
    // Each of the `size_count` payload sizes from `min_size` up has a header of its own. Payloads of other sizes share
    // one header, and start with their size as a varint.
    uint8_t min_size = 0;
    uint8_t size_count = 0;
  };

  // Headers are numbered from 0. There is one for each enum value, and then `size_count + 1` for each coding. Codings
  // are tried in order.
  Column(std::string name, std::vector<std::string> enum_values, std::vector<Coding> codings,
         std::unique_ptr<HuffmanTokens> tokens);

  Bytes name() const { return name_; }

  // Appends the header and the payload, or returns false if the column has no coding for this text.
  bool encode(Bytes text, UseTokens use_tokens, Buffer& out) const;

  // Consumes and returns the payload. `reader` must be just after the header.
  Bytes take_payload(uint8_t header, ByteReader& reader) const {
    const uint8_t size = headers_[header].size;
    return size == kSizeFollows ? reader.sized() : reader.take(size);
  }

  // Returns the value's text. The view points into `payload`, the column, or `scratch`, which may be overwritten.
  Bytes decode(uint8_t header, Bytes payload, Buffer& scratch) const;

  size_t memory_bytes() const;

 private:
  static constexpr uint8_t kSizeFollows = 0xFF;

  // Says what a header byte stands for: an index into `codings_`, and the payload's size or kSizeFollows.
  struct Header {
    uint8_t coding;
    uint8_t size;
  };

  // Appends the payload that this coding makes of the text. Returns false if the coding does not suit the text.
  bool pack(const Coding& coding, Bytes text, Buffer& payload) const;

  std::string name_;
  std::vector<std::string> enum_values_;  // Sorted by size, then by text.
  std::vector<Coding> codings_;
  std::unique_ptr<HuffmanTokens> tokens_;
  std::vector<Header> headers_;
};

}  // namespace sardine
