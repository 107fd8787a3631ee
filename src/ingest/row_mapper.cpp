#include "ingest/row_mapper.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/ascii.h"

namespace sardine::ingest {
namespace {

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) {
  throw std::runtime_error(fmt::format(format, std::forward<Values>(values)...));
}

}  // namespace

RowMapper::RowMapper(Bytes key, std::vector<std::string> columns, const std::vector<std::string>& maps)
    : wanted_(std::move(columns)) {
  parse_key(key);
  for (const std::string& text : maps) parse_map(text);
  std::set<std::string> distinct;
  for (std::string& column : wanted_) {
    column = std::string(trimmed(column));
    if (!distinct.insert(lowercase(column)).second) fail("--columns names \"{}\" twice", column);
  }
  never_seen_ = wanted_;
  for (const auto& [column, values] : maps_) {
    if (!wanted_.empty() && !distinct.contains(lowercase(column))) {
      fail("--map names \"{}\", which --columns leaves out", column);
    }
    never_seen_.push_back(column);
  }
}

void RowMapper::parse_key(Bytes key) {
  key_parts_.emplace_back();
  while (!key.empty()) {
    const char c = key.front();
    key.remove_prefix(1);
    const bool is_brace = c == '{' || c == '}';
    if (!is_brace || key.starts_with(c)) {
      key_parts_.back().literal += c;
      key.remove_prefix(is_brace ? 1 : 0);
      continue;
    }
    const size_t end = key.find('}');
    if (c == '}' || end == Bytes::npos || trimmed(key.substr(0, end)).empty()) {
      fail("--key has a stray brace. Write {{{{ or }}}} for a real one");
    }
    key_parts_.back().column = trimmed(key.substr(0, end));
    key_parts_.emplace_back();
    key.remove_prefix(end + 1);
  }
  if (key_parts_.size() == 1) fail("--key must name a column in braces, as in 'device:{{id}}'");
}

void RowMapper::parse_map(Bytes text) {
  const size_t equals = text.find('=');
  if (equals == Bytes::npos) fail("--map must look like os=ios:1,android:2");
  auto& values = maps_[lowercase(trimmed(text.substr(0, equals)))];
  for (size_t start = equals + 1; start <= text.size();) {
    const Bytes pair = text.substr(start, text.find(',', start) - start);
    const size_t colon = pair.rfind(':');
    if (colon == Bytes::npos) fail("--map must look like os=ios:1,android:2");
    if (!values.emplace(pair.substr(0, colon), pair.substr(colon + 1)).second) {
      fail("--map has \"{}\" twice", pair.substr(0, colon));
    }
    start += pair.size() + 1;
  }
}

std::vector<std::string> RowMapper::key_columns() const {
  std::vector<std::string> columns;
  for (const KeyPart& part : key_parts_) {
    if (!part.column.empty()) columns.push_back(part.column);
  }
  return columns;
}

// Returns the column's position in a row, or kMissing. The exact spelling is preferred. If several columns match
// equally well, this throws rather than pick one by chance.
size_t RowMapper::find_cell(Bytes column) const {
  const auto exact = std::ranges::count(columns_, column);
  const auto is_meant = [&](Bytes name) { return exact > 0 ? name == column : is_same_column(name, column); };
  if (std::ranges::count_if(columns_, is_meant) > 1) fail("two columns are named \"{}\"", column);
  const auto found = std::ranges::find_if(columns_, is_meant);
  return found == columns_.end() ? kMissing : static_cast<size_t>(found - columns_.begin());
}

void RowMapper::learn_columns(std::span<const ColumnValue> cells) {
  columns_.clear();
  for (const ColumnValue& cell : cells) columns_.emplace_back(cell.column);
  // If --key spells a column in lower case and the header does not, all the column names are stored in lower case.
  bool lowers_names = false;
  for (KeyPart& part : key_parts_) {
    if (part.column.empty()) continue;
    part.cell = find_cell(part.column);
    if (part.cell == kMissing) fail("the key column \"{}\" is missing", part.column);
    lowers_names = lowers_names || (columns_[part.cell] != part.column && part.column == lowercase(part.column));
  }
  if (lowers_names && wanted_.empty()) {
    note_ = "Column names are stored in lower case, as --key spells them. --columns can spell them otherwise.";
  }

  fields_.clear();
  std::set<std::string> distinct;
  for (size_t i = 0; i < (wanted_.empty() ? columns_ : wanted_).size(); ++i) {
    const size_t cell = wanted_.empty() ? i : find_cell(wanted_[i]);
    if (cell == kMissing) continue;
    std::string name = wanted_.empty() ? columns_[i] : wanted_[i];
    if (wanted_.empty() && lowers_names) name = lowercase(name);
    if (!distinct.insert(name).second) fail("two columns are named \"{}\"", name);
    std::erase_if(never_seen_, [&](Bytes column) { return is_same_column(column, name); });
    const auto values = maps_.find(lowercase(trimmed(name)));
    fields_.push_back({std::move(name), cell, values == maps_.end() ? nullptr : &values->second});
  }
}

void RowMapper::map(std::span<const ColumnValue> cells, bool has_fixed_columns, std::string& key, pack::Item& row) {
  if (columns_.empty() || (!has_fixed_columns && !std::ranges::equal(cells, columns_, {}, &ColumnValue::column))) {
    learn_columns(cells);
    if (has_fixed_columns) check_all_were_seen();
    has_one_column_ = wanted_.empty() ? has_fixed_columns && fields_.size() == 1 : wanted_.size() == 1;
  }
  key.clear();
  for (KeyPart& part : key_parts_) {
    key += part.literal;
    if (part.column.empty()) continue;
    const Bytes text = cells[part.cell].text.value_or("");
    if (trimmed(text).empty()) fail("the key column \"{}\" is empty", part.column);
    part.has_had_colon = part.has_had_colon || text.find(':') != Bytes::npos;
    key += text;
  }
  row.clear();
  for (const auto& [name, cell, values] : fields_) {
    std::optional<Bytes> text = cells[cell].text;
    if (text && values != nullptr) {
      const auto mapped = values->find(*text);
      if (mapped == values->end()) fail("--map has nothing for \"{}\" in column \"{}\"", text->substr(0, 100), name);
      text = mapped->second;
    }
    if (text) row.add_field(name, *text);
  }
  if (!row.bytes.empty()) row.kind = pack::Item::Kind::kRow;
}

// `reached` says which offsets in the key the parts so far could end at.
bool RowMapper::could_make(Bytes key) const {
  if (!key.starts_with(key_prefix())) return false;
  std::vector<bool> reached(key.size() + 1);
  reached[0] = true;
  for (const KeyPart& part : key_parts_) {
    std::vector<bool> after_literal(reached.size());
    for (size_t at = 0; at <= key.size(); ++at) {
      if (reached[at] && key.substr(at).starts_with(part.literal)) after_literal[at + part.literal.size()] = true;
    }
    if (part.column.empty()) return after_literal.back();
    reached[0] = false;
    for (size_t at = 0; at < key.size(); ++at) {
      reached[at + 1] = (after_literal[at] || reached[at]) && (key[at] != ':' || part.has_had_colon);
    }
  }
  return false;
}

void RowMapper::check_all_were_seen() const {
  if (!never_seen_.empty() && !columns_.empty()) fail("there is no column \"{}\"", never_seen_[0]);
}

}  // namespace sardine::ingest
