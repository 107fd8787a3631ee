#include "persist/dump_record.h"

#include <fmt/format.h>

#include <array>
#include <sstream>
#include <system_error>

#include "base/log.h"

namespace sardine {

// The record is one line: when the dump was taken, its size, and when its file was last modified.
std::optional<DumpRecord> DumpRecord::read(FileSystem& files, const Paths& paths) {
  if (!files.status(paths.dump_record)) return std::nullopt;
  std::array<char, 128> text{};
  const size_t size = files.open(paths.dump_record, FileSystem::Mode::kRead)->read(0, text);
  std::istringstream line(std::string(text.data(), size));
  DumpRecord record;
  line >> record.taken_us >> record.file.size >> record.file.modified_us;
  return line.get() == '\n' ? std::optional(record) : std::nullopt;
}

void DumpRecord::write(FileSystem& files, const Paths& paths) const {
  try {
    const auto record = files.open(paths.dump_record, FileSystem::Mode::kReplace);
    record->append(fmt::format("{} {} {}\n", taken_us, file.size, file.modified_us));
    record->sync();
  } catch (const std::system_error& error) {
    log::warning(error.what());
  }
}

void keep_unknown_dump(FileSystem& files, const std::string& path, const std::optional<FileStatus>& known) {
  const std::optional<FileStatus> found = files.status(path);
  if (!found || found == known) return;
  int number = 1;
  const auto kept_path = [&] { return fmt::format("{}.not-loaded-{}", path, number); };
  while (files.status(kept_path())) ++number;
  files.rename(path, kept_path());
  log::warning(fmt::format("{} was never loaded, so it is kept as {}", path, kept_path()));
}

}  // namespace sardine
