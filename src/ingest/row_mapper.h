#pragma once

#include <map>
#include <span>

#include "ingest/source.h"
#include "pack/item.h"

namespace sardine::ingest {

// Makes a key and fields of a source's row, as --key, --columns and --map say. Throws std::runtime_error.
class RowMapper {
 public:
  // `key` is like "device:{id}", and each of `maps` like "os=ios:1,android:2". No columns means all.
  RowMapper(Bytes key, std::vector<std::string> columns, const std::vector<std::string>& maps);

  std::vector<std::string> key_columns() const;
  // What comes before the first of them.
  const std::string& key_prefix() const { return key_parts_[0].literal; }

  // The row is absent if all its cells are NULL.
  void map(std::span<const Cell> cells, bool has_fixed_columns, std::string& key, pack::Item& row);

  // Whether a row can have only one field.
  bool has_one_column() const { return has_one_column_; }
  // Of the columns that were asked for. The second throws.
  bool has_seen_all() const { return never_seen_.empty(); }
  void check_all_were_seen() const;
  const std::string& note() const { return note_; }

 private:
  static constexpr size_t kMissing = SIZE_MAX;

  struct KeyPart {
    std::string literal;
    std::string column;  // After the literal. Empty in the last part.
    size_t cell = kMissing;
  };
  struct Field {
    std::string name;
    size_t cell;
    const std::map<std::string, std::string, std::less<>>* values;
  };

  void parse_key(Bytes key);
  void parse_map(Bytes text);
  void learn_columns(std::span<const Cell> cells);
  size_t find_cell(Bytes column) const;

  std::vector<KeyPart> key_parts_;
  std::vector<std::string> wanted_;
  std::map<std::string, std::map<std::string, std::string, std::less<>>> maps_;
  std::vector<std::string> never_seen_;

  // For rows with the columns of the last.
  std::vector<std::string> columns_;
  std::vector<Field> fields_;
  bool has_one_column_ = false;
  std::string note_;
};

}  // namespace sardine::ingest
