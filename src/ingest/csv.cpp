#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/ascii.h"
#include "base/numbers.h"
#include "ingest/row_signs.h"

namespace sardine::ingest {
namespace {

using Status = RowParser::Status;
using Form = RowParser::Form;

constexpr Bytes kSeparators = ",;\t|";
constexpr size_t kMaxLinesAboveHeader = 50;

bool is_spaced(const RowParser& cells) {
  size_t i = 1;
  while (i < cells.size() && cells[i].starts_with(' ')) ++i;
  return i > 1 && i == cells.size();
}

class Csv final : public Source {
 public:
  explicit Csv(const SourceOptions& options) : options_(options), file_(options.location, options.encoding) {
    const int64_t table =
        options.table.empty() || options.table == "all" ? 1 : parse_integer(options.table).value_or(0);
    if (table < 1) throw std::runtime_error("for a file, --table is a table's number, or all");
    find_header(kMaxLinesAboveHeader);
    for (int64_t found = 1; found < table; ++found) find_header(SIZE_MAX);
  }

  bool next(std::vector<ColumnValue>& row) override {
    if (!find_row()) return false;
    const RowParser& cells = *parser_;
    row.clear();
    for (size_t i = 0; i < std::max(cells.size(), columns_.size()); ++i) {
      if (i < cells.size() && i < columns_.size() && !columns_[i].empty()) {
        row.push_back({columns_[i], is_null(i) ? std::nullopt : std::optional(cells[i])});
      } else {
        check_unnamed(i);
      }
    }
    if (options_.dialect == Dialect::kUnstated && cells.all_text().find('\\') != Bytes::npos) check_backslashes();
    signs_->note(cells);
    has_rows_ = true;
    return true;
  }

  std::string place() const override { return file_.place(row_line_); }
  std::optional<double> progress() const override { return file_.progress(); }

 private:
  void find_header(size_t last_line) {
    std::string first_line;
    parser_.reset();
    columns_.clear();
    while (!parser_ && file_.line_number() < last_line) {
      const std::optional<TextFile::Line> line = file_.next_line();
      if (!line) break;
      if (trimmed(first_line).empty()) first_line = line->text.substr(0, 200);
      try_as_header(*line);
    }
    if (!parser_ && header_line_ > 0) file_.fail(header_line_, "no later table has the key's columns");
    if (!parser_) {
      file_.fail(1, fmt::format("there is no header with the key column \"{}\". The file starts: {}",
                                fmt::join(options_.key_columns, "\" and \""), first_line));
    }
    row_line_ = header_line_ = file_.line_number();
    key_cells_.clear();
    for (size_t i = 0; i < columns_.size(); ++i) {
      const auto is_here = [&](Bytes wanted) { return is_same_column(columns_[i], wanted); };
      if (std::ranges::any_of(options_.key_columns, is_here)) key_cells_.push_back(i);
    }
    signs_.emplace(columns_.size(), key_cells_);
  }

  // Takes the line as the header if some separator splits it so that it has the key columns. Among such separators, the
  // one that gives the most columns is chosen.
  void try_as_header(const TextFile::Line& line) {
    for (const char separator : kSeparators) {
      auto parser = std::make_unique<RowParser>(separator, options_.dialect);
      if (parser->start(line) != Status::kWhole || parser->size() <= columns_.size()) continue;
      if (!has_key_columns(*parser)) continue;
      columns_.resize(parser->size());
      for (size_t i = 0; i < columns_.size(); ++i) columns_[i] = trimmed((*parser)[i]);
      is_header_spaced_ = is_spaced(*parser);
      parser_ = std::move(parser);
    }
  }

  bool has_key_columns(const RowParser& cells) const {
    return std::ranges::all_of(options_.key_columns, [&](Bytes wanted) {
      size_t i = 0;
      while (i < cells.size() && !is_same_column(trimmed(cells[i]), wanted)) ++i;
      return i < cells.size();
    });
  }

  // Reads up to the next row of data. Returns false at the end of the table.
  bool find_row() {
    for (bool follows_blank = false; !has_ended_ && read_row();) {
      const RowParser& cells = *parser_;
      if (trimmed(cells.all_text()).empty()) {
        follows_blank = true;
        continue;
      }
      if (!has_rows_ && is_rule(cells)) continue;
      if (!has_rows_) check_first_row();
      if (options_.totals != Totals::kKeep && signs_->looks_like_totals(cells, [&] { return is_at_last_row(); })) {
        if (options_.totals == Totals::kSkip) continue;
        file_.fail(row_line_, "this looks like a row of totals. Give --totals skip, or --totals keep if it is data");
      }
      has_ended_ = has_rows_ && starts_another_table(follows_blank);
      return !has_ended_;
    }
    return false;
  }

  bool is_at_last_row() { return !file_.first_not_of(std::string(" \t\r\n") + parser_->separator()); }

  bool starts_another_table(bool follows_blank) const {
    const RowParser& cells = *parser_;
    const auto has_own_name = [&](size_t cell) { return cell < cells.size() && cells[cell] == columns_[cell]; };
    const bool may_be_header = std::ranges::all_of(key_cells_, has_own_name);
    bool is_repeat = may_be_header;
    for (size_t i = 0; is_repeat && i < columns_.size(); ++i) is_repeat = has_own_name(i);
    // A header is repeated when files are joined end to end.
    if (is_repeat && (options_.table.empty() || options_.table == "all")) {
      file_.fail(row_line_, "the header is repeated here. Remove it, or choose one table, as with --table 1");
    }
    if (!may_be_header && !follows_blank) return false;
    const bool is_odd = signs_->has_word_among_numbers(cells);
    const bool is_header = is_repeat || (follows_blank ? is_odd || has_key_columns(cells) : is_odd);
    if (!is_header || options_.table == "all") return false;
    if (!options_.table.empty()) return true;
    file_.fail(row_line_,
               "another table seems to start here. Choose one, as with --table 1, or give --table all if this is data");
  }

  void check_first_row() const {
    if (has_key_columns(*parser_)) {
      file_.fail(row_line_, fmt::format("this and line {} both look like the header. Remove one", header_line_));
    }
    if (is_header_spaced_ && is_spaced(*parser_)) {
      file_.fail(row_line_, "a space follows each separator, and would be stored with the cells. Remove them");
    }
  }

  // Spreadsheets leave empty columns at the sides, and pandas and R number the rows in a first column that has no name.
  void check_unnamed(size_t cell) const {
    const RowParser& cells = *parser_;
    const bool is_missing = cell >= cells.size() && !columns_[cell].empty();
    const bool is_extra =
        cell < cells.size() && !cells[cell].empty() && !(cell == 0 && std::ranges::all_of(cells[0], is_digit));
    if (!is_missing && !is_extra) return;
    file_.fail(row_line_,
               cells.size() != columns_.size()
                   ? fmt::format("the row has {} cells, and the header has {}", cells.size(), columns_.size())
                   : fmt::format("column {} has a value, but no name in the header", cell + 1));
  }

  bool is_null(size_t cell) const {
    const Form form = parser_->form(cell);
    return form == Form::kNull || (form == Form::kBare && std::ranges::count(options_.nulls, (*parser_)[cell]) > 0);
  }

  // Databases use quotes with commas and semicolons, but by default not with these.
  bool may_be_unquoted() const { return parser_->separator() == '\t' || parser_->separator() == '|'; }

  void check_backslashes() const {
    for (size_t i = 0; i < parser_->size(); ++i) {
      const Bytes text = (*parser_)[i];
      if (parser_->form(i) != Form::kBare || is_null(i)) continue;
      if (may_be_unquoted() && (text == "\\N" || looks_escaped(text))) {
        file_.fail(row_line_,
                   "a backslash may be an escape, as PostgreSQL and MySQL write them. If it is, give --dialect "
                   "escaped, and otherwise --dialect quoted or --dialect plain");
      }
      if (text == "\\N")
        file_.fail(row_line_, R"(\N may stand for NULL. Give --null '\N', or --dialect quoted if it is text)");
    }
  }

  bool read_row() {
    auto line = file_.next_line();
    if (!line) return false;
    row_line_ = file_.line_number();
    Status status = parser_->start(*line);
    // If each line of a quoted cell could be a row, the quotes may be ordinary text.
    const auto could_be_row = [&] {
      return std::ranges::count(line->text, parser_->separator()) + 1 == std::ssize(columns_);
    };
    bool is_ambiguous =
        status == Status::kGoesOn && options_.dialect == Dialect::kUnstated && may_be_unquoted() && could_be_row();
    while (status == Status::kGoesOn) {
      line = file_.next_line();
      if (!line || parser_->text_bytes() > TextFile::kMaxLineBytes) {
        file_.fail(row_line_,
                   options_.dialect == Dialect::kEscaped
                       ? "the row's last backslash escapes nothing"
                       : "a quote is opened and never closed. If quotes are ordinary text, give --dialect plain");
      }
      is_ambiguous = is_ambiguous && could_be_row();
      status = parser_->carry_on(*line);
    }
    if (status == Status::kTextAfterQuote) {
      file_.fail(row_line_,
                 "text follows a closing quote. Inside quotes, a quote is written twice. If quotes are ordinary text, "
                 "give --dialect plain");
    }
    if (is_ambiguous) {
      file_.fail(row_line_, fmt::format("quotes join this line to line {}, though each could be a row. If quotes are "
                                        "ordinary text, give --dialect plain, and otherwise --dialect quoted",
                                        file_.line_number()));
    }
    return true;
  }

  SourceOptions options_;
  TextFile file_;
  std::unique_ptr<RowParser> parser_;
  std::vector<std::string> columns_;
  std::vector<size_t> key_cells_;
  std::optional<RowSigns> signs_;
  size_t header_line_ = 0;
  bool is_header_spaced_ = false;
  bool has_rows_ = false;
  bool has_ended_ = false;
  size_t row_line_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_csv(const SourceOptions& options) { return std::make_unique<Csv>(options); }

}  // namespace sardine::ingest
