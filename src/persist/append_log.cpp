#include "persist/append_log.h"

#include <fmt/core.h>

namespace sardine {
namespace {

void draft_manifest(FileSystem& files, const Paths& paths, const Manifest& manifest) {
  const auto file = files.open(paths.temporary_manifest, FileSystem::Mode::kReplace);
  file->append(manifest.print());
  file->sync();
}

void replace_manifest(FileSystem& files, const Paths& paths) {
  // The names that the manifest lists must be durable before the manifest is.
  files.sync_folder(paths.log_folder);
  files.rename(paths.temporary_manifest, paths.manifest);
  files.sync_folder(paths.log_folder);
}

}  // namespace

uint64_t AppendLog::size_of(const Manifest::Part& part) const {
  return files_.status(Paths(keyspace_.settings).in_log_folder(part.name)).value_or(FileStatus{}).size;
}

void AppendLog::resume() {
  const Manifest::Part& last = manifest_.increments.back();
  base_bytes_ = size_of(*manifest_.base);
  older_increment_bytes_ = 0;
  for (const Manifest::Part& part : manifest_.increments) older_increment_bytes_ += &part == &last ? 0 : size_of(part);
  auto file = files_.open(Paths(keyspace_.settings).in_log_folder(last.name), FileSystem::Mode::kAppend);
  // After a crash, some of what has just been loaded may be only in the kernel's cache.
  file->sync();
  switch_to(std::move(file), size_of(last));
  is_listed_ = true;
}

void AppendLog::switch_to(std::unique_ptr<File> file, uint64_t size) {
  auto next = std::make_unique<LogFile>(std::move(file), size, keyspace_.clock);
  keyspace_.effects.log.send_to(next.get());
  file_ = std::move(next);
}

void AppendLog::close() {
  keyspace_.effects.log.send_to(nullptr);
  if (file_) file_->sync();
  file_.reset();
  is_listed_ = false;
}

// Returns the first part numbered above `after` that has no file. An existing file may belong to a log that was not
// loaded.
Manifest::Part AppendLog::unused_part(int64_t after, Bytes ending) const {
  for (int64_t number = after + 1;; ++number) {
    std::string name = fmt::format("{}.{}.{}", keyspace_.settings.appendfilename, number, ending);
    if (!files_.status(Paths(keyspace_.settings).in_log_folder(name))) return {std::move(name), number};
  }
}

std::function<void()> AppendLog::begin_rewrite() {
  const Paths paths(keyspace_.settings);
  files_.make_folder(paths.log_folder);
  files_.sync_folder(paths.folder);
  if (file_) {
    // Otherwise a power cut could keep the new increment and lose the end of this one.
    keyspace_.effects.log.flush();
    file_->retry();
    file_->sync();
    if (file_->unsynced_bytes() > 0 || file_->has_sync_failed()) is_listed_ = false;
  }

  rewritten_ = {.base = unused_part(manifest_.base ? manifest_.base->number : 0, "base.rdb")};
  if (is_listed_ && file_->size() == 0) {
    rewritten_.increments = {manifest_.increments.back()};
  } else if (keyspace_.settings.appendonly) {
    const auto increment =
        unused_part(manifest_.increments.empty() ? 0 : manifest_.increments.back().number, "incr.aof");
    auto file = files_.open(paths.in_log_folder(increment.name), FileSystem::Mode::kReplace);
    if (is_listed_) {
      Manifest longer = manifest_;
      longer.increments.push_back(increment);
      draft_manifest(files_, paths, longer);
      replace_manifest(files_, paths);
      manifest_ = std::move(longer);
      older_increment_bytes_ += file_->size();
    }
    switch_to(std::move(file), 0);
    rewritten_.increments = {increment};
  }

  return [&files = files_, paths, replaced = manifest_.names(), rewritten = rewritten_] {
    draft_manifest(files, paths, rewritten);
    files.rename(paths.temporary_base, paths.in_log_folder(rewritten.base->name));
    replace_manifest(files, paths);
    const std::vector<std::string> kept = rewritten.names();
    for (const std::string& name : replaced) {
      if (std::ranges::count(kept, name) == 0) files.remove(paths.in_log_folder(name));
    }
  };
}

void AppendLog::end_rewrite(bool committed) {
  if (committed) {
    manifest_ = rewritten_;
    is_listed_ = file_ != nullptr;
    base_bytes_ = size_of(*manifest_.base);
    older_increment_bytes_ = 0;
  } else if (!is_listed_) {
    close();
    // Once the base has its name, the manifest may list the increment although the commit failed.
    const Paths paths(keyspace_.settings);
    if (size_of(*rewritten_.base) > 0) return;
    for (const Manifest::Part& unused : rewritten_.increments) files_.remove(paths.in_log_folder(unused.name));
  }
}

}  // namespace sardine
