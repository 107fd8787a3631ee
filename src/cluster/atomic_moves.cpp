// These are the forms that matter. A dump has Redis's TASK as an auxiliary field.
//
//   CONF ASM-TASK TASK, which is id:source:target:(import|migrate):state:first-last...
//   ESTABLISH SOURCE id NAME name SLOTSRANGE (first last)...
//   FINISH STATE (SUCCESS|FAILED) NAME name MESSAGE text
#include "cluster/atomic_moves.h"

#include <absl/strings/str_split.h>

#include "config/syntax.h"

namespace sardine::cluster {
namespace {

constexpr Bytes kRedisTaskNote = "cluster-asm-task";

SlotSet parse_ranges(Bytes text) {
  SlotSet slots;
  for (const Bytes word : config::split_at_spaces(text)) {
    if (const std::optional<SlotRange> range = parse_slot_range(word)) slots.add(*range);
  }
  return slots;
}

// Returns the words after a keyword, or none if it is absent.
Words words_after(Words words, Bytes keyword) {
  const auto found = std::ranges::find_if(words, [&](Bytes word) { return equals_ignoring_case(word, keyword); });
  return found == words.end() ? Words() : Words(found + 1, words.end());
}

Bytes word_after(Words words, Bytes keyword) {
  const Words rest = words_after(words, keyword);
  return rest.empty() ? Bytes() : rest[0];
}

}  // namespace

void AtomicMoves::start_from(const rdb::Reader::AuxiliaryFields& notes) {
  abandon();
  constexpr Bytes kPrefix = rdb::Reader::kImportNotePrefix;
  for (const auto& [name, value] : notes) {
    if (name == kRedisTaskNote) take_redis_task(value);
    if (name.starts_with(kPrefix)) imports_[name.substr(kPrefix.size())] = parse_ranges(value);
  }
}

void AtomicMoves::take_redis_task(Bytes task) {
  enum Field : uint8_t { kDirection = 3, kState, kRanges, kFieldCount };
  const std::vector<std::string> fields = absl::StrSplit(std::string(task), ':');
  if (fields.size() < kFieldCount) return;
  const bool is_settled = fields[kState] == "failed" || fields[kState] == "canceled" ||
                          (fields[kState] == "completed" && fields[kDirection] == "import");
  in_doubt_ = is_settled ? SlotSet() : parse_ranges(fields[kRanges]);
}

SlotSet AtomicMoves::on_syncslots(Words words) {
  const Bytes name = word_after(words, "name");
  if (equals_ignoring_case(words[0], "conf")) {
    take_redis_task(word_after(words, "asm-task"));
  } else if (equals_ignoring_case(words[0], "establish")) {
    SlotSet& slots = imports_[std::string(name)];
    for (Words ends = words_after(words, "slotsrange"); ends.size() >= 2; ends = ends.subspan(2)) {
      const std::optional<Slot> first = parse_slot(ends[0]);
      const std::optional<Slot> last = parse_slot(ends[1]);
      if (first && last) slots.add({*first, *last});
    }
  } else if (const auto import = imports_.find(name);
             equals_ignoring_case(words[0], "finish") && import != imports_.end()) {
    const SlotSet slots = import->second;
    imports_.erase(import);
    if (!equals_ignoring_case(word_after(words, "state"), "success")) return slots;
  }
  return {};
}

SlotSet AtomicMoves::abandon() {
  SlotSet slots = in_doubt_;
  for (const auto& [name, imported] : imports_) imported.for_each([&](Slot slot) { slots.add(slot); });
  imports_.clear();
  in_doubt_ = {};
  return slots;
}

}  // namespace sardine::cluster
