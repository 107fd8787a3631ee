// Seeded strings in the shapes that the codec learns, and near misses of them.
#pragma once

#include <fmt/core.h>

#include <string>

#include "base/bytes.h"
#include "base/random.h"

namespace sardine::testing {

inline std::string pick_chars(Random& random, Bytes alphabet, size_t count) {
  std::string text;
  while (text.size() < count) text += alphabet[random.below(alphabet.size())];
  return text;
}

inline std::string random_bytes(Random& random, size_t count) {
  std::string bytes;
  while (bytes.size() < count) bytes += static_cast<char>(random.next());
  return bytes;
}

inline std::string random_uuid(Random& random, Bytes digits = "0123456789abcdef") {
  std::string text = pick_chars(random, digits, 36);
  for (const size_t dash : {8, 13, 18, 23}) text[dash] = '-';
  return text;
}

inline std::string random_field(Random& random, uint64_t shape) {
  const uint64_t number = random.next() >> random.below(64);
  const auto two = [&](uint64_t bound) { return fmt::format("{:02}", random.below(bound)); };
  switch (shape % 12) {
    case 0: return std::to_string(number);
    case 1: return std::to_string(static_cast<int64_t>(0 - number));
    case 2: return fmt::format("{:07}", number % 100'000);
    case 3: return fmt::format("{}.{}", number, two(100));
    case 4: return fmt::format("{:04}-{}-{}", random.below(10'000), two(14), two(33));
    case 5:
      return fmt::format("{}-{}-{}T{}:{}:{}", 1960 + random.below(200), two(13), two(32), two(25), two(61), two(61));
    case 6: return pick_chars(random, "0123456789abcdef", 31 + random.below(2));
    case 7: return pick_chars(random, "0123456789ABCDEF", 16);
    case 8: return random_uuid(random, random.below(2) == 0 ? "0123456789abcdef" : "0123456789ABCDEF");
    case 9: return pick_chars(random, "ABCXYZabcxyz0189+/", 21 + random.below(3)) + "=";
    case 10: return pick_chars(random, "0123456789", 18 + random.below(25));
    default: return pick_chars(random, "ab", 2);
  }
}

inline std::string sample_text(Random& random) {
  if (random.below(20) == 0) return random_bytes(random, random.below(random.below(8) == 0 ? 600 : 12));
  const uint64_t shape = random.below(60);
  std::string text = (shape % 5 == 0 ? "" : "id:") + random_field(random, shape);
  if (shape >= 24) text += ":" + random_field(random, shape / 5);
  if (random.below(6) == 0) {
    text.replace(random.below(text.size()), random.below(2), pick_chars(random, "09-+.: aFg\xff", random.below(2)));
  }
  return text;
}

// Words of a made-up language, some far more common than others. Each dialect has words of its own.
inline std::string sample_prose(Random& random, uint64_t dialect, size_t words) {
  std::string text;
  for (; words > 0; --words) {
    Random word(dialect << 32 | random.below(1 + random.below(1 + random.below(1500))));
    text += pick_chars(word, Bytes("etaoin\0shrdlu\xE4\xB8\x80", 16), 3 + word.below(8)) + ' ';
  }
  return text;
}

}  // namespace sardine::testing
