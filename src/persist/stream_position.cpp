#include "persist/stream_position.h"

#include <fmt/format.h>

#include "base/numbers.h"
#include "base/split_words.h"

namespace sardine {
namespace {

constexpr const char* kHistoryId = "repl-id";
constexpr const char* kOffset = "repl-offset";
constexpr const char* kDatabase = "repl-stream-db";
constexpr Bytes kAnnotation = "sardine-position";
constexpr size_t kIdBytes = 40;
constexpr size_t kAnnotationWords = 4;

std::optional<StreamPosition> parse_position(const std::string& id, Bytes offset_text, Bytes database_text) {
  const int64_t offset = parse_integer(offset_text).value_or(-1);
  const int64_t database = parse_integer(database_text).value_or(-1);
  if (id.size() != kIdBytes || offset < 0 || database < 0) return std::nullopt;
  return StreamPosition{id, static_cast<uint64_t>(offset), static_cast<size_t>(database)};
}

}  // namespace

std::optional<StreamPosition> StreamPosition::in_notes(const rdb::Reader::AuxiliaryFields& notes) {
  if (!notes.contains(kHistoryId) || !notes.contains(kOffset) || !notes.contains(kDatabase)) return std::nullopt;
  return parse_position(notes.at(kHistoryId), notes.at(kOffset), notes.at(kDatabase));
}

std::optional<StreamPosition> StreamPosition::in_annotation(Bytes text) {
  const auto words = text.starts_with(kAnnotation) ? split_words(text) : std::nullopt;
  if (!words || words->size() != kAnnotationWords) return std::nullopt;
  return parse_position((*words)[1], (*words)[2], (*words)[3]);
}

void StreamPosition::add_to(rdb::Reader::AuxiliaryFields& notes) const {
  notes[kHistoryId] = history_id;
  notes[kOffset] = std::to_string(offset);
  notes[kDatabase] = std::to_string(database);
}

std::string StreamPosition::annotation() const {
  return fmt::format("{} {} {} {}", kAnnotation, history_id, offset, database);
}

}  // namespace sardine
