#pragma once

#include <map>
#include <span>

#include "ingest/source.h"
#include "pack/item.h"

namespace sardine::ingest {

// Turns a source's row into a key and fields, as --key, --columns and --map say. Options that are invalid, and rows
// that do not suit them, throw std::runtime_error.
class RowMapper {
 public:
  // `key` is like "device:{id}", and each of `maps` like "os=ios:1,android:2". If `columns` is empty, all columns are
  // kept.
  RowMapper(Bytes key, std::vector<std::string> columns, const std::vector<std::string>& maps);

  // Returns the columns that the key is made from, in order.
  std::vector<std::string> key_columns() const;
  // Returns the fixed text that comes before the key's first column.
  const std::string& key_prefix() const { return key_parts_[0].literal; }

  // Returns whether a row could have had this key. A column's part of it has a colon only if that column has had one in
  // some row, so that `user:{id}` does not match `user:7:cart`.
  bool could_make(Bytes key) const;

  // Sets `key` and `row` from the columns of one source row. `row` is absent if all the columns that are kept are NULL.
  void map(std::span<const ColumnValue> cells, bool has_fixed_columns, std::string& key, pack::Item& row);

  // Returns true if every row has at most one field, because only one column is kept. This is known once map() has been
  // called.
  bool has_one_column() const { return has_one_column_; }
  // Returns whether every column that --columns or --map names has appeared in some row.
  bool has_seen_all() const { return never_seen_.empty(); }
  // Throws std::runtime_error if rows have been mapped and has_seen_all() is false.
  void check_all_were_seen() const;
  // Returns a remark for the user about how column names are stored, or an empty string.
  const std::string& note() const { return note_; }

 private:
  static constexpr size_t kMissing = SIZE_MAX;

  // Holds a piece of fixed text in the key, and the column that follows it.
  struct KeyPart {
    std::string literal;
    std::string column;  // This is empty in the last part.
    // This is the column's position in a source row.
    size_t cell = kMissing;
    bool has_had_colon = false;
  };
  // Says which column of a row a field comes from, and which replacements --map gives for its values, if any.
  struct Field {
    std::string name;
    // This is the column's position in a source row.
    size_t cell;
    const std::map<std::string, std::string, std::less<>>* values;
  };

  void parse_key(Bytes key);
  void parse_map(Bytes text);
  // Works out, from this row's column names, where the key's columns are and which columns become fields.
  void learn_columns(std::span<const ColumnValue> cells);
  // Returns the column's position in a source row, or kMissing. The exact spelling is preferred. Throws if several
  // columns match equally well.
  size_t find_cell(Bytes column) const;

  std::vector<KeyPart> key_parts_;
  // These are the columns that --columns names. If there are none, all columns are kept.
  std::vector<std::string> wanted_;
  // This holds the replacements that --map gives for each column's values, by the column's name in lower case.
  std::map<std::string, std::map<std::string, std::string, std::less<>>> maps_;
  // These are the columns that --columns or --map names, and that no row has had yet.
  std::vector<std::string> never_seen_;

  // These members describe the columns of the last row, and are worked out again when the columns change.
  std::vector<std::string> columns_;
  std::vector<Field> fields_;
  bool has_one_column_ = false;
  std::string note_;
};

}  // namespace sardine::ingest
