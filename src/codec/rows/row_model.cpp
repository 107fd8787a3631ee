#include "codec/rows/row_model.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/numbers.h"
#include "codec/rows/column_trainer.h"

namespace sardine {
namespace {

constexpr size_t kMaxColumnNameBytes = 128;
constexpr size_t kMinRowsWithColumn = 3;
// Leaving out a field's name must save this much in all, to be worth a column's memory.
constexpr double kMinSavedByColumn = 1024;
// A field is rare if it is in less than both of these shares, of the rows and of all the values.
constexpr size_t kRareInRowsOneIn = 200;
constexpr size_t kRareInValuesOneIn = 1000;

struct Field {
  Bytes name;
  std::vector<Bytes> values;
  size_t position_sum = 0;
  size_t first_row = 0;
};

std::vector<Field> gather_fields(std::span<const Bytes> rows) {
  std::map<Bytes, Field> by_name;
  for (size_t row = 0; row < rows.size(); ++row) {
    ByteReader reader(rows[row]);
    for (size_t position = 0; !reader.done(); ++position) {
      const auto [name, value, general_size] = SampledField::read(reader);
      // A name that is a number is an id, and the values under different ids are better learned together.
      if (name.size() > kMaxColumnNameBytes || parse_integer(name)) continue;
      Field& field = by_name.try_emplace(name, Field{.name = name, .first_row = row}).first->second;
      field.values.push_back(value);
      field.position_sum += position;
    }
  }
  std::vector<Field> fields;
  fields.reserve(by_name.size());
  for (auto& [name, field] : by_name) fields.push_back(std::move(field));
  return fields;
}

}  // namespace

RowModel::RowModel(std::vector<Column> columns) : columns_(std::move(columns)), by_name_(columns_.size()) {
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {}, [&](size_t index) { return columns_[index].name(); });
}

std::optional<size_t> RowModel::find(Bytes name, size_t guess) const {
  if (guess < size() && columns_[guess].name() == name) return guess;
  const auto found = std::ranges::lower_bound(by_name_, name, {}, [&](size_t index) { return columns_[index].name(); });
  if (found == by_name_.end() || columns_[*found].name() != name) return std::nullopt;
  return *found;
}

size_t RowModel::memory_bytes() const {
  size_t bytes = sizeof *this + by_name_.size();
  for (const Column& column : columns_) bytes += column.memory_bytes();
  return bytes;
}

size_t RowModel::coded_size(Bytes row) const {
  constexpr size_t kGeneralOverhead = 3;
  size_t bytes = 0;
  size_t expected = 0;
  for (ByteReader reader(row); !reader.done();) {
    const auto [name, value, general_size] = SampledField::read(reader);
    const auto column = find(name, expected);
    if (Scratch coded; column && columns_[*column].encode(value, UseTokens::kYes, coded)) {
      bytes += coded.size();
    } else {
      const size_t raw_size = kGeneralOverhead + value.size() + (column ? 0 : 1 + name.size());
      bytes += general_size == 0 ? raw_size : std::min(general_size, raw_size);
    }
    if (column) {
      // A column that is out of order takes a byte to name it.
      bytes += expected == *column ? 0 : 1;
      expected = *column + 1;
    }
  }
  return bytes;
}

std::unique_ptr<RowModel> train_rows(std::span<const Bytes> rows, double scale, UseTokens use_tokens) {
  std::vector<Field> fields = gather_fields(rows);
  size_t all_values = 0;
  for (const Field& field : fields) all_values += field.values.size();
  std::erase_if(fields, [&](const Field& field) {
    const size_t count = field.values.size();
    const double saved = scale * static_cast<double>(count * (3 + field.name.size()));
    // The share of rows is not enough to go by. A sample of writes has one field in each row, so every field of a wide
    // hash is in few of its rows.
    const bool is_rare = count * kRareInRowsOneIn < rows.size() && count * kRareInValuesOneIn < all_values;
    return count < kMinRowsWithColumn || is_rare || saved < kMinSavedByColumn;
  });
  if (fields.empty()) return nullptr;
  std::ranges::stable_sort(fields, std::greater(), [](const Field& field) { return field.values.size(); });
  if (fields.size() > RowModel::kMaxColumns) fields.resize(RowModel::kMaxColumns);
  std::ranges::sort(fields, {}, [](const Field& field) {
    return std::pair(static_cast<double>(field.position_sum) / static_cast<double>(field.values.size()),
                     field.first_row);
  });

  std::vector<Column> columns;
  columns.reserve(fields.size());
  for (Field& field : fields) {
    columns.push_back(
        train_column(field.name, std::move(field.values), scale, RowModel::kHeaders - fields.size(), use_tokens));
  }
  return std::make_unique<RowModel>(std::move(columns));
}

}  // namespace sardine
