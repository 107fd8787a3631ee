#pragma once

#include <vector>

#include "ingest/source.h"
#include "ingest/text_file.h"

namespace sardine::ingest {

// Splits a row into cells, a line at a time.
class RowParser {
 public:
  enum class Status : uint8_t { kWhole, kGoesOn, kTextAfterQuote };
  // Says how a cell was written. kNull is \N in the escaped dialect.
  enum class Form : uint8_t { kBare, kQuoted, kNull };

  RowParser(char separator, Dialect dialect) : separator_(separator), dialect_(dialect) {}

  char separator() const { return separator_; }

  Status start(const TextFile::Line& line);
  // Adds the next line to a row whose status is kGoesOn.
  Status carry_on(const TextFile::Line& line) { return add(line, true); }

  size_t size() const { return cells_.size(); }
  size_t text_bytes() const { return text_.size(); }
  Bytes operator[](size_t cell) const {
    const size_t start = cell == 0 ? 0 : cells_[cell - 1].end;
    return text_.view().substr(start, cells_[cell].end - start);
  }
  Form form(size_t cell) const { return cells_[cell].form; }
  // Returns the cells' texts, one after another.
  Bytes all_text() const { return text_.view(); }

 private:
  struct CellEnd {
    size_t end;
    Form form;
  };

  Status add(const TextFile::Line& line, bool is_in_cell);
  Status add_escaped(const TextFile::Line& line, bool is_in_cell);
  // Moves quoted text from `rest` to the row, and returns whether the closing quote is on this line.
  bool take_quoted(Bytes& rest);

  char separator_;
  Dialect dialect_;
  Buffer text_;
  std::vector<CellEnd> cells_;
};

// Returns whether a text has backslashes, and each is part of an escape that PostgreSQL or MySQL writes.
bool looks_escaped(Bytes text);

}  // namespace sardine::ingest
