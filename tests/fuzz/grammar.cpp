// The input's lines are values, and each repeats in a few arrangements so that it looks like a format. A grammar is
// trained on those. It must then give back the lines, pieces of the input, and the input under another key.
#include <cstdlib>
#include <string>
#include <vector>

#include "codec/grammar/training/grammar_trainer.h"

namespace sardine {
namespace {

constexpr size_t kMaxLines = 12;
constexpr double kScale = 1000;

void check(const Grammar& model, const Example& value) {
  Buffer space;
  grammar::CodeWriter writer;
  model.write(grammar::pad(value.text, space), {value.key}, writer);
  Buffer decoded;
  model.decode(writer.finish(), value.key, decoded);
  if (decoded.view() != value.text) std::abort();
}

void check_all(Bytes input) {
  std::vector<std::string> lines;
  for (Bytes rest = input; !rest.empty() && lines.size() < kMaxLines;) {
    lines.emplace_back(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), lines.back().size() + 1));
  }
  if (lines.empty()) return;

  std::vector<std::string> texts;
  std::vector<Example> examples;
  texts.reserve(2 * kMaxLines);
  for (size_t i = 0; i < 2 * lines.size(); ++i) {
    const std::string& line = lines[i / 2];
    const std::string size =
        input.size() % 2 == 0 ? std::to_string(line.size()) + ":" : std::string(1, static_cast<char>(line.size()));
    texts.push_back(input.size() % 3 == 0 ? line
                                          : lines[0] + size + line + lines.back() + lines[(i + i / 2) % lines.size()]);
    examples.push_back({line, texts.back()});
  }
  const auto model = train_grammar(examples, kScale, UseTokens::kYes);
  if (!model) return;
  for (const Example& example : examples) check(*model, example);
  check(*model, {lines[0], input});
  check(*model, {{}, input.substr(input.size() / 3, input.size() / 3)});
}

}  // namespace
}  // namespace sardine

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  sardine::check_all({reinterpret_cast<const char*>(data), size});
  return 0;
}
