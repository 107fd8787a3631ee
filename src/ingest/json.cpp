#include <fmt/core.h>

#include "ingest/source.h"
#include "ingest/text_file.h"
#include "pack/open/json_row.h"

namespace sardine::ingest {
namespace {

constexpr Bytes kSpaces = " \t\r\n";

// Reads objects that are each on a line of their own, or are the elements of one array.
class Json final : public Source {
 public:
  explicit Json(const SourceOptions& options)
      : file_(options.location, options.encoding), is_array_(file_.first_not_of(kSpaces) == '[') {}

  bool next(std::vector<ColumnValue>& row) override {
    const std::optional<Bytes> object = is_array_ ? next_element() : next_line();
    if (!object) return false;
    // The parser's views do not last, so the text is copied. Unescaping only shortens text, so the buffer never grows
    // past this room, and views of it stay good.
    text_.clear();
    text_.room(object->size());
    const auto keep = [&](Bytes text) {
      text_.append(text);
      return text_.view().substr(text_.size() - text.size());
    };
    row.clear();
    const Bytes fault = pack::read_json_object(*object, [&](Bytes name, std::optional<Bytes> value) {
      row.push_back({keep(name), value ? std::optional(keep(*value)) : std::nullopt});
    });
    if (!fault.empty())
      file_.fail(row_line_, fmt::format("each {} must be one JSON object: {}", is_array_ ? "element" : "line", fault));
    return true;
  }

  std::string place() const override { return file_.place(row_line_); }
  std::optional<double> progress() const override { return file_.progress(); }
  bool has_fixed_columns() const override { return false; }

 private:
  std::optional<Bytes> next_line() {
    std::optional<TextFile::Line> line = file_.next_line();
    while (line && trimmed(line->text).empty()) line = file_.next_line();
    row_line_ = file_.line_number();
    return line ? std::optional(line->text) : std::nullopt;
  }

  // The array may be far larger than memory, and all on one line, so its elements are cut out by their brackets.
  std::optional<Bytes> next_element() {
    const bool is_first = row_line_ == 0;
    std::optional<char> mark = skip_spaces();
    file_.take(1);
    if (is_first && skip_spaces() == ']') mark = file_.take(1)[0];
    const bool has_more = skip_spaces().has_value();
    row_line_ = file_.line_number() + 1;
    if (mark == ']' && !has_more) return std::nullopt;
    if (mark == ']') file_.fail(row_line_, "something follows the array. In JSON Lines, each line must be an object");
    if (!has_more) file_.fail(row_line_, "the array is never closed");
    if (!is_first && mark != ',') file_.fail(row_line_, "a comma is missing between two elements");
    return file_.take(element_size());
  }

  std::optional<char> skip_spaces() {
    const std::optional<char> next = file_.first_not_of(kSpaces);
    file_.take(file_.peek(0).find_first_not_of(kSpaces));
    return next;
  }

  size_t element_size() {
    size_t depth = 0;
    bool is_in_string = false;
    Bytes text;
    for (size_t at = 0; at <= TextFile::kMaxLineBytes; ++at) {
      if (at >= text.size()) text = file_.peek(at + 1);
      if (at >= text.size()) file_.fail(row_line_, "the array is never closed");
      const char c = text[at];
      if (at == 0 && c != '{') file_.fail(row_line_, "each element must be one JSON object");
      if (c == '"') is_in_string = !is_in_string;
      if (is_in_string) {
        at += c == '\\' ? 1 : 0;
        continue;
      }
      depth += c == '{' ? 1 : 0;
      depth -= c == '}' ? 1 : 0;
      if (depth == 0) return at + 1;
    }
    file_.fail(row_line_, "the element is longer than 64 MB");
  }

  TextFile file_;
  bool is_array_;
  size_t row_line_ = 0;
  Buffer text_;
};

}  // namespace

std::unique_ptr<Source> open_json(const SourceOptions& options) { return std::make_unique<Json>(options); }

}  // namespace sardine::ingest
