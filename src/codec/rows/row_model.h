#pragma once

#include <optional>

#include "codec/rows/column.h"

namespace sardine {

// Represents one field of a sampled row. Each item in a RowModel's sample is a row, made of such fields end to end.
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

  explicit RowModel(std::vector<Column> columns);

  size_t size() const { return columns_.size(); }
  const Column& operator[](size_t index) const { return columns_[index]; }

  // Returns the index of the column with this name, if there is one. The index `guess` is tried first.
  std::optional<size_t> find(Bytes name, size_t guess) const;

  size_t memory_bytes() const override;
  size_t coded_size(Bytes row) const override;

 private:
  std::vector<Column> columns_;
  // This holds the columns' indexes, sorted by the columns' names.
  std::vector<uint8_t> by_name_;
};

// Trains a model on sampled rows, or returns null if no field is worth a column. Each row represents `scale` similar
// rows of the whole data.
std::unique_ptr<RowModel> train_rows(std::span<const Bytes> rows, double scale, UseTokens use_tokens);

}  // namespace sardine
