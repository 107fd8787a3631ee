#include "persist/manifest.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/ascii.h"
#include "base/numbers.h"
#include "base/split_words.h"

namespace sardine {
namespace {

constexpr Bytes kByteOrderMark = "\xEF\xBB\xBF";
constexpr int64_t kMaxPartNumber = INT64_MAX / 2;

void add_line(Manifest& manifest, const std::vector<std::string>& words) {
  if (words.size() % 2 != 0) throw std::runtime_error("a word has no value");
  std::map<std::string, std::string> values;
  for (size_t i = 0; i < words.size(); i += 2) values[lowercase(words[i])] = words[i + 1];
  const Manifest::Part part = {values["file"], parse_integer(values["seq"]).value_or(0)};
  if (part.name.empty() || part.number < 1 || part.number > kMaxPartNumber) {
    throw std::runtime_error("`file` or `seq` is missing or wrong");
  }
  if (part.name.find_first_of(Bytes("/\0", 2)) != std::string::npos) throw std::runtime_error("`file` is a path");

  const std::string& type = values["type"];
  if (type == "b") {
    if (manifest.base) throw std::runtime_error("there are two bases");
    manifest.base = part;
  } else if (type == "i") {
    if (!manifest.increments.empty() && manifest.increments.back().number >= part.number) {
      throw std::runtime_error("the increments are out of order");
    }
    manifest.increments.push_back(part);
  } else if (type != "h") {  // Type h is history: a part that has been replaced.
    throw std::runtime_error("`type` is not b, i or h");
  }
}

std::string line_for(const Manifest::Part& part, char type) {
  return fmt::format("file {} seq {} type {}\n", quote_word(part.name), part.number, type);
}

}  // namespace

Manifest Manifest::parse(Bytes text) {
  if (text.starts_with(kByteOrderMark)) text.remove_prefix(kByteOrderMark.size());
  Manifest manifest;
  for (size_t number = 1; !text.empty(); ++number) {
    const Bytes line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(text.size(), line.size() + 1));
    if (line.starts_with('#') || std::ranges::all_of(line, is_space)) continue;
    try {
      const auto words = split_words(line);
      if (!words) throw std::runtime_error("unbalanced quotes");
      add_line(manifest, *words);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("line {}: {}", number, error.what()));
    }
  }
  if (manifest.names().empty()) throw std::runtime_error("it lists no files");
  return manifest;
}

std::string Manifest::print() const {
  std::string text = base ? line_for(*base, 'b') : "";
  for (const Part& increment : increments) text += line_for(increment, 'i');
  return text;
}

std::vector<std::string> Manifest::names() const {
  std::vector<std::string> all;
  if (base) all.push_back(base->name);
  for (const Part& increment : increments) all.push_back(increment.name);
  return all;
}

}  // namespace sardine
