// This file is part of stored format version 1, which is frozen: no byte that it writes may change. It is deliberately
// separate from the server's row code in src/codec, which is free to change.
#pragma once

#include <optional>

#include "pack/format_v1/column.h"

namespace sardine::pack {

// Holds one field of a sampled row. A row in a RowModel's sample is a sequence of these, in which each name and each
// value is preceded by its size.
struct SampledField {
  // The two sizes take this many bytes when the name and the value are short.
  static constexpr size_t kFramingBytes = 2;

  // Consumes the next field. Its views point into the row.
  static SampledField read(ByteReader& row) { return {row.sized(), row.sized()}; }
  void append_to(Buffer& row) const {
    row.append_sized(name);
    row.append_sized(value);
  }

  Bytes name;
  Bytes value;
};

// Lists the fields that recur across the hashes of one kind, in their usual order, each with the Column that codes it.
// There is one model for the kind, not one for each set of fields, so rows that lack some fields or have extra ones add
// nothing to it.
class RowModel {
 public:
  static constexpr size_t kMaxColumns = 100;
  // This many of a header byte's values are left to the model. One is set aside for each column, and a column may use
  // the rest for its own headers.
  static constexpr size_t kHeaders = 230;

  explicit RowModel(std::vector<Column> columns);

  // Appends the stored form: the number of columns, from 1 to 100, and then each column. In a later version of the
  // format, a model must start with a number outside that range.
  void write(Buffer& out) const;
  // Reads what write() has stored. Throws Error for a later version, and for anything else that this version cannot
  // have written.
  static std::unique_ptr<RowModel> read(Bytes stored);

  size_t size() const { return columns_.size(); }
  const Column& operator[](size_t index) const { return columns_[index]; }

  // Returns the index of the column with this name, if there is one. The index `guess` is tried first.
  std::optional<size_t> find(Bytes name, size_t guess) const;

  size_t memory_bytes() const;
  // Returns an estimate of the bytes that a sampled row takes when it is coded with this model.
  size_t coded_size(Bytes row) const;

 private:
  std::vector<Column> columns_;
  std::vector<uint8_t> by_name_;  // The columns' indexes, sorted by name.
};

// Trains a model on sampled rows, each of which stands for `scale` similar rows in the whole data. Returns null if the
// rows have too little in common.
std::unique_ptr<RowModel> train_rows(std::span<const Bytes> rows, double scale);

}  // namespace sardine::pack
