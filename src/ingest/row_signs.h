#pragma once

#include "base/function_ref.h"
#include "ingest/row_parser.h"

namespace sardine::ingest {

// Returns whether the row only draws a line, as one under a header may.
bool is_rule(const RowParser& row);

// Tells which rows of a table do not look like its data, by the rows that came before them.
class RowSigns {
 public:
  // `key_cells` are the places of the key's columns.
  RowSigns(size_t width, std::vector<size_t> key_cells);

  // Learns from a row of data.
  void note(const RowParser& row);

  // Returns whether the row has a word where all earlier ones had a number.
  bool has_word_among_numbers(const RowParser& row) const;
  // Returns whether the row looks like a spreadsheet's totals. `is_last` is called only if that decides it.
  bool looks_like_totals(const RowParser& row, FunctionRef<bool()> is_last) const;

 private:
  bool is_word_among_numbers(const RowParser& row, size_t cell) const;

  enum class Seen : uint8_t { kNothing, kNumbers, kText };

  std::vector<size_t> key_cells_;
  std::vector<Seen> seen_;  // What each column has held so far.
  std::vector<bool> has_had_gaps_;
  bool has_rows_ = false;
};

}  // namespace sardine::ingest
