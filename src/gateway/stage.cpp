#include "gateway/stage.h"

#include "engine/command_keys.h"

namespace sardine::gateway {
namespace {

// On a Cluster each change of slot costs a pipeline a trip to the backend, for which the lane's other clients wait.
constexpr size_t kMaxSlotChanges = 32;

bool is_diverted(const Operation& operation) {
  return !operation.is_answered && operation.diversion != Diversion::kNone;
}

// A Cluster answers TRYAGAIN to a command on several keys of a moving slot, and nothing may overtake it then.
bool may_be_sent_again(const Operation& operation) {
  if (!operation.is_plain) return false;
  size_t keys = 0;
  for_each_key(*operation.plan->command, operation.words, [&](Bytes /*key*/, uint16_t /*flags*/) { ++keys; });
  return keys > 1;
}

}  // namespace

bool Stage::needs_fiber(Agenda& agenda, const Request& request) {
  const std::span<Operation> operations = agenda.operations_of(request);
  const auto next = std::ranges::find(operations, false, &Operation::is_answered);
  if (next == operations.end()) return request.is_job();
  return next->is_atomic ? std::ranges::any_of(operations, is_diverted) : is_diverted(*next);
}

bool Stage::choose(Agenda& agenda) {
  entries_.clear();
  bool has_several_lanes = false;
  bool has_write = false;
  size_t slot_changes = 0;
  Slot written_slot = 0;
  const std::span<Request> pending = agenda.pending();
  for (const Request& request : pending.first(std::min(pending.size(), most_requests_))) {
    const std::span<Operation> operations = agenda.operations_of(request);
    if (!entries_.empty() && needs_fiber(agenda, request)) break;
    const bool is_cluster = request.backend->client().is_cluster();
    const size_t earlier_entries = entries_.size();
    bool adds_lane = false;
    bool has_diverted = false;
    for (Operation& operation : operations) {
      if (operation.is_answered) continue;
      has_diverted = is_diverted(operation);
      if (has_diverted) break;
      entries_.push_back({&request.backend->lane_for(operation), &operation, &request});
      adds_lane = adds_lane || entries_.back().lane != entries_[0].lane;
      has_write = has_write || operation.writes;
    }
    if (keeps_order_ && earlier_entries > 0 && (has_several_lanes || adds_lane) && (has_write || !is_cluster)) {
      entries_.resize(earlier_entries);
      break;
    }
    has_several_lanes = has_several_lanes || adds_lane;
    if (has_diverted) break;
    if (!is_cluster || entries_.size() == earlier_entries) continue;
    const Operation& first = operations[0];
    if (keeps_order_ && first.writes && !first.is_plain && first.slot != written_slot) {
      written_slot = first.slot;
      ++slot_changes;
    }
    if (slot_changes >= kMaxSlotChanges || may_be_sent_again(first)) break;
  }
  return has_several_lanes;
}

size_t Stage::start(Agenda& agenda, Lane::Listener& listener) {
  const bool has_several_lanes = choose(agenda);
  copies_.clear();
  if (!has_several_lanes && entries_.back().operation - entries_[0].operation + 1 == std::ssize(entries_)) {
    submitted_ = {entries_[0].operation, entries_.size()};
    entries_[0].lane->submit(submitted_, listener);
    return 1;
  }
  std::ranges::stable_sort(entries_, std::less(), &Entry::lane);
  for (size_t i = 0; i < entries_.size(); ++i) {
    copies_.emplace_back(*entries_[i].operation).continues_request =
        i > 0 && entries_[i].request == entries_[i - 1].request;
  }
  submitted_ = copies_;
  size_t pieces = 0;
  for (size_t start = 0, end = 0; start < entries_.size(); start = end, ++pieces) {
    while (end < entries_.size() && entries_[end].lane == entries_[start].lane) ++end;
    entries_[start].lane->submit(submitted_.subspan(start, end - start), listener);
  }
  return pieces;
}

void Stage::finish(Agenda& agenda) {
  for (size_t i = 0; i < copies_.size(); ++i) {
    copies_[i].continues_request = entries_[i].operation->continues_request;
    *entries_[i].operation = copies_[i];
  }
  agenda.refuse_rest_after_outage(submitted_);
  most_requests_ = std::ranges::any_of(submitted_, is_diverted) ? 1 : std::min(most_requests_, SIZE_MAX / 2) * 2;
  constexpr size_t kMaxKeptEntries = 2048;
  if (entries_.size() <= kMaxKeptEntries) return;
  std::vector<Entry>().swap(entries_);
  std::vector<Operation>().swap(copies_);
}

}  // namespace sardine::gateway
