#include "pack/key_patterns.h"

#include <algorithm>

#include "base/buffer.h"
#include "pack/format_v1/checked_reader.h"

namespace sardine::pack {

KeyPatterns::KeyPatterns(std::vector<std::string> patterns) : patterns_(std::move(patterns)) {
  std::ranges::sort(patterns_);
  patterns_.erase(std::unique(patterns_.begin(), patterns_.end()), patterns_.end());
  for (const std::string& pattern : patterns_) globs_.emplace_back(pattern);
}

KeyPatterns KeyPatterns::parse(Bytes stored) {
  std::vector<std::string> patterns;
  for (CheckedReader reader(stored); !reader.done();) patterns.emplace_back(reader.sized());
  return KeyPatterns(std::move(patterns));
}

bool KeyPatterns::matches(Bytes key) const {
  return empty() || std::ranges::any_of(globs_, [&](const Glob& glob) { return glob.matches(key); });
}

bool KeyPatterns::may_match_start(Bytes start) const {
  return empty() || std::ranges::any_of(patterns_, [&](Bytes pattern) {
           const Bytes literal = pattern.substr(0, pattern.find_first_of("*?[\\"));
           return literal.starts_with(start) || start.starts_with(literal);
         });
}

std::string KeyPatterns::stored_form() const {
  Buffer out;
  for (const std::string& pattern : patterns_) out.append_sized(pattern);
  return std::string(out.view());
}

std::string KeyPatterns::text() const {
  std::string options;
  for (const std::string& pattern : patterns_) options += (options.empty() ? "--pack '" : " --pack '") + pattern + "'";
  return options;
}

}  // namespace sardine::pack
