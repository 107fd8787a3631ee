#pragma once

#include <optional>

#include "codec/rows/column.h"

namespace sardine {

// Represents one field of a sampled row. Each item in a RowModel's sample is an Example whose text is such fields
// end to end.
struct SampledField {
  static constexpr size_t kFramingBytes = 3;

  // Consumes a field that append_to() wrote. Its views point into the row.
  static SampledField read(ByteReader& row) { return {row.sized(), row.sized(), row.varint()}; }
  void append_to(Buffer& row) const {
    row.append_sized(name);
    row.append_sized(value);
    row.append_varint(general_size);
  }

  Bytes name;
  Bytes value;
  // This is the field's size when Codec codes it instead of a column, or 0 if that is not known. Without it, a model
  // would be charged the raw size of every field that it rightly leaves to Codec.
  size_t general_size = 0;
};

// Holds a column for each field that recurs across the hashes of one kind, in the fields' usual order. There is one
// model for the kind, not one for each set of fields, so rows that lack some fields or have others add nothing to it.
class RowModel final : public Model {
 public:
  static constexpr size_t kMaxColumns = 100;
  // Of the values that a header byte in a row can have, this many belong to the model. Each column takes one of them as
  // its name. The rest say how the current column's value is coded.
  static constexpr size_t kHeaders = 230;
  // A header code has symbols for these two as well: a value that its column cannot code, and a field that is absent.
  static constexpr uint8_t kGeneralValue = 253;
  static constexpr uint8_t kAbsent = 254;

  // Holds a column, and how it relates to the rest of a row.
  struct Member {
    Column column;
    // This is the index of the column whose value this one's may repeat. That column has no sibling itself.
    std::optional<uint8_t> sibling;
    bool is_a_sibling = false;
    // A column whose headers are predictable has a code for them, so that they take a few bits and not a byte.
    std::optional<grammar::PrefixCode> header_code;
  };

  explicit RowModel(std::vector<Member> members);

  size_t size() const { return members_.size(); }
  const Column& operator[](size_t index) const { return members_[index].column; }
  const Member& member(size_t index) const { return members_[index]; }
  // Returns the index and the header code of each column that has one, in order.
  using HeaderCode = std::pair<size_t, const grammar::PrefixCode*>;
  std::span<const HeaderCode> header_codes() const { return header_codes_; }

  // Returns the index of the column with this name, if there is one. The index `guess` is tried first.
  std::optional<size_t> find(Bytes name, size_t guess) const;

  size_t memory_bytes() const override;
  size_t coded_size(Bytes row) const override;
  bool repeats_key() const override;
  bool compresses() const override;

 private:
  std::vector<Member> members_;
  std::vector<HeaderCode> header_codes_;
  // This holds the columns' indexes, sorted by the columns' names.
  std::vector<uint8_t> by_name_;
};

}  // namespace sardine
