#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine::ingest {

// Holds the value of one column in one row of a source.
struct ColumnValue {
  Bytes column;
  std::optional<Bytes> text;  // This has no value for NULL.
};

// Reads a table a row at a time. A fault in the table throws std::runtime_error, whose message names the place.
class Source {
 public:
  virtual ~Source() = default;

  // Reads the next row, or returns false if there is none. The views in `row` are good until the next call.
  virtual bool next(std::vector<ColumnValue>& row) = 0;
  // Returns where the row that was just read is, such as "devices.csv, line 12".
  virtual std::string place() const = 0;
  // Returns how much has been read, from 0 to 1, if that is known.
  virtual std::optional<double> progress() const { return std::nullopt; }
  // Returns whether every row has the same columns.
  virtual bool has_fixed_columns() const { return true; }
};

// Says how a file of separated cells protects its separators and line breaks.
enum class Dialect : uint8_t {
  kUnstated,  // As kQuoted, but a row that another dialect would read differently is refused.
  kQuoted,    // With double quotes.
  kPlain,     // Not at all.
  kEscaped,   // With backslashes, as PostgreSQL's COPY and MySQL's INTO OUTFILE do.
};

// Says what becomes of a row that looks like totals.
enum class Totals : uint8_t { kRefuse, kSkip, kKeep };

// Says which table to read.
struct SourceOptions {
  // The location is a file's path, "-" for standard input, or a database's URL.
  std::string location;
  std::string format;    // "csv", "json" or "jsonl". If this is empty, the file's ending decides.
  std::string encoding;  // If this is empty, it is UTF-8.
  // In a CSV file, this is the table's number, or "all" to take the whole file for one table.
  std::string table;
  std::string query;
  // A CSV file's header is the first line that has all these columns. Lines above it are skipped.
  std::vector<std::string> key_columns;
  // These are for a CSV file too. A cell is NULL if it is one of `nulls`, and is not in quotes.
  Dialect dialect = Dialect::kUnstated;
  Totals totals = Totals::kRefuse;
  std::vector<std::string> nulls;
};

// Opens the kind of source that the options name. Throws std::runtime_error if they are invalid or it cannot be opened.
std::unique_ptr<Source> open_source(const SourceOptions& options);

// Each of these opens one kind of source, and is defined in the file named after that kind.
std::unique_ptr<Source> open_csv(const SourceOptions& options);
std::unique_ptr<Source> open_json(const SourceOptions& options);
std::unique_ptr<Source> open_postgresql(const SourceOptions& options);
std::unique_ptr<Source> open_mysql(const SourceOptions& options);

// Returns the user's query if there is one. Otherwise returns a query for the whole table, with each part of the
// table's name between `quote` characters.
std::string query_for(const SourceOptions& options, char quote);

// Returns whether two column names are equal, without regard to case or to spaces around them.
bool is_same_column(Bytes one, Bytes other);
// Returns a view of the text without the white space at its ends.
Bytes trimmed(Bytes text);

}  // namespace sardine::ingest
