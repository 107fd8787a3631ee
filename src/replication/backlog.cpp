#include "replication/backlog.h"

#include <algorithm>
#include <system_error>

#include "base/log.h"

namespace sardine {
namespace {

constexpr size_t kChunkBytes = size_t{64} * 1024;
constexpr uint64_t kSpillBytes = uint64_t{32} << 20;

}  // namespace

void Backlog::restart(uint64_t offset) {
  spills_.clear();
  chunks_.clear();
  memory_start_ = end_ = offset;
}

void Backlog::configure(size_t memory_bytes, uint64_t needed_from, const std::string& temporary_path) {
  max_memory_bytes_ = memory_bytes;
  needed_from_ = needed_from;
  temporary_path_ = temporary_path;
  drop_old_bytes();
}

void Backlog::take(Bytes commands) {
  while (!commands.empty()) {
    if (chunks_.empty() || chunks_.back().size() == kChunkBytes) {
      drop_old_bytes();
      chunks_.emplace_back().reserve(kChunkBytes);
    }
    const Bytes part = commands.substr(0, kChunkBytes - chunks_.back().size());
    chunks_.back() += part;
    end_ += part.size();
    commands.remove_prefix(part.size());
  }
}

void Backlog::drop_old_bytes() {
  while (!spills_.empty() && spills_.front().end <= needed_from_) spills_.pop_front();
  while (memory_bytes() >= max_memory_bytes_ + kChunkBytes) {
    if (memory_start_ + kChunkBytes > needed_from_) spill(chunks_.front());
    chunks_.pop_front();
    memory_start_ += kChunkBytes;
  }
}

void Backlog::spill(Bytes chunk) {
  try {
    // Each file takes a descriptor, so they grow with the lag.
    const uint64_t file_bytes = std::max(kSpillBytes, (memory_start_ - start()) / 2);
    if (spills_.empty() || spills_.back().end - spills_.back().start >= file_bytes) {
      spills_.push_back({memory_start_, memory_start_, files_.open(temporary_path_, FileSystem::Mode::kReplace)});
      files_.remove(temporary_path_);
    }
    spills_.back().file->append(chunk);
    spills_.back().end += chunk.size();
  } catch (const std::system_error& error) {
    log::warning(std::string("Cannot keep writes for a slow replica: ") + error.what());
    spills_.clear();
    needed_from_ = UINT64_MAX;
  }
}

size_t Backlog::read(uint64_t offset, Buffer& out) const {
  if (offset == end_) return 0;
  if (offset >= memory_start_) {
    const Bytes part =
        Bytes(chunks_[(offset - memory_start_) / kChunkBytes]).substr((offset - memory_start_) % kChunkBytes);
    out.append(part);
    return part.size();
  }
  const Spill& spill = *std::ranges::find_if(spills_, [&](const Spill& each) { return offset < each.end; });
  const size_t count = spill.file->read(offset - spill.start, {out.room(kChunkBytes), kChunkBytes});
  out.extend(count);
  return count;
}

}  // namespace sardine
