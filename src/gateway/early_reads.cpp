#include "gateway/early_reads.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

namespace sardine::gateway {
namespace {

// Large rows are read after all other keys, and atomic requests are checked then, so those count as the latest moment.
constexpr uint64_t kRowMoment = UINT64_MAX;

void take_back(std::span<Operation> reads) {
  for (Operation& read : reads) {
    if (!read.writes) read.is_answered = false;
  }
}

}  // namespace

void EarlyReads::add(std::span<Operation> reads, bool keeps_order) {
  uint64_t latest = 0;
  while (!reads.empty()) {
    const std::span<Operation> request = first_request(reads);
    bool is_diverted = false;
    for (Operation& read : request) {
      if (read.is_answered || !read.work->is_beyond_lanes(read)) continue;
      read.diversion = Diversion::kNeedsJob;
      is_diverted = true;
    }
    if (is_diverted && request[0].is_atomic) return;
    add_request(reads, keeps_order, latest);
    if (is_diverted) return;
    reads = reads.subspan(request.size());
  }
}

void EarlyReads::add_request(std::span<Operation> reads, bool keeps_order, uint64_t& latest) {
  const std::span<Operation> request = first_request(reads);
  const uint64_t earliest_allowed = keeps_order ? latest : 0;
  const auto is_of_another_moment = [&](const Operation& read) {
    return read.work->access.read_moment != request[0].work->access.read_moment;
  };
  if (request[0].is_atomic && !request[0].is_answered && std::ranges::any_of(request, is_of_another_moment)) {
    scattered_.push_back(reads);
    latest = kRowMoment;
  }
  for (Operation& read : request) {
    if (read.is_answered || read.diversion != Diversion::kNone) continue;
    const pack::Access& access = read.work->access;
    if (!access.error.empty()) {
      read.fail(access.error);
    } else if (read.is_for_hashes && access.item.kind == pack::Item::Kind::kLargeRow) {
      row_reads_.push_back({access.key, Applier::row_command_for(read)});
      if (keeps_order) doubts_.push_back({&read, reads});
      latest = kRowMoment;
    } else {
      read.work->early_reads.append(read);
      if (access.read_moment < earliest_allowed) doubts_.push_back({&read, reads});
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
  if (!scattered_.empty()) check_at_once();
  scattered_.clear();
  if (!doubts_.empty()) check_again();
  doubts_.clear();
}

void EarlyReads::check_at_once() {
  std::deque<pack::Access> guards;
  std::vector<pack::Access*> accesses;
  std::vector<const pack::Access*> leaders;
  for (const std::span<Operation> reads : scattered_) {
    absl::flat_hash_set<const KeyWork*> seen;
    for (const Operation& read : first_request(reads)) {
      if (!seen.insert(read.work).second) continue;
      const pack::Access& found = read.work->access;
      accesses.push_back(&guards.emplace_back(pack::Access{.key = found.key,
                                                           .version = found.version,
                                                           .is_guarded = true,
                                                           .is_kept = true,
                                                           .joins_previous = seen.size() > 1}));
      if (seen.size() == 1) leaders.push_back(accesses.back());
    }
  }
  layout_.commit(accesses);
  for (size_t i = 0; i < scattered_.size(); ++i) {
    const std::span<Operation> request = first_request(scattered_[i]);
    if (std::ranges::any_of(request, &Operation::has_failed)) continue;
    if (!leaders[i]->error.empty()) {
      request[0].fail(leaders[i]->error);
    } else if (leaders[i]->has_conflict) {
      take_back(scattered_[i]);
    }
  }
}

void EarlyReads::check_again() {
  const auto is_on_large_row = [](const Operation& read) {
    return read.is_for_hashes && read.work->access.row_size > 0;
  };
  std::deque<pack::Access> again;
  std::vector<pack::Access*> accesses;
  absl::flat_hash_map<const KeyWork*, const pack::Access*> by_work;
  for (const Doubt& doubt : doubts_) {
    const KeyWork* work = doubt.read->work;
    if (is_on_large_row(*doubt.read) || by_work.contains(work)) continue;
    accesses.push_back(&again.emplace_back(pack::Access{work->access.key}));
    by_work[work] = accesses.back();
  }
  if (!accesses.empty()) layout_.read(accesses);

  const Operation* undone_end = nullptr;
  for (const auto& [doubtful, reads] : doubts_) {
    if (reads.data() + reads.size() == undone_end) continue;
    const Operation& read = *doubtful;
    const bool stands = is_on_large_row(read) ? read.is_answered
                                              : by_work[read.work]->error.empty() && !by_work[read.work]->is_plain &&
                                                    by_work[read.work]->version == read.work->access.version;
    if (stands) continue;
    take_back(reads);
    undone_end = reads.data() + reads.size();
  }
}

}  // namespace sardine::gateway
