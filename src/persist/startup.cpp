#include "persist/startup.h"

#include <fmt/core.h>

#include "base/log.h"
#include "persist/paths.h"

namespace sardine {
namespace {

constexpr uint64_t kMaxManifestBytes = uint64_t{16} << 20;

struct FoundLog {
  std::string name;  // What messages call the log.
  std::optional<Manifest> manifest;
  std::vector<std::string> parts;
  uint64_t total_bytes = 0;
  LogFacts facts;
};

Manifest read_manifest(FileSystem& files, const std::string& path, uint64_t size) {
  try {
    if (size > kMaxManifestBytes) throw std::runtime_error("it is too large to be a manifest");
    std::string text(size, '\0');
    files.open(path, FileSystem::Mode::kRead)->read(0, text);
    return Manifest::parse(text);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot load {}: {}", path, error.what()));
  }
}

// A crash while the first manifest is being written leaves the temporary one.
void check_for_unlisted_base(FileSystem& files, const Settings& settings, const Paths& paths) {
  for (const std::string& name : files.list(paths.log_folder)) {
    const bool is_base =
        name.starts_with(settings.appendfilename + ".") && (name.ends_with(".base.rdb") || name.ends_with(".base.aof"));
    if (is_base && !files.status(paths.temporary_manifest)) {
      throw std::runtime_error(fmt::format("{} is missing, though {} is there. Restore it, or move {} away",
                                           paths.manifest, name, paths.log_folder));
    }
  }
}

std::optional<FoundLog> find_log(FileSystem& files, const Settings& settings, const Paths& paths) {
  // With the log off, what another server is writing is no business of this one.
  if (!settings.appendonly && !files.claim(paths.folder, paths.relative(paths.manifest))) return std::nullopt;
  if (!files.status(paths.manifest)) check_for_unlisted_base(files, settings, paths);
  FoundLog log;
  if (const auto manifest = files.status(paths.manifest)) {
    log.name = paths.log_folder;
    log.manifest = read_manifest(files, paths.manifest, manifest->size);
    for (const std::string& name : log.manifest->names()) log.parts.push_back(paths.in_log_folder(name));
  } else if (files.status(paths.single_file_log)) {
    log.name = log.parts.emplace_back(paths.single_file_log);
  } else {
    return std::nullopt;
  }
  log.facts.is_empty = true;
  for (const std::string& part : log.parts) {
    const Loader::Preview preview = Loader::preview(files, part);
    if (&part == log.parts.data()) log.facts.base = preview.origin;
    const FileStatus status = files.status(part).value();
    log.total_bytes += status.size;
    log.facts.modified_us = std::max(log.facts.modified_us, status.modified_us);
    log.facts.is_empty = log.facts.is_empty && preview.is_empty;
  }
  if (log.manifest) {
    for (const Manifest::Part& increment : log.manifest->increments) {
      log.facts.increment_bytes[increment.name] = files.status(paths.in_log_folder(increment.name)).value().size;
    }
  }
  log.facts.last_dump = DumpRecord::read(files, paths);
  const Origin& base = log.facts.base;
  if (!settings.appendonly && base.is_sardines && base.dump_name != settings.dbfilename) return std::nullopt;
  return log;
}

Start load_log(const FoundLog& log, const Settings& settings, FileSystem& files, Loader& loader) {
  log::notice("Loading the log in " + log.name);
  Start start = {.origin = log.facts.base, .log = log.facts.base.is_sardines ? log.manifest : std::nullopt};
  if (!log.facts.base.is_sardines && settings.appendonly) {
    log::notice("Sardine starts a log of its own. The files of this one are left as they are, and can then be deleted");
  }
  start.can_resume_log = log.facts.base.is_sardines && log.manifest && log.manifest->base && log.parts.size() > 1;
  for (const std::string& part : log.parts) {
    const uint64_t size = loader.load_log_part(part, &part == &log.parts.back() && settings.aof_load_truncated);
    if (size < files.status(part).value().size) start.cut_tail = {part, size};
  }
  return start;
}

}  // namespace

Start load_newest(const Settings& settings, FileSystem& files, Loader& loader, LoadProgress& progress) {
  const Paths paths(settings);
  const std::optional<FoundLog> log = find_log(files, settings, paths);
  const std::optional<FileStatus> dump_status = files.status(paths.dump);
  if (!log && !dump_status) return {};
  const Origin dump = dump_status ? Loader::preview(files, paths.dump).origin : Origin();

  const Newest newest = [&] {
    if (!log) return Newest::kDump;
    if (!dump_status) return Newest::kLog;
    return newest_of(dump, *dump_status, log->facts, settings);
  }();
  if (newest == Newest::kUnknown) {
    throw std::runtime_error(fmt::format(
        "{} and {} may hold different data, and nothing shows which is wanted. Move the other one out of the folder",
        paths.dump, log->name));
  }
  if (newest == Newest::kLog) {
    if (!settings.appendonly) log::warning("appendonly is off, but the log holds the newest data");
    if (dump_status) log::notice(paths.dump + " is not loaded, as it is no newer than the log");
    progress.total_bytes = log->total_bytes;
    Start start = load_log(*log, settings, files, loader);
    // The data takes on the dump's history, so that the dump is later recognised as an older state of this data.
    if (dump_status && !start.origin.is_sardines) start.origin.history = dump.history;
    start.origin.taken_us = std::max(start.origin.taken_us, dump.taken_us);
    const bool is_recorded = log->facts.last_dump && log->facts.last_dump->file == dump_status;
    const bool has_the_same_data =
        dump.was_logged && dump.history == log->facts.base.history && dump.taken_us >= log->facts.modified_us;
    // The log may have lost its end, in a power cut or by hand. Then the dump has writes that are nowhere else.
    const bool may_be_replaced = (is_recorded || has_the_same_data) && !log->facts.ends_before(dump);
    if (dump_status && may_be_replaced) start.dump = {dump.taken_us, *dump_status};
    return start;
  }

  if (log) log::warning(log->name + " is not loaded, as the dump is newer");
  log::notice("Loading " + paths.dump);
  progress.total_bytes = dump_status->size;
  // A replica keeps expired keys, since its primary may have extended a deadline in time.
  loader.load_dump(paths.dump, settings.replicaof.empty() ? Loader::ExpiredKeys::kDrop : Loader::ExpiredKeys::kKeep);
  const bool is_own_log =
      log && log->facts.base.is_sardines && (log->facts.is_empty || log->facts.base.history == dump.history);
  return {.origin = dump,
          .log = is_own_log ? log->manifest : std::nullopt,
          .dump = DumpRecord{dump.taken_us, *dump_status}};
}

}  // namespace sardine
