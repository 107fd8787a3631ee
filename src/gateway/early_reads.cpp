#include "gateway/early_reads.h"

#include <absl/container/flat_hash_map.h>

namespace sardine::gateway {
namespace {

// Large rows are read after all other keys, so their reads count as the latest moment.
constexpr uint64_t kRowMoment = UINT64_MAX;

}  // namespace

void EarlyReads::add(std::span<Operation> reads, bool keeps_order) {
  uint64_t latest = 0;
  // The keys of one request need no order among themselves.
  uint64_t latest_before_request = 0;
  for (size_t i = 0; i < reads.size(); ++i) {
    Operation& read = reads[i];
    if (!read.continues_request) latest_before_request = latest;
    if (read.is_answered) continue;
    const pack::Access& access = read.work->access;
    if (!access.error.empty()) {
      read.reply = replies_.add_error(access.error);
      read.is_answered = true;
    } else if (read.is_for_hashes && access.item.kind == pack::Item::Kind::kLargeRow) {
      row_reads_.push_back({access.key, applier_.row_command_for(read)});
      if (keeps_order) doubts_.push_back(reads.subspan(i));
      latest = kRowMoment;
    } else {
      read.work->early_reads.append(read);
      if (keeps_order && access.read_moment < latest_before_request) doubts_.push_back(reads.subspan(i));
      latest = std::max(latest, access.read_moment);
    }
  }
}

void EarlyReads::answer(std::span<KeyWork* const> works) {
  for (KeyWork* work : works) {
    applier_.apply(work->early_reads.first, work->access);
    for (Operation* read = work->early_reads.first; read != nullptr; read = read->next_on_key) read->is_answered = true;
  }
  if (!row_reads_.empty()) layout_.read_large_rows(row_reads_);
  row_reads_.clear();
  if (!doubts_.empty()) check_again();
  doubts_.clear();
}

// Reads the doubtful keys again. Where one has changed, or a large row was gone, this takes back the answers to that
// read and to the reads behind it.
void EarlyReads::check_again() {
  const auto is_on_large_row = [](const Operation& read) {
    return read.is_for_hashes && read.work->access.row_size > 0;
  };
  std::deque<pack::Access> again;
  std::vector<pack::Access*> accesses;
  absl::flat_hash_map<const KeyWork*, const pack::Access*> by_work;
  for (const std::span<Operation> reads : doubts_) {
    const KeyWork* work = reads[0].work;
    if (is_on_large_row(reads[0]) || by_work.contains(work)) continue;
    accesses.push_back(&again.emplace_back(pack::Access{work->access.key}));
    by_work[work] = accesses.back();
  }
  if (!accesses.empty()) layout_.read(accesses);

  const Operation* undone_end = nullptr;
  for (const std::span<Operation> reads : doubts_) {
    if (reads.data() + reads.size() == undone_end) continue;
    const Operation& read = reads[0];
    const bool stands = is_on_large_row(read) ? read.is_answered
                                              : by_work[read.work]->error.empty() &&
                                                    by_work[read.work]->version == read.work->access.version;
    if (stands) continue;
    for (Operation& later : reads) {
      if (!later.writes()) later.is_answered = false;
    }
    undone_end = reads.data() + reads.size();
  }
}

}  // namespace sardine::gateway
