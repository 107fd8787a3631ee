#include "gateway/text_command.h"

#include "commands/common/string_range.h"

namespace sardine::gateway {
namespace {

using Ranges = std::vector<StringRange>;

constexpr int64_t kMaxTextBytes = int64_t{512} << 20;
constexpr int64_t kBitsPerByte = 8;
// A field of 64 bits may start in the middle of a byte.
constexpr size_t kMostBytesOfField = 9;

// Returns the range of `count` bytes that starts at an offset, of which `per_byte` make a byte.
std::optional<Ranges> bytes_at(std::optional<int64_t> offset, int64_t per_byte, size_t count) {
  if (!offset || *offset < 0 || *offset / per_byte >= kMaxTextBytes) return std::nullopt;
  return Ranges{{static_cast<size_t>(*offset / per_byte), count}};
}

// `words` are a first position, and perhaps a last one and the unit BYTE or BIT.
std::optional<Ranges> bytes_between(Words words, size_t size) {
  if (words.empty()) return std::nullopt;
  const std::optional<int64_t> first = parse_integer(words[0]);
  const std::optional<int64_t> last = words.size() > 1 ? parse_integer(words[1]) : -1;
  if (!first || !last) return std::nullopt;
  const size_t per_byte = words.size() > 2 && equals_ignoring_case(words[2], "bit") ? kBitsPerByte : 1;
  const StringRange range = clamp_range(*first, *last, size * per_byte);
  const size_t start = range.offset / per_byte;
  return Ranges{{start, (range.end() + per_byte - 1) / per_byte - start}};
}

// `words` are BITFIELD's subcommands. No other word among them is GET, SET or INCRBY.
std::optional<Ranges> bytes_of_fields(Words words) {
  Ranges ranges;
  for (size_t at = 0; at + 2 < words.size(); ++at) {
    const auto is = [&](Bytes name) { return equals_ignoring_case(words[at], name); };
    if (!is("get") && !is("set") && !is("incrby")) continue;
    const bool counts_fields = words[at + 2].starts_with('#');
    std::optional<int64_t> offset = parse_integer(words[at + 2].substr(counts_fields ? 1 : 0));
    const int64_t width = parse_integer(words[at + 1].substr(words[at + 1].empty() ? 0 : 1)).value_or(0);
    if (!offset || *offset < 0 || *offset > UINT32_MAX || width < 1 || width > 64) return std::nullopt;
    const auto field = bytes_at(*offset * (counts_fields ? width : 1), kBitsPerByte, kMostBytesOfField);
    if (!field) return std::nullopt;
    ranges.push_back(field->front());
  }
  return ranges;
}

// Returns the bytes that a request may read or write, or nothing if that could be any of them.
std::optional<Ranges> ranges_of(TextNeed need, Words words, size_t size) {
  switch (need) {
    case TextNeed::kSize: return Ranges();
    case TextNeed::kGetrange:
    case TextNeed::kBitcount: return bytes_between(words.subspan(2), size);
    case TextNeed::kBitpos: return bytes_between(words.subspan(3), size);
    case TextNeed::kSetrange: return bytes_at(parse_integer(words[2]), 1, words[3].size());
    case TextNeed::kAppend: return Ranges{{size, words[2].size()}};
    case TextNeed::kGetbit: return bytes_at(parse_integer(words[2]), kBitsPerByte, 1);
    case TextNeed::kBitfield: return bytes_of_fields(words.subspan(2));
    default: return std::nullopt;
  }
}

}  // namespace

// The command runs on a string of the same size, which has zeros outside the ranges. The engine stores that sparsely.
bool run_on_long_text(const Job& job, const Step& step, pack::Access& access, std::vector<std::string>& words,
                      resp::Writer& out) {
  pack::LongText text(access.item);
  const std::optional<Ranges> ranges = ranges_of(step.plan->text_need, step.words, text.size());
  if (!ranges) return false;
  for (const StringRange& range : *ranges) text.want(range.offset, range.count);
  if (!job.layout().read_pieces(access.key, text)) return false;

  ScratchEngine& engine = job.scratch_engine;
  engine.call({"SETRANGE", access.key, std::to_string(text.size() - 1), Bytes("\0", 1)});
  for (const StringRange& range : *ranges) {
    engine.call({"SETRANGE", access.key, std::to_string(range.offset), text.read(range.offset, range.count)});
  }
  const uint64_t changes = engine.keyspace().changes;
  engine.run(*step.plan->command, step.words, out);
  for (const StringRange& range : engine.keyspace().changes == changes ? Ranges() : *ranges) {
    if (range.count == 0) continue;
    const std::string last = std::to_string(range.end() - 1);
    text.write(range.offset, engine.call({"GETRANGE", access.key, std::to_string(range.offset), last}).text());
  }
  engine.call({"DEL", access.key});
  engine.keyspace().storage.disposal.finish();
  words = text.changed_fields(access.item);
  return true;
}

}  // namespace sardine::gateway
