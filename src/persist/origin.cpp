#include "persist/origin.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/clock.h"

namespace sardine {
namespace {

constexpr const char* kHistory = "sardine-history";
constexpr const char* kTaken = "sardine-taken-us";
constexpr const char* kLogged = "sardine-logged";
constexpr const char* kDumpName = "sardine-dbfilename";
constexpr const char* kLogEndName = "sardine-log-end";
constexpr const char* kLogEndBytes = "sardine-log-end-bytes";
// No server saves more slowly than this.
constexpr uint64_t kLeastSavedBytesPerUs = 10;

std::optional<int64_t> number_in(const rdb::Reader::AuxiliaryFields& notes, Bytes name, int64_t max) {
  const auto found = notes.find(name);
  const auto number = found == notes.end() ? std::nullopt : parse_integer(found->second);
  return number >= 0 && number <= max ? number : std::nullopt;
}

}  // namespace

Origin Origin::of(const rdb::Reader::AuxiliaryFields& notes, const FileStatus& file) {
  const auto is_much_younger_than = [&](int64_t taken_us) {
    return file.modified_us > taken_us + kSecondUs / 2 + static_cast<int64_t>(file.size / kLeastSavedBytesPerUs);
  };
  const auto text_of = [&](const char* name) { return notes.contains(name) ? notes.at(name) : ""; };
  const auto noted_us = number_in(notes, kTaken, INT64_MAX / 2);
  if (noted_us && notes.contains(kHistory)) {
    return {.history = text_of(kHistory),
            .taken_us = *noted_us,
            .was_logged = notes.contains(kLogged),
            .is_sardines = true,
            .was_copied = is_much_younger_than(*noted_us),
            .dump_name = text_of(kDumpName),
            .log_end_name = text_of(kLogEndName),
            .log_end_bytes = static_cast<uint64_t>(number_in(notes, kLogEndBytes, INT64_MAX).value_or(0))};
  }
  // Redis notes only the second in which it began. Within that, the time at which it finished says more.
  const auto second = number_in(notes, "ctime", INT64_MAX / 2 / kSecondUs);
  int64_t taken_us = file.modified_us - static_cast<int64_t>(file.size / kLeastSavedBytesPerUs);
  if (second) taken_us = std::clamp(taken_us, *second * kSecondUs, (*second + 1) * kSecondUs - 1);
  if (noted_us) taken_us = *noted_us;
  return {fmt::format("{}-{}", second.value_or(0), file.size), taken_us, false, false, is_much_younger_than(taken_us)};
}

void Origin::add_time_to(rdb::Reader::AuxiliaryFields& notes, int64_t taken_us) {
  notes["ctime"] = std::to_string(taken_us / kSecondUs);
  notes[kTaken] = std::to_string(taken_us);
}

void Origin::add_to(rdb::Reader::AuxiliaryFields& notes) const {
  add_time_to(notes, taken_us);
  notes[kHistory] = history;
  notes[kDumpName] = dump_name;
  if (was_logged) notes.emplace(kLogged, "1");
  if (log_end_name.empty()) return;
  notes[kLogEndName] = log_end_name;
  notes[kLogEndBytes] = std::to_string(log_end_bytes);
}

bool LogFacts::ends_before(const Origin& dump) const {
  if (dump.log_end_name.empty() || dump.history != base.history || dump.taken_us < base.taken_us) return false;
  const auto increment = increment_bytes.find(dump.log_end_name);
  return increment == increment_bytes.end() || increment->second < dump.log_end_bytes;
}

Newest newest_of(const Origin& dump, const FileStatus& dump_file, const LogFacts& log, const Settings& settings) {
  if (dump.history == log.base.history) {
    // A log is unbroken from its base on. So a later dump that Sardine took without a log was taken after this log's
    // end.
    if (dump.is_sardines && !dump.was_logged && dump.taken_us > log.base.taken_us) return Newest::kDump;
    if (log.last_dump && log.last_dump->file == dump_file) return Newest::kLog;
    // Somebody who puts an older dump or log in place means to restore it, or else has made a mistake.
    if (log.ends_before(dump) || (log.last_dump && dump.taken_us < log.last_dump->taken_us)) return Newest::kUnknown;
    const bool was_put_back = dump.was_copied && !log.base.was_copied && dump_file.modified_us > log.modified_us;
    return was_put_back && dump.taken_us < log.modified_us ? Newest::kUnknown : Newest::kLog;
  }
  if (dump.taken_us > log.modified_us) return Newest::kDump;
  // Sardine's log did not grow from this dump, so somebody has put the dump there.
  if (log.base.is_sardines) return log.is_empty ? Newest::kDump : Newest::kUnknown;

  // Copying a folder makes a log that Redis gave up long ago look new. Then only Redis's own setting can tell, and
  // its default is the opposite of Sardine's.
  const bool may_be_stale = (dump.was_copied || log.base.was_copied) &&
                            (dump.taken_us >= log.base.taken_us || log.base.taken_us + kSecondUs > log.modified_us);
  return settings.appendonly && (settings.appendonly_was_given || !may_be_stale) ? Newest::kLog : Newest::kUnknown;
}

}  // namespace sardine
