#include "pack/format_v1/row_model.h"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include "base/numbers.h"
#include "pack/format_v1/column_trainer.h"

namespace sardine::pack {
namespace {

constexpr size_t kMaxColumnNameBytes = 128;
constexpr size_t kMinRowsWithColumn = 3;
// A field is too rare for a column if it falls below both of these shares, of the rows and of all values.
constexpr size_t kRareOneInRows = 200;
constexpr size_t kRareOneInValues = 1000;
// Leaving out a field's name must save this much in total to be worth a column's memory.
constexpr double kMinSavedByColumn = 1024;

struct FieldSamples {
  Bytes name;
  std::vector<Bytes> values;
  size_t position_sum = 0;
  size_t first_row = 0;
};

std::vector<FieldSamples> gather_fields(std::span<const Bytes> rows) {
  std::map<Bytes, FieldSamples> by_name;
  for (size_t row = 0; row < rows.size(); ++row) {
    ByteReader reader(rows[row]);
    for (size_t position = 0; !reader.done(); ++position) {
      const auto [name, value] = SampledField::read(reader);
      // A name that is a number is an id, and the values under different ids are better learned together.
      if (name.size() > kMaxColumnNameBytes || parse_integer(name)) continue;
      FieldSamples& field = by_name.try_emplace(name, FieldSamples{.name = name, .first_row = row}).first->second;
      field.values.push_back(value);
      field.position_sum += position;
    }
  }
  std::vector<FieldSamples> fields;
  fields.reserve(by_name.size());
  for (auto& [name, field] : by_name) fields.push_back(std::move(field));
  return fields;
}

}  // namespace

RowModel::RowModel(std::vector<Column> columns) : columns_(std::move(columns)), by_name_(columns_.size()) {
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {}, [&](size_t index) { return columns_[index].name(); });
}

void RowModel::write(Buffer& out) const {
  out.append_varint(size());
  for (const Column& column : columns_) column.write(out);
}

std::unique_ptr<RowModel> RowModel::read(Bytes stored) {
  CheckedReader reader(stored);
  const uint64_t count = reader.varint();
  if (count == 0 || count > kMaxColumns) throw_unknown_version();
  std::vector<Column> columns;
  while (columns.size() < count) columns.push_back(Column::read(reader));
  if (!reader.done()) throw_unknown_version();
  return std::make_unique<RowModel>(std::move(columns));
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
  constexpr size_t kRawOverhead = 3;
  size_t bytes = 0;
  size_t expected = 0;
  for (ByteReader reader(row); !reader.done();) {
    const auto [name, value] = SampledField::read(reader);
    const auto column = find(name, expected);
    if (Scratch coded; column && columns_[*column].encode(value, coded)) {
      bytes += coded.size();
    } else {
      bytes += kRawOverhead + value.size() + (column ? 0 : 1 + name.size());
    }
    if (column) {
      if (*column != expected) ++bytes;
      expected = *column + 1;
    }
  }
  return bytes;
}

std::unique_ptr<RowModel> train_rows(std::span<const Bytes> rows, double scale) {
  std::vector<FieldSamples> fields = gather_fields(rows);
  size_t all_values = 0;
  for (const FieldSamples& field : fields) all_values += field.values.size();
  std::erase_if(fields, [&](const FieldSamples& field) {
    const size_t count = field.values.size();
    const double saved = scale * static_cast<double>(count * (3 + field.name.size()));
    // A sample of writes has one field to a row, so there every field of a wide row is in few rows.
    const bool is_rare = count * kRareOneInRows < rows.size() && count * kRareOneInValues < all_values;
    return count < kMinRowsWithColumn || is_rare || saved < kMinSavedByColumn;
  });
  if (fields.empty()) return nullptr;
  std::ranges::stable_sort(fields, std::greater(), [](const FieldSamples& field) { return field.values.size(); });
  if (fields.size() > RowModel::kMaxColumns) fields.resize(RowModel::kMaxColumns);
  std::ranges::sort(fields, {}, [](const FieldSamples& field) {
    return std::pair(static_cast<double>(field.position_sum) / static_cast<double>(field.values.size()),
                     field.first_row);
  });

  std::vector<Column> columns;
  columns.reserve(fields.size());
  for (FieldSamples& field : fields) {
    columns.push_back(train_column(field.name, std::move(field.values), scale, RowModel::kHeaders - fields.size()));
  }
  return std::make_unique<RowModel>(std::move(columns));
}

}  // namespace sardine::pack
