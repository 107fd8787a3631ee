#include "commands/string/lcs.h"

#include <algorithm>
#include <ranges>
#include <vector>

#include "engine/allowance.h"

namespace sardine {
namespace {

// Locates a stretch of the subsequence that is unbroken in both strings.
struct Match {
  size_t in_first;
  size_t in_second;
  size_t size;
};

// Holds the textbook's table of the lengths of common subsequences, as one bit for each entry, which says whether it
// exceeds the entry to its left. A row follows from the one above by a few operations on whole words (Hyyrö, 2004).
class LengthTable {
 public:
  static size_t memory_bytes(size_t first_size, size_t second_size) {
    return (1 + first_size + std::min<size_t>(first_size, 256)) * words_for(second_size) * sizeof(uint64_t);
  }

  LengthTable(Bytes first, Bytes second)
      : words_(words_for(second.size())), rows_((1 + first.size()) * words_, UINT64_MAX) {
    // For each byte that the first string has, this has a bit for each place of that byte in the second.
    std::array<std::vector<uint64_t>, 256> places;
    for (const char c : first) places[static_cast<uint8_t>(c)].resize(words_);
    for (size_t j = 0; j < second.size(); ++j) {
      if (std::vector<uint64_t>& own = places[byte_at(second, j)]; !own.empty()) own[j / 64] |= uint64_t{1} << j % 64;
    }
    for (size_t i = 0; i < first.size(); ++i) {
      const std::vector<uint64_t>& matches = places[byte_at(first, i)];
      __uint128_t sum = 0;
      for (size_t word = 0; word < words_; ++word) {
        const uint64_t above = rows_[i * words_ + word];
        sum = (sum >> 64) + above + (above & matches[word]);
        rows_[(i + 1) * words_ + word] = static_cast<uint64_t>(sum) | (above & ~matches[word]);
      }
    }
  }

  // Returns whether the first `i` bytes of the first string share more with `j` bytes of the second than with one
  // fewer.
  bool needs_last_of_second(size_t i, size_t j) const {
    return (rows_[i * words_ + (j - 1) / 64] >> (j - 1) % 64 & 1) == 0;
  }

 private:
  static size_t words_for(size_t bits) { return (bits + 63) / 64; }

  size_t words_;
  std::vector<uint64_t> rows_;  // A bit is 0 where the length grows.
};

// Returns the matches, last one first. Ties drop a byte of the second string, which picks the same subsequence as
// Redis.
std::vector<Match> find_matches(Bytes first, Bytes second) {
  const LengthTable lengths(first, second);
  std::vector<Match> matches;
  for (size_t i = first.size(), j = second.size(); i > 0 && j > 0;) {
    size_t size = 0;
    while (i > 0 && j > 0 && first[i - 1] == second[j - 1]) {
      --i;
      --j;
      ++size;
    }
    if (size > 0) {
      matches.push_back({i, j, size});
    } else if (lengths.needs_last_of_second(i, j)) {
      --i;
    } else {
      --j;
    }
  }
  return matches;
}

size_t total_size(std::span<const Match> matches) {
  size_t total = 0;
  for (const Match& match : matches) total += match.size;
  return total;
}

struct LcsOptions {
  explicit LcsOptions(Args& args) {
    while (!args.empty()) {
      if (args.take("minmatchlen", 1)) {
        min_match_size = args.next_integer();
      } else if (!args.take_flag("len", length_only) && !args.take_flag("idx", positions) &&
                 !args.take_flag("withmatchlen", with_match_size)) {
        throw_syntax_error();
      }
    }
    if (length_only && positions) {
      throw CommandError("ERR If you want both the length and indexes, please just use IDX.");
    }
  }

  bool length_only = false;
  bool positions = false;
  bool with_match_size = false;
  int64_t min_match_size = 0;
};

void reply_positions(resp::Writer& reply, std::span<const Match> matches, const LcsOptions& options) {
  const auto is_wanted = [&](const Match& match) { return std::cmp_greater_equal(match.size, options.min_match_size); };
  reply.map(2);
  reply.bulk("matches");
  reply.array(static_cast<size_t>(std::ranges::count_if(matches, is_wanted)));
  for (const Match& match : matches) {
    if (!is_wanted(match)) continue;
    reply.array(options.with_match_size ? 3 : 2);
    for (const size_t start : {match.in_first, match.in_second}) {
      reply.array(2);
      reply.count(start);
      reply.count(start + match.size - 1);
    }
    if (options.with_match_size) reply.count(match.size);
  }
  reply.bulk("len");
  reply.count(total_size(matches));
}

String as_string(Call& c, const Any& value, Bytes key) {
  if (value && value.type() != Type::kString) throw CommandError("ERR The specified keys must contain string values");
  return {c.keyspace.storage, value.cell(), key};
}

// Applies Redis's limit on the size of its table, which has four bytes an entry. That limit also bounds the time.
void check_cost(Call& c, size_t first_size, size_t second_size) {
  const auto max_entries = static_cast<size_t>(c.settings().proto_max_bulk_len) / sizeof(uint32_t);
  if (first_size + 1 > max_entries / (second_size + 1)) {
    throw CommandError("ERR Insufficient memory, transient memory for LCS exceeds proto-max-bulk-len");
  }
}

}  // namespace

void lcs(Call& c) {
  const Words keys = c.args.next(2);
  const std::array values = {c.db.find<Any>(keys[0]), c.db.find<Any>(keys[1])};
  const String first = as_string(c, values[0], keys[0]);
  const String second = as_string(c, values[1], keys[1]);
  const LcsOptions options(c.args);
  const size_t first_size = first.size();
  const size_t second_size = second.size();
  check_cost(c, first_size, second_size);
  Allowance(c).expect(LengthTable::memory_bytes(first_size, second_size) + first_size + second_size);

  Scratch first_scratch;
  Scratch second_scratch;
  const Bytes first_text = first.read(first_scratch);
  const std::vector<Match> matches = find_matches(first_text, second.read(second_scratch));
  if (options.positions) {
    reply_positions(c.reply, matches, options);
  } else if (options.length_only) {
    c.reply.count(total_size(matches));
  } else {
    char* to = c.reply.bulk_space(total_size(matches));
    for (const Match& match : std::views::reverse(matches)) {
      to = copy_bytes(to, first_text.substr(match.in_first, match.size));
    }
  }
}

}  // namespace sardine
