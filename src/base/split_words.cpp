#include "base/split_words.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/ascii.h"

namespace sardine {
namespace {

// `line` starts just after a backslash, and is not empty.
char take_escape(Bytes& line) {
  uint8_t byte = 0;
  if (line.size() >= 3 && line[0] == 'x' && std::from_chars(&line[1], &line[1] + 2, byte, 16).ptr == &line[1] + 2) {
    line.remove_prefix(3);
    return static_cast<char>(byte);
  }
  const char c = line[0];
  line.remove_prefix(1);
  const size_t control = Bytes("nrtba").find(c);
  return control == Bytes::npos ? c : "\n\r\t\b\a"[control];
}

// `line` starts just after the opening quote.
bool take_quoted(Bytes& line, char quote, std::string& word) {
  while (!line.empty()) {
    const char c = line[0];
    line.remove_prefix(1);
    if (c == quote) return line.empty() || is_space(line[0]);
    const bool escapes = c == '\\' && !line.empty() && (quote == '"' || line[0] == '\'');
    word += escapes ? take_escape(line) : c;
  }
  return false;
}

}  // namespace

std::optional<std::vector<std::string>> split_words(Bytes line) {
  std::vector<std::string> words;
  while (true) {
    while (!line.empty() && is_space(line[0])) line.remove_prefix(1);
    if (line.empty()) return words;
    std::string& word = words.emplace_back(line.substr(0, line.find_first_of(" \n\r\t\"'")));
    line.remove_prefix(word.size());
    if (line.starts_with('"') || line.starts_with('\'')) {
      const char quote = line[0];
      line.remove_prefix(1);
      if (!take_quoted(line, quote, word)) return std::nullopt;
    }
  }
}

std::string quote_word(Bytes word) {
  const auto is_plain = [](char c) { return c > ' ' && c < '\x7F' && c != '"' && c != '\'' && c != '\\'; };
  if (!word.empty() && std::ranges::all_of(word, is_plain)) return std::string(word);
  std::string quoted = "\"";
  for (const char c : word) {
    quoted += is_plain(c) || c == ' ' ? std::string(1, c) : fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
  }
  quoted += '"';
  return quoted;
}

}  // namespace sardine
