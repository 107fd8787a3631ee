#include "ingest/row_signs.h"

#include <algorithm>
#include <array>

#include "base/ascii.h"

namespace sardine::ingest {
namespace {

bool is_number(Bytes text) { return text.find_first_not_of("0123456789.,-") == Bytes::npos && text != "-"; }

// These are what spreadsheets and reports call a row of totals, in some widely used languages.
bool is_label_of_totals(Bytes text) {
  constexpr std::array<Bytes, 20> kLabels = {
      "total",  "totals", "subtotal", "grand total", "total general",  "total général", "total geral", "totale",
      "totaal", "sum",    "summe",    "gesamt",      "gesamtergebnis", "Итого",         "Итог",        "合计",
      "总计",   "合計",   "総計",     "합계"};
  text = trimmed(text);
  if (text.ends_with(':')) text.remove_suffix(1);
  return std::ranges::any_of(kLabels, [&](Bytes label) { return equals_ignoring_case(text, label); });
}

}  // namespace

bool is_rule(const RowParser& row) {
  const Bytes text = row.all_text();
  const bool has_line = text.find("--") != Bytes::npos || text.find("==") != Bytes::npos;
  return has_line && text.size() > row.size() && text.find_first_not_of("-=+: ") == Bytes::npos;
}

RowSigns::RowSigns(size_t width, std::vector<size_t> key_cells)
    : key_cells_(std::move(key_cells)), seen_(width), has_had_gaps_(width) {}

void RowSigns::note(const RowParser& row) {
  has_rows_ = true;
  for (size_t cell = 0; cell < std::min(row.size(), seen_.size()); ++cell) {
    if (row[cell].empty()) {
      has_had_gaps_[cell] = true;
    } else if (seen_[cell] != Seen::kText) {
      seen_[cell] = is_number(row[cell]) ? Seen::kNumbers : Seen::kText;
    }
  }
}

bool RowSigns::is_word_among_numbers(const RowParser& row, size_t cell) const {
  return cell < row.size() && seen_[cell] == Seen::kNumbers && !is_number(row[cell]);
}

bool RowSigns::has_word_among_numbers(const RowParser& row) const {
  for (size_t cell = 0; cell < seen_.size(); ++cell) {
    if (is_word_among_numbers(row, cell)) return true;
  }
  return false;
}

// One sign could be chance, so two are needed: a label or an odd key, and then another, a new gap, or being last. An
// odd key in the last row is not enough, since ids that are sorted as text end with those that have letters.
bool RowSigns::looks_like_totals(const RowParser& row, FunctionRef<bool()> is_last) const {
  if (!has_rows_) return false;
  const auto is_label = [&](size_t cell) { return cell < row.size() && is_label_of_totals(row[cell]); };
  const bool has_odd_key =
      std::ranges::any_of(key_cells_, [&](size_t cell) { return is_word_among_numbers(row, cell); });
  const bool has_label = std::ranges::any_of(key_cells_, is_label);
  const auto is_new_gap = [&](size_t cell) { return cell < row.size() && row[cell].empty() && !has_had_gaps_[cell]; };
  const bool lacks_key = std::ranges::any_of(key_cells_, is_new_gap);
  if (!has_label && !has_odd_key && !lacks_key) return false;
  bool has_new_gap = false;
  bool has_any_label = false;
  for (size_t cell = 0; cell < seen_.size(); ++cell) {
    has_new_gap = has_new_gap || is_new_gap(cell);
    has_any_label = has_any_label || is_label(cell);
  }
  if (lacks_key) return has_any_label;
  if (has_label) return has_odd_key || has_new_gap || is_last();
  return has_new_gap && is_last();
}

}  // namespace sardine::ingest
