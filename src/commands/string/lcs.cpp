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

// Returns the matches, last one first. The textbook's table of lengths is kept one row at a time, with a bit for each
// entry to find the way back. Ties drop a byte of the second string, which picks the same subsequence as Redis.
std::vector<Match> find_matches(Bytes first, Bytes second) {
  std::vector<bool> drops_from_first(first.size() * second.size());
  std::vector<uint32_t> lengths(second.size());
  for (size_t i = 0; i < first.size(); ++i) {
    uint32_t diagonal = 0;
    uint32_t left = 0;
    for (size_t j = 0; j < second.size(); ++j) {
      const uint32_t above = lengths[j];
      if (above > left) drops_from_first[i * second.size() + j] = true;
      lengths[j] = left = first[i] == second[j] ? diagonal + 1 : std::max(above, left);
      diagonal = above;
    }
  }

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
    } else if (drops_from_first[(i - 1) * second.size() + j - 1]) {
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

String next_string(Call& c) {
  const Bytes key = c.args.next();
  const auto value = c.db.find<Any>(key);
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
  const String first = next_string(c);
  const String second = next_string(c);
  const LcsOptions options(c.args);
  check_cost(c, first.size(), second.size());

  // The table has a bit for each pair of bytes.
  Allowance(c).expect(first.size() * second.size() / 8 + first.size() + (1 + sizeof(uint32_t)) * second.size());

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
