#include "gateway/batch_executor.h"

namespace sardine::gateway {
namespace {

constexpr size_t kMaxKeptItemBytes = 1024;

// Returns whether the operation replaces whatever the key holds, and so needs no read.
bool is_blind(const Operation& operation) { return operation.shortcut == Shortcut::kSet; }

// Returns the first of these operations, together with those that must take effect at the same moment.
std::span<Operation> first_atom(std::span<Operation> operations) {
  return operations[0].is_atomic ? first_request(operations) : operations.first(1);
}

// If part of an atomic request has failed then nothing of it was done, and the rest must not be tried again.
void spread_failures(std::span<Operation> operations) {
  for (; !operations.empty(); operations = operations.subspan(first_atom(operations).size())) {
    const std::span<Operation> atom = first_atom(operations);
    const auto failed =
        std::ranges::find_if(atom, [](const Operation& part) { return part.is_answered && part.has_failed; });
    if (atom.size() == 1 || failed == atom.end()) continue;
    for (Operation& part : atom) {
      part.reply = failed->reply;
      part.is_answered = part.has_failed = true;
    }
  }
}

bool is_in_slot(std::span<const Operation> operations, Slot slot) {
  return std::ranges::all_of(operations, [&](const Operation& operation) { return operation.slot == slot; });
}

// Joins the groups of two keys, so that they are written together.
void unite(KeyWork& one, KeyWork& other) {
  KeyWork* larger = one.leader;
  KeyWork* smaller = other.leader;
  if (larger == smaller) return;
  if (larger->group_size < smaller->group_size) std::swap(larger, smaller);
  for (KeyWork* member = smaller; member != nullptr; member = member->next_in_group) member->leader = larger;
  larger->group_tail->next_in_group = smaller;
  larger->group_tail = smaller->group_tail;
  larger->group_size += smaller->group_size;
}

}  // namespace

void BatchExecutor::add(std::span<Operation> operations) {
  if (operations.empty()) return;
  size_t count = operations.size();
  while (count > 0 && !operations[count - 1].writes) --count;
  pipelines_.push_back({.left = operations, .writes_end = operations.data() + count});
}

void BatchExecutor::run() {
  while (!pipelines_.empty()) {
    for (Pipeline& pipeline : pipelines_) plan(pipeline);
    read();
    for (Pipeline& pipeline : pipelines_) enlist(pipeline);
    commit();
    for (Pipeline& pipeline : pipelines_) advance(pipeline);
    end_step();
  }
  const std::string error = layout_.confirm();
  if (!error.empty()) {
    for (Operation* operation : unconfirmed_) operation->fail(error);
  }
  unconfirmed_.clear();
  has_met_moving_slot_ = false;
}

void BatchExecutor::plan(Pipeline& pipeline) {
  size_t count = 0;
  for (Operation& operation : pipeline.left) {
    const bool is_at_limit = count >= pipeline.read_limit && !operation.continues_request;
    if (is_at_limit || (!operation.is_answered && operation.writes)) break;
    ++count;
    if (!operation.is_answered) work_for(operation).is_read = true;
    if (operation.is_atomic) layout_.habits.reads_at_once = true;
  }
  pipeline.early_reads = pipeline.left.first(count);
  pipeline.window = {};
  pipeline.window_keys = 0;
  if (count < std::min(pipeline.left.size(), pipeline.read_limit)) plan_window(pipeline, pipeline.left.subspan(count));
}

void BatchExecutor::plan_window(Pipeline& pipeline, std::span<Operation> rest) {
  const Slot slot = rest[0].slot;
  const std::span<Operation> first = first_request(rest);
  pipeline.is_loose = !keeps_order_ || first.size() > pipeline.key_limit || !is_in_slot(first, slot);
  if (pipeline.is_loose) {
    pipeline.window = keeps_order_ ? first : rest;
    for (Operation& operation : pipeline.window) plan_operation(pipeline, operation);
    return;
  }
  size_t count = 0;
  while (count < rest.size()) {
    const std::span<Operation> request = first_request(rest.subspan(count));
    if (!is_in_slot(request, slot)) break;
    // A read in a window must be checked again when it is written, so reads after the last write wait for the next
    // step.
    const bool has_room =
        request.data() < pipeline.writes_end && pipeline.window_keys + request.size() <= pipeline.key_limit;
    if (!has_room && (request.size() > 1 || !is_in_window(pipeline, request[0]))) break;
    for (Operation& operation : request) plan_operation(pipeline, operation);
    count += request.size();
  }
  pipeline.window = rest.first(count);
}

// One wrong guess undoes a whole window, so the longer the pipeline, the more new keys it takes to start guessing.
void BatchExecutor::plan_operation(Pipeline& pipeline, Operation& operation) {
  if (operation.is_answered) return;
  KeyWork& work = work_for(operation);
  if (work.last_pipeline == &pipeline) return;
  work.last_pipeline = &pipeline;
  ++pipeline.window_keys;
  const size_t keys_at_stake = pipeline.is_loose ? 1 : std::min(pipeline.left.size(), pipeline.key_limit);
  const bool guesses = pipeline.may_guess && operation.plan->command->has(kDenyOom) && new_key_streak_ >= keys_at_stake;
  if (!is_blind(operation) && !guesses) work.is_read = true;
}

bool BatchExecutor::is_in_window(const Pipeline& pipeline, const Operation& operation) const {
  const auto found = by_key_.find(absl::string_view(operation.key().data(), operation.key().size()));
  return found != by_key_.end() && found->second->last_pipeline == &pipeline;
}

KeyWork& BatchExecutor::work_for(Operation& operation) {
  const Bytes key = operation.key();
  KeyWork*& work = by_key_[absl::string_view(key.data(), key.size())];
  if (work == nullptr) {
    if (work_count_ == works_.size()) work_pointers_.push_back(&works_.emplace_back());
    work = work_pointers_[work_count_++];
    work->reset(key);
  }
  operation.work = work;
  return *work;
}

void BatchExecutor::read() {
  accesses_.clear();
  for (KeyWork* work : works()) {
    if (work->is_read) accesses_.push_back(&work->access);
  }
  if (!accesses_.empty()) layout_.read(accesses_);
  layout_.habits.reads_at_once = false;
  scratch_engine_.set_clock(layout_.now_ms());

  // A Cluster's nodes are read at the same time, so reads on different ones have no order to keep.
  const bool orders_reads = keeps_order_ && !layout_.is_sharded();
  for (const Pipeline& pipeline : pipelines_) early_reads_.add(pipeline.early_reads, orders_reads);
  early_reads_.answer(works());
}

// Puts the window's operations in line on their keys. What has been read may show that the window must end sooner.
void BatchExecutor::enlist(Pipeline& pipeline) {
  const auto is_behind = [](const Operation& read) { return !read.is_answered || read.has_met_outage(); };
  if (std::ranges::any_of(pipeline.early_reads, is_behind)) pipeline.window = {};
  KeyWork* previous = nullptr;
  size_t count = 0;
  while (count < pipeline.window.size()) {
    const std::span<Operation> atom = first_atom(pipeline.window.subspan(count));
    if (atom[0].is_answered) {
      count += atom.size();
      continue;
    }
    if (pipeline.is_loose) previous = nullptr;
    const KeyWork* leader = atom[0].work->leader;
    const bool is_too_large = previous != nullptr && previous->leader != leader && !atom[0].continues_request &&
                              previous->leader->group_size + leader->group_size > kMaxGroupKeys;
    if (is_too_large || !admit(atom)) break;
    count += atom.size();
    if (fail_if_unread(atom)) {
      if (pipeline.is_loose || !atom[0].has_met_outage()) continue;
      break;
    }
    for (Operation& operation : atom) {
      KeyWork& work = *operation.work;
      work.append(operation);
      const bool keeps_place = !pipeline.is_loose && (!operation.writes || !pipeline.early_reads.empty());
      if (keeps_place || operation.is_atomic) work.needs_check = true;
      if (previous != nullptr) unite(*previous, work);
      previous = &work;
    }
  }
  if (count == pipeline.window.size()) return;
  // The next window is to be no longer than this one turned out, or all that is cut off would be read again each step.
  pipeline.window = pipeline.window.first(count);
  pipeline.key_limit = std::max<size_t>(1, std::min(count, pipeline.key_limit));
}

bool BatchExecutor::admit(std::span<Operation> operations) const {
  for (Operation& operation : operations) {
    const KeyWork& work = *operation.work;
    // Nothing may follow an HDEL that could empty a large row, and an atomic request cannot be cut there.
    const bool may_empty_row = operation.is_atomic && operation.plan->deletes_fields && work.access.row_size > 0;
    if (may_empty_row || work.is_beyond_lanes(operation)) {
      operation.diversion = Diversion::kNeedsJob;
      return false;
    }
    if (!can_follow(work, operation)) return false;
  }
  return true;
}

bool BatchExecutor::fail_if_unread(std::span<Operation> operations) {
  const auto lacks_read = [](const Operation& operation) {
    const pack::Access& access = operation.work->access;
    return !access.error.empty() && !is_blind(operation) && !(access.is_undecodable && operation.plan->erases);
  };
  if (const auto unread = std::ranges::find_if(operations, lacks_read); unread != operations.end()) {
    for (Operation& operation : operations) operation.fail(unread->work->access.error);
    return true;
  }
  for (const Operation& operation : operations) {
    pack::Access& access = operation.work->access;
    // An empty string stands in for a value that cannot be decoded, so that erasing it counts.
    if (access.is_undecodable && !access.error.empty()) access.item.kind = pack::Item::Kind::kString;
    access.error.clear();
  }
  return false;
}

bool BatchExecutor::can_follow(const KeyWork& work, const Operation& operation) const {
  if (work.operations.first == nullptr) return true;
  // Where a row is stored as text, the text is what other commands see. So after a hash write, they wait for the next
  // step and read the text from the backend.
  if (layout_.stores_rows_as_text()) return operation.is_for_hashes || !work.has_hash_write;
  if (work.access.item.kind != pack::Item::Kind::kLargeRow) return true;
  // A large row's hash and its record are two keys in the backend, which may be on two nodes while their slot moves.
  if (has_met_moving_slot_ && operation.is_for_hashes != work.operations.first->is_for_hashes) return false;
  return work.deleted_fields < work.access.row_size;
}

void BatchExecutor::commit() {
  accesses_.clear();
  scratch_engine_.set_clock(layout_.now_ms());
  for (KeyWork* leader : works()) {
    if (leader->leader != leader || leader->operations.first == nullptr) continue;
    const size_t group_start = accesses_.size();
    bool needs_backend = false;
    for (KeyWork* work = leader; work != nullptr; work = work->next_in_group) {
      needs_backend = apply(*work) || needs_backend;
      work->access.joins_previous = work != leader;
      accesses_.push_back(&work->access);
    }
    if (!needs_backend) accesses_.resize(group_start);
  }
  if (!accesses_.empty()) layout_.commit(accesses_);
  for (KeyWork* work : works()) take_outcome(*work);
}

bool BatchExecutor::apply(KeyWork& work) {
  pack::Access& access = work.access;
  const Operation& first = *work.operations.first;
  work.is_guess = !work.is_read && !is_blind(first);
  const bool needs_only_hash = access.item.kind == pack::Item::Kind::kLargeRow && !work.has_other_than_hash;
  access.is_guarded = !is_blind(first) && !needs_only_hash;
  if (work.is_read && !is_blind(first) && first.plan->command->has(kDenyOom)) {
    new_key_streak_ = access.version.empty() ? new_key_streak_ + 1 : 0;
  }
  access.is_kept = !applier_.apply(work.operations.first, access);
  return !access.is_kept || work.is_guess || work.needs_check || !access.row_commands.empty();
}

// Marks the key's operations as answered, unless the commit had a conflict. If the commit failed, the writes get its
// error, and the reads are left to be tried again.
void BatchExecutor::take_outcome(KeyWork& work) {
  const pack::Access& access = work.access;
  for (Operation* operation = work.operations.first; operation != nullptr; operation = operation->next_on_key) {
    if (!access.error.empty()) {
      if (operation->writes) operation->fail(access.error);
    } else if (access.is_plain || (access.is_slot_moving && operation->is_atomic)) {
      operation->diversion = Diversion::kNeedsJob;
    } else if (access.must_wait) {
      operation->diversion = Diversion::kMustWait;
    } else if (!access.has_conflict) {
      operation->is_answered = true;
      if (access.awaits_confirmation && operation->writes) unconfirmed_.push_back(operation);
    }
  }
}

void BatchExecutor::adjust_limits(Pipeline& pipeline) {
  const auto first_unanswered = std::ranges::find(pipeline.early_reads, false, &Operation::is_answered);
  if (first_unanswered != pipeline.early_reads.end()) {
    pipeline.read_limit = 2 * (1 + static_cast<size_t>(first_unanswered - pipeline.early_reads.begin()));
  } else if (pipeline.early_reads.size() >= pipeline.read_limit) {
    pipeline.read_limit *= 2;
  }

  bool has_conflict = false;
  bool has_guessed = false;
  bool is_slot_moving = false;
  for (const Operation& operation : pipeline.window) {
    if (operation.is_answered) continue;
    has_conflict = true;
    has_guessed = has_guessed || operation.work->is_guess;
    is_slot_moving = is_slot_moving || operation.work->access.is_slot_moving;
  }
  if (is_slot_moving) {
    pipeline.key_limit = 1;
    has_met_moving_slot_ = true;
  } else if (has_guessed) {
    pipeline.may_guess = false;
    new_key_streak_ = 0;
  } else if (has_conflict) {
    pipeline.key_limit = std::max<size_t>(1, pipeline.window_keys / 2);
  } else {
    pipeline.key_limit = std::min(2 * pipeline.key_limit, kMaxWindowKeys);
  }
}

void BatchExecutor::advance(Pipeline& pipeline) {
  const std::span<Operation> taken = pipeline.left.first(pipeline.early_reads.size() + pipeline.window.size());
  spread_failures(taken);
  adjust_limits(pipeline);
  const size_t size_before = pipeline.left.size();
  // An operation that was diverted as it was about to be enlisted lies in the request after the window.
  const std::span<Operation> rest = pipeline.left.subspan(taken.size());
  const size_t looked_at = taken.size() + (rest.empty() ? 0 : first_atom(rest).size());
  const auto ends_pipeline = [](const Operation& operation) {
    return operation.diversion != Diversion::kNone || operation.has_met_outage();
  };
  if (std::ranges::any_of(pipeline.left.first(looked_at), ends_pipeline)) pipeline.left = {};
  while (!pipeline.left.empty() && pipeline.left[0].is_answered) pipeline.left = pipeline.left.subspan(1);

  pipeline.fruitless_steps = pipeline.left.size() == size_before ? pipeline.fruitless_steps + 1 : 0;
  if (pipeline.fruitless_steps < kMostFruitlessSteps) return;
  pipeline.left[0].diversion = Diversion::kNeedsJob;
  pipeline.left = {};
}

void BatchExecutor::end_step() {
  for (KeyWork* work : works()) {
    std::string& bytes = work->access.item.bytes;
    if (bytes.capacity() > kMaxKeptItemBytes) std::string().swap(bytes);
  }
  work_count_ = 0;
  by_key_.erase(by_key_.begin(), by_key_.end());
  std::erase_if(pipelines_, [](const Pipeline& pipeline) { return pipeline.left.empty(); });
}

}  // namespace sardine::gateway
