#include "analyze/sources.h"
#include "base/clock.h"
#include "base/progress_bar.h"
#include "transfer/dump_file.h"

namespace sardine::analyze {
namespace {

// A server uses about this much with no data, and the figure in its dump includes it.
constexpr int64_t kIdleServerBytes = 1'000'000;
// A dump's creation time, in seconds, is ignored if it is negative or needs more bits than this.
constexpr int kMaxTimeBits = 40;
// A deadline that needs more bits than this could overflow if it were moved.
constexpr int kMaxDeadlineBits = 62;
constexpr uint64_t kKeysBetweenUpdates = 256;

Encoding encoding_of(rdb::ValueType type) {
  using enum rdb::ValueType;
  if (rdb::is_template_hash(type)) return Encoding::kUnknown;
  switch (type) {
    case kSetIntset: return Encoding::kIntset;
    case kSet:
    case kSortedSetWithTextScores:
    case kSortedSet:
    case kHash:
    case kValkeyHashWithDeadlines:
    case kHashWithDeadlines: return Encoding::kTable;
    default: return Encoding::kListpack;
  }
}

Survey::Source source_of(rdb::Reader::AuxiliaryFields notes) {
  const auto seconds = parse_integer(notes["ctime"]);
  return {.redis_version = notes["redis-ver"],
          .valkey_version = notes["valkey-ver"],
          .now_ms = seconds && *seconds >> kMaxTimeBits == 0 ? *seconds * 1000 : SystemClock().unix_us() / 1000,
          .data_bytes = std::max(parse_integer(notes["used-mem"]).value_or(0), kIdleServerBytes) - kIdleServerBytes};
}

}  // namespace

void survey_dump(const std::string& path, const Options& options, std::unique_ptr<Survey>& survey) {
  transfer::DumpFile file(path);
  if (!options.shows_keys) file.hide_keys();
  const Survey::Source source = source_of(file.reader().notes());
  Survey::add_source(survey, source, options.sample_mb << 20);
  // A key keeps the time that it had left, whenever its dump was taken.
  const int64_t shift_ms = survey->source().now_ms - source.now_ms;
  // Sardine writes every value in the plain form, whatever its size.
  const bool tells_encodings = !file.reader().notes().contains("sardine-ver");
  ProgressBar progress("keys");
  uint64_t count = 0;
  while (const rdb::Reader::Key* key = file.next_key()) {
    if (count % kKeysBetweenUpdates == 0) progress.update(count, file.progress());
    ++count;
    const bool is_shifted = key->deadline != rdb::ValueSink::kPermanent && key->deadline >> kMaxDeadlineBits == 0;
    survey->count(key->name);
    survey->measure(key->name, key->deadline + (is_shifted ? shift_ms : 0),
                    tells_encodings ? encoding_of(key->type) : Encoding::kUnknown,
                    [&](rdb::ValueSink& sink) { file.read_value(sink); });
    survey->usage.has_other_databases = survey->usage.has_other_databases || key->database != 0;
  }
  survey->usage.has_functions = survey->usage.has_functions || !file.reader().libraries().empty();
}

}  // namespace sardine::analyze
