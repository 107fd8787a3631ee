// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's column code in src/codec, which is free to change.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pack/format_v1/huffman_tokens.h"

namespace sardine::pack {

// Codes the values of one field across the rows of a kind. A coded value is a header byte and a payload. The header
// says both which coding the value has and how long the payload is. A frequent value, called an enum value, is coded as
// a header alone.
class Column {
 public:
  static constexpr size_t kMaxText = 1024;

  // Describes one way of turning a value into a payload.
  struct Coding {
    enum Method : uint8_t { kTemplate, kTokens, kRaw };

    Method method;
    std::string skeleton;  // The template as bytes, if the method is kTemplate.
    // The `size_count` payload sizes from `min_size` up have a header each. All other sizes share one header, which is
    // followed by the size as a varint.
    uint8_t min_size = 0;
    uint8_t size_count = 0;
  };

  // Headers are numbered from 0: one for each enum value, and then `size_count + 1` for each coding. Codings are tried
  // in order. `tokens` must be null unless a coding uses tokens.
  Column(std::string name, std::vector<std::string> enum_values, std::vector<Coding> codings,
         std::unique_ptr<HuffmanTokens> tokens);

  // Appends the stored form: the name, the enum values, the codings, and the tokens if a coding uses them. Each list
  // and each text is preceded by its size.
  void write(Buffer& out) const;
  // Reads what write() has stored. Throws Error if the bytes are damaged or of an unknown version.
  static Column read(CheckedReader& stored);

  Bytes name() const { return name_; }

  // Appends the header and the payload, or returns false if the column has no coding for this text.
  bool encode(Bytes text, Buffer& out) const;

  // Consumes and returns the payload, without checks. `reader` must stand just after the header.
  Bytes take_payload(uint8_t header, ByteReader& reader) const {
    const uint8_t size = headers_[header].size;
    return size == kSizeFollows ? reader.sized() : reader.take(size);
  }

  // Returns the number of valid headers. A header that may be damaged must be checked against this before it is used.
  size_t header_count() const { return headers_.size(); }
  // Returns the payload size that the header implies, or nullopt if the size follows the header as a varint.
  std::optional<size_t> payload_size(uint8_t header) const {
    return headers_[header].size == kSizeFollows ? std::nullopt : std::optional<size_t>(headers_[header].size);
  }
  // Returns whether decode() is safe to call on a payload that may be damaged.
  bool can_decode(uint8_t header, Bytes payload) const;

  // Returns the value's text. The view points into `payload`, the column or `scratch`, which may be overwritten.
  Bytes decode(uint8_t header, Bytes payload, Buffer& scratch) const;

  size_t memory_bytes() const;

 private:
  static constexpr uint8_t kSizeFollows = 0xFF;

  // Says what one header byte means.
  struct Header {
    // This is an index in `codings_`. It is unused for an enum value.
    uint8_t coding;
    // This is the payload's size, or kSizeFollows if a varint after the header gives the size.
    uint8_t size;
  };

  // Appends the text's payload in this coding. Returns false, and appends nothing, if the coding does not suit the
  // text.
  bool pack(const Coding& coding, Bytes text, Buffer& payload) const;

  std::string name_;
  std::vector<std::string> enum_values_;  // Sorted by size, then by text.
  std::vector<Coding> codings_;
  std::unique_ptr<HuffmanTokens> tokens_;
  std::vector<Header> headers_;  // The meaning of each header byte.
};

}  // namespace sardine::pack
