#include "codec/rows/row_trainer.h"

#include <algorithm>
#include <unordered_map>

#include "base/numbers.h"
#include "codec/grammar/training/parsed_sample.h"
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
  // Returns the field's value in this row, or nothing if it is absent.
  Bytes value_in(uint32_t row) const {
    const auto found = std::ranges::lower_bound(rows, row);
    return found != rows.end() && *found == row ? values[static_cast<size_t>(found - rows.begin())].text : Bytes();
  }

  Bytes name;
  std::vector<Example> values;
  std::vector<uint32_t> rows;  // Where each value is.
  size_t position_sum = 0;
};

std::vector<Field> gather_fields(std::span<const Bytes> rows) {
  std::vector<Field> fields;
  std::unordered_map<Bytes, size_t> indexes;
  for (uint32_t row = 0; row < rows.size(); ++row) {
    const auto [key, text, sibling] = Example::of_item(rows[row]);
    ByteReader reader(text);
    for (size_t position = 0; !reader.done(); ++position) {
      const auto [name, value, general_size] = SampledField::read(reader);
      // A name that is a number is an id, and the values under different ids are better learned together.
      if (name.size() > kMaxColumnNameBytes || parse_integer(name)) continue;
      const auto [known, is_new] = indexes.try_emplace(name, fields.size());
      if (is_new) fields.push_back({.name = name});
      Field& field = fields[known->second];
      field.values.push_back({key, value});
      field.rows.push_back(row);
      field.position_sum += position;
    }
  }
  return fields;
}

// Returns the fields that are worth a column, in their usual order.
std::vector<Field> choose_fields(std::span<const Bytes> rows, double scale) {
  std::vector<Field> fields = gather_fields(rows);
  size_t all_values = 0;
  for (const Field& field : fields) all_values += field.values.size();
  std::erase_if(fields, [&](const Field& field) {
    const size_t count = field.values.size();
    const double saved = scale * static_cast<double>(count * (3 + field.name.size()));
    // The share of rows is not enough to go by. A sample of writes may have one field in each row, so that every field
    // of a wide hash is in few of its rows.
    const bool is_rare = count * kRareInRowsOneIn < rows.size() && count * kRareInValuesOneIn < all_values;
    return count < kMinRowsWithColumn || is_rare || saved < kMinSavedByColumn;
  });
  while (fields.size() > RowModel::kMaxColumns) {
    fields.erase(std::ranges::min_element(fields, {}, [](const Field& field) { return field.values.size(); }));
  }
  std::ranges::sort(fields, {}, [](const Field& field) {
    return std::pair(static_cast<double>(field.position_sum) / static_cast<double>(field.values.size()), field.rows[0]);
  });
  return fields;
}

// Returns the earlier field that has the most text in common with this one, apart from what the key has too.
std::optional<uint8_t> likely_sibling(const Field& field, std::span<const Field> earlier,
                                      std::span<const RowModel::Member> members) {
  constexpr size_t kProbes = 32;
  constexpr size_t kMinCommonBytes = 3;
  const auto squashed = [](Bytes text, grammar::Repeat::Space& space) {
    return grammar::Repeat{.spelling = grammar::Spelling::kSquashed}.text_from(text, space);
  };
  std::vector<size_t> common_bytes(earlier.size());
  const size_t probes = std::min(kProbes, field.values.size());
  for (size_t probe = 0; probe < probes; ++probe) {
    const size_t index = probe * field.values.size() / probes;
    grammar::Repeat::Space space;
    const Bytes text = squashed(field.values[index].text, space);
    for (size_t other = 0; other < earlier.size() && text.size() >= kMinCommonBytes; ++other) {
      const Bytes value = earlier[other].value_in(field.rows[index]);
      if (members[other].sibling || field.values[index].key.find(value) != Bytes::npos) continue;
      grammar::Repeat::Space other_space;
      const Bytes other_text = squashed(value, other_space);
      const auto [shorter, longer] =
          std::minmax(text, other_text, [](Bytes left, Bytes right) { return left.size() < right.size(); });
      if (shorter.size() >= kMinCommonBytes && longer.find(shorter) != Bytes::npos)
        common_bytes[other] += shorter.size();
    }
  }
  const auto most = std::ranges::max_element(common_bytes);
  if (most == common_bytes.end() || *most < probes) return std::nullopt;
  return static_cast<uint8_t>(most - common_bytes.begin());
}

// Returns a code for the column's headers, if that saves more than its memory.
std::optional<grammar::PrefixCode> train_header_code(const Column& column, const Field& field, size_t rows,
                                                     double scale) {
  constexpr size_t kProbes = 1000;
  // A header that never varies takes no bits, but a row with any other loses the use of every header code.
  constexpr size_t kProbesToBeCertain = 500;
  constexpr uint32_t kSeenOverUnseen = 8;
  // Editing a field takes longer if its header is coded, so a slight saving is not worth having.
  constexpr double kMinSavedBits = 1.5;
  const std::vector<Example> probes = grammar::spread(field.values, kProbes);
  std::vector<uint32_t> counts(RowModel::kAbsent + 1);
  for (const Example& value : probes) {
    Scratch coded;
    const bool fits = column.encode(value.text, {value.key, value.sibling}, UseTokens::kYes, coded);
    ++counts[fits ? byte_at(coded.view(), 0) : RowModel::kGeneralValue];
  }
  counts[RowModel::kAbsent] =
      static_cast<uint32_t>((rows - std::min(rows, field.values.size())) * probes.size() / field.values.size());
  if (std::ranges::max(counts) >= kProbesToBeCertain && std::ranges::count(counts, 0) + 1 == std::ssize(counts)) {
    return grammar::PrefixCode(counts);
  }

  std::vector<uint32_t> weights(counts.size());
  for (size_t header = 0; header < counts.size(); ++header) {
    const bool is_possible = header < column.header_count() || header >= RowModel::kGeneralValue;
    weights[header] = counts[header] * kSeenOverUnseen + (is_possible ? 1 : 0);
  }
  grammar::PrefixCode code(weights);
  double saved_bits = 0;
  for (size_t header = 0; header < counts.size(); ++header) {
    saved_bits += counts[header] * (8 - static_cast<double>(code.bits_for(header).value_or(8)));
  }
  saved_bits /= static_cast<double>(probes.size() + counts[RowModel::kAbsent]);
  const bool pays = saved_bits * static_cast<double>(rows) * scale > 8 * static_cast<double>(code.memory_bytes());
  return saved_bits >= kMinSavedBits && pays ? std::optional(std::move(code)) : std::nullopt;
}

}  // namespace

std::unique_ptr<RowModel> train_rows(std::span<const Bytes> rows, double scale, UseTokens use_tokens) {
  std::vector<Field> fields = choose_fields(rows, scale);
  if (fields.empty()) return nullptr;
  std::vector<RowModel::Member> members;
  members.reserve(fields.size());
  for (Field& field : fields) {
    const std::optional<uint8_t> sibling = likely_sibling(field, std::span(fields).first(members.size()), members);
    for (size_t index = 0; sibling && index < field.values.size(); ++index) {
      field.values[index].sibling = fields[*sibling].value_in(field.rows[index]);
    }
    Column column = train_column(field.name, field.values, scale, RowModel::kHeaders - fields.size(), use_tokens);
    std::optional<grammar::PrefixCode> header_code = train_header_code(column, field, rows.size(), scale);
    const bool has_sibling = column.repeats_sibling();
    members.push_back({.column = std::move(column),
                       .sibling = has_sibling ? sibling : std::nullopt,
                       .header_code = std::move(header_code)});
  }
  return std::make_unique<RowModel>(std::move(members));
}

}  // namespace sardine
