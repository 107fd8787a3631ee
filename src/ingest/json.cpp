#include <fmt/core.h>

#include "ingest/source.h"
#include "ingest/text_file.h"
#include "pack/open/json_row.h"

namespace sardine::ingest {
namespace {

class JsonLines final : public Source {
 public:
  explicit JsonLines(const SourceOptions& options) : file_(options.location) {}

  bool next(std::vector<ColumnValue>& row) override {
    std::optional<TextFile::Line> line = file_.next_line();
    while (line && trimmed(line->text).empty()) line = file_.next_line();
    if (!line) return false;
    // The parser's views do not last, so the text is copied. Unescaping only shortens text, so the buffer never grows
    // past this room, and views of it stay good.
    text_.clear();
    text_.room(line->text.size());
    const auto keep = [&](Bytes text) {
      text_.append(text);
      return text_.view().substr(text_.size() - text.size());
    };
    row.clear();
    const Bytes fault = pack::read_json_object(line->text, [&](Bytes name, std::optional<Bytes> value) {
      row.push_back({keep(name), value ? std::optional(keep(*value)) : std::nullopt});
    });
    if (!fault.empty()) file_.fail(file_.line_number(), fmt::format("each line must be one JSON object: {}", fault));
    return true;
  }

  std::string place() const override { return file_.place(file_.line_number()); }
  std::optional<double> progress() const override { return file_.progress(); }
  bool has_fixed_columns() const override { return false; }

 private:
  TextFile file_;
  Buffer text_;
};

}  // namespace

std::unique_ptr<Source> open_json_lines(const SourceOptions& options) { return std::make_unique<JsonLines>(options); }

}  // namespace sardine::ingest
