// Trains templates and columns on the input's lines, and checks that each gives back exactly what it takes: the lines,
// and pieces of the input that it has not seen as items.
#include <cstdlib>
#include <vector>

#include "codec/codec.h"
#include "codec/rows/column_trainer.h"
#include "codec/templates/skeleton.h"
#include "codec/zstd/zstd_model.h"

namespace sardine {
namespace {

constexpr size_t kMaxLines = 24;
constexpr double kScale = 1e6;

void expect(bool holds) {
  if (!holds) std::abort();
}

void check_template(Bytes example, Bytes text) {
  Buffer skeleton;
  Buffer fields;
  if (!infer_skeleton(example, skeleton) || !Template(skeleton.view()).pack(text, fields)) return;
  Buffer printed;
  Template(skeleton.view()).print(fields.view(), printed);
  expect(printed.view() == text);
}

void check_model(const TextModel& model, Bytes text) {
  Buffer coded;
  if (!model.encode(text, {}, coded)) return;
  Buffer decoded;
  model.decode(coded.view(), {}, decoded);
  expect(decoded.view() == text && model.text_size(coded.view(), {}) == text.size());
}

void check_column(const Column& column, Bytes text) {
  Buffer coded;
  if (!column.encode(text, {}, UseTokens::kYes, coded)) return;
  ByteReader reader(coded.view());
  const uint8_t header = reader.byte();
  Buffer scratch;
  expect(column.decode(header, column.take_payload(header, reader), {}, scratch) == text && reader.done());
}

void check_key(Codec& codec, Bytes text) {
  TemplateHint hint;
  Buffer coded;
  codec.encode_key(text, hint, coded);
  Buffer scratch;
  expect(codec.decode(coded.view(), scratch) == text && Codec::Matcher(codec, text)(coded.view()));
}

void check_all(Bytes input) {
  std::vector<Bytes> lines;
  for (Bytes rest = input; !rest.empty() && lines.size() < kMaxLines;) {
    lines.push_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), lines.back().size() + 1));
  }
  std::vector<Example> examples;
  examples.reserve(lines.size());
  for (const Bytes line : lines) examples.push_back({.text = line});
  const Column column = train_column("name", examples, kScale, 130, UseTokens::kYes);
  Codec codec(true);
  check_model(plain_zstd(), input);

  std::vector<Bytes> texts = lines;
  texts.push_back(input);
  texts.push_back(input.substr(input.size() / 3, input.size() / 3));
  for (const Bytes text : texts) {
    check_template(text, text);
    check_template(texts[0], text);
    check_column(column, text);
    check_key(codec, text);
  }
}

}  // namespace
}  // namespace sardine

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sardine::check_all({reinterpret_cast<const char*>(data), size});
  return 0;
}
