#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "ingest/source.h"
#include "ingest/text_file.h"

namespace sardine::ingest {
namespace {

constexpr Bytes kSeparators = ",;\t|";
constexpr size_t kMaxLinesAboveHeader = 50;

// Splits a row into cells, a line at a time. A quote is special only at the start of a cell.
class RowParser {
 public:
  enum class Status : uint8_t { kWhole, kInQuotes, kTextAfterQuote };

  explicit RowParser(char separator) : separator_(separator) {}

  Status start(const TextFile::Line& line) {
    text_.clear();
    ends_.clear();
    return add(line, false);
  }
  Status carry_on(const TextFile::Line& line) { return add(line, true); }

  size_t size() const { return ends_.size(); }
  size_t text_bytes() const { return text_.size(); }
  Bytes operator[](size_t cell) const {
    const size_t start = cell == 0 ? 0 : ends_[cell - 1];
    return text_.view().substr(start, ends_[cell] - start);
  }
  bool is_blank() const { return trimmed(text_.view()).empty(); }

 private:
  Status add(const TextFile::Line& line, bool in_quotes) {
    for (Bytes rest = line.text;; in_quotes = false) {
      if (!in_quotes && rest.starts_with('"')) {
        rest.remove_prefix(1);
        in_quotes = true;
      }
      if (in_quotes && !take_quoted(rest)) {
        text_.append(line.ending);
        return Status::kInQuotes;
      }
      const Bytes plain = rest.substr(0, rest.find(separator_));
      if (in_quotes && !trimmed(plain).empty()) return Status::kTextAfterQuote;
      if (!in_quotes) text_.append(plain);
      ends_.push_back(text_.size());
      if (plain.size() == rest.size()) return Status::kWhole;
      rest.remove_prefix(plain.size() + 1);
    }
  }

  // Moves quoted text from `rest` to the row, and returns whether the closing quote is on this line.
  bool take_quoted(Bytes& rest) {
    for (;;) {
      const size_t quote = rest.find('"');
      const bool is_doubled = quote != Bytes::npos && rest.substr(quote).starts_with("\"\"");
      text_.append(rest.substr(0, is_doubled ? quote + 1 : quote));
      if (quote == Bytes::npos) return false;
      rest.remove_prefix(quote + (is_doubled ? 2 : 1));
      if (!is_doubled) return true;
    }
  }

  char separator_;
  Buffer text_;
  std::vector<size_t> ends_;
};

class Csv final : public Source {
 public:
  explicit Csv(const SourceOptions& options) : file_(options.location), key_columns_(options.key_columns) {
    std::string first_line;
    while (!parser_ && file_.line_number() < kMaxLinesAboveHeader) {
      const std::optional<TextFile::Line> line = file_.next_line();
      if (!line) break;
      if (trimmed(first_line).empty()) first_line = line->text.substr(0, 200);
      try_as_header(*line);
    }
    if (!parser_) {
      std::string wanted;
      for (const std::string& column : options.key_columns) {
        wanted += fmt::format("{}\"{}\"", wanted.empty() ? "" : " and ", column);
      }
      file_.fail(1, fmt::format("there is no header with the key column {}. The file starts: {}", wanted, first_line));
    }
    row_line_ = header_line_ = file_.line_number();
  }

  bool next(std::vector<ColumnValue>& row) override {
    do {
      if (!read_row()) return false;
    } while (parser_->is_blank());
    const RowParser& cells = *parser_;
    if (!has_rows_) {
      has_rows_ = true;
      check_first_row();
    }
    row.clear();
    for (size_t i = 0; i < std::max(cells.size(), columns_.size()); ++i) {
      const bool is_named = i < columns_.size() && !columns_[i].empty();
      // Spreadsheets leave empty columns at the sides.
      if (is_named ? i >= cells.size() : i < cells.size() && !cells[i].empty()) {
        file_.fail(row_line_,
                   cells.size() != columns_.size()
                       ? fmt::format("the row has {} cells, and the header has {}", cells.size(), columns_.size())
                       : fmt::format("column {} has a value, but no name in the header", i + 1));
      }
      if (is_named) row.push_back({columns_[i], cells[i]});
    }
    // A header is repeated when files are joined end to end.
    if (std::ranges::all_of(row, [](const ColumnValue& cell) { return cell.text == cell.column; })) {
      file_.fail(row_line_, "the header is repeated here");
    }
    return true;
  }

  std::string place() const override { return file_.place(row_line_); }
  std::optional<double> progress() const override { return file_.progress(); }

 private:
  // Takes the line as the header if some separator splits it so that it has the key columns. Among such separators, the
  // one that gives the most columns is chosen.
  void try_as_header(const TextFile::Line& line) {
    for (const char separator : kSeparators) {
      auto parser = std::make_unique<RowParser>(separator);
      if (parser->start(line) != RowParser::Status::kWhole || parser->size() <= columns_.size()) continue;
      if (!has_key_columns(*parser)) continue;
      columns_.resize(parser->size());
      for (size_t i = 0; i < columns_.size(); ++i) columns_[i] = trimmed((*parser)[i]);
      is_header_spaced_ = is_spaced(*parser);
      parser_ = std::move(parser);
    }
  }

  bool has_key_columns(const RowParser& cells) const {
    return std::ranges::all_of(key_columns_, [&](Bytes wanted) {
      size_t i = 0;
      while (i < cells.size() && !is_same_column(trimmed(cells[i]), wanted)) ++i;
      return i < cells.size();
    });
  }

  static bool is_spaced(const RowParser& cells) {
    size_t i = 1;
    while (i < cells.size() && cells[i].starts_with(' ')) ++i;
    return i > 1 && i == cells.size();
  }

  void check_first_row() const {
    if (has_key_columns(*parser_)) {
      file_.fail(row_line_, fmt::format("this and line {} both look like the header. Remove one", header_line_));
    }
    if (is_header_spaced_ && is_spaced(*parser_)) {
      file_.fail(row_line_, "a space follows each separator, and would be stored with the cells. Remove them");
    }
  }

  bool read_row() {
    using Status = RowParser::Status;
    auto line = file_.next_line();
    if (!line) return false;
    row_line_ = file_.line_number();
    Status status = parser_->start(*line);
    while (status == Status::kInQuotes) {
      line = file_.next_line();
      if (!line || parser_->text_bytes() > TextFile::kMaxLineBytes) {
        file_.fail(row_line_, "a quote is opened and never closed");
      }
      status = parser_->carry_on(*line);
    }
    if (status == Status::kTextAfterQuote) {
      file_.fail(row_line_, "text follows a closing quote. Inside quotes, a quote is written twice");
    }
    return true;
  }

  TextFile file_;
  std::unique_ptr<RowParser> parser_;
  std::vector<std::string> columns_;
  std::vector<std::string> key_columns_;
  size_t header_line_ = 0;
  bool is_header_spaced_ = false;
  bool has_rows_ = false;
  size_t row_line_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_csv(const SourceOptions& options) { return std::make_unique<Csv>(options); }

}  // namespace sardine::ingest
