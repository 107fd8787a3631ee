#include "ingest/row_parser.h"

namespace sardine::ingest {
namespace {

// After a backslash, each of these letters stands for the byte at its place in the second text.
constexpr Bytes kEscapeLetters = "\\bfnrtv0";
constexpr Bytes kEscapedBytes("\\\b\f\n\r\t\v\0", kEscapeLetters.size());

}  // namespace

RowParser::Status RowParser::start(const TextFile::Line& line) {
  text_.clear();
  cells_.clear();
  return add(line, false);
}

// A quote is special only at the start of a cell.
RowParser::Status RowParser::add(const TextFile::Line& line, bool is_in_cell) {
  if (dialect_ == Dialect::kEscaped) return add_escaped(line, is_in_cell);
  bool in_quotes = is_in_cell;
  for (Bytes rest = line.text;; in_quotes = false) {
    if (!in_quotes && rest.starts_with('"') && dialect_ != Dialect::kPlain) {
      rest.remove_prefix(1);
      in_quotes = true;
    }
    if (in_quotes && !take_quoted(rest)) {
      text_.append(line.ending);
      return Status::kGoesOn;
    }
    const Bytes plain = rest.substr(0, rest.find(separator_));
    if (in_quotes && !trimmed(plain).empty()) return Status::kTextAfterQuote;
    if (!in_quotes) text_.append(plain);
    cells_.push_back({text_.size(), in_quotes ? Form::kQuoted : Form::kBare});
    if (plain.size() == rest.size()) return Status::kWhole;
    rest.remove_prefix(plain.size() + 1);
  }
}

bool RowParser::take_quoted(Bytes& rest) {
  for (;;) {
    const size_t quote = rest.find('"');
    const bool is_doubled = quote != Bytes::npos && rest.substr(quote).starts_with("\"\"");
    text_.append(rest.substr(0, is_doubled ? quote + 1 : quote));
    if (quote == Bytes::npos) return false;
    rest.remove_prefix(quote + (is_doubled ? 2 : 1));
    if (!is_doubled) return true;
  }
}

// MySQL puts a backslash before a real separator or line break, where PostgreSQL writes a letter.
RowParser::Status RowParser::add_escaped(const TextFile::Line& line, bool is_in_cell) {
  const Bytes text = line.text;
  size_t cell_start = is_in_cell ? Bytes::npos : 0;
  for (size_t at = 0; at <= text.size(); ++at) {
    if (at == text.size() || text[at] == separator_) {
      const bool is_null = cell_start != Bytes::npos && text.substr(cell_start, at - cell_start) == "\\N";
      cells_.push_back({text_.size(), is_null ? Form::kNull : Form::kBare});
      cell_start = at + 1;
    } else if (text[at] != '\\') {
      text_.append(text.substr(at, 1));
    } else if (at + 1 == text.size()) {
      text_.append(line.ending);
      return Status::kGoesOn;
    } else {
      ++at;
      const size_t known = kEscapeLetters.find(text[at]);
      text_.append(known == Bytes::npos ? text.substr(at, 1) : kEscapedBytes.substr(known, 1));
    }
  }
  return Status::kWhole;
}

bool looks_escaped(Bytes text) {
  size_t at = text.find('\\');
  if (at == Bytes::npos) return false;
  for (; at != Bytes::npos; at = text.find('\\', at + 2)) {
    if (at + 1 < text.size() && kEscapeLetters.find(text[at + 1]) == Bytes::npos) return false;
  }
  return true;
}

}  // namespace sardine::ingest
