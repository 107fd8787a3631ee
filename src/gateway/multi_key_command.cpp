#include "gateway/multi_key_command.h"

#include "client/errors.h"
#include "engine/command_keys.h"

namespace sardine::gateway {
namespace {

using Kind = pack::Item::Kind;

// After this many tries the keys are locked, since a busy key could otherwise change between every read and its write.
constexpr int kTriesWithoutLock = 3;
constexpr int64_t kPatienceUs = 10 * kSecondUs;
constexpr const char* kTooBusy = "TRYAGAIN Other clients keep changing the keys, so the command was not run";

// Returns whether two items are equal apart from the order of their fields, which the backend does not keep.
bool has_same_value(const pack::Item& one, const pack::Item& other) {
  if (one == other) return true;
  if (one.kind != Kind::kRow || other.kind != Kind::kRow || one.deadline != other.deadline) return false;
  const auto sorted_fields = [](const pack::Item& row) {
    std::vector<std::pair<Bytes, Bytes>> fields;
    row.for_each_field([&](Bytes name, Bytes value) { fields.emplace_back(name, value); });
    std::ranges::sort(fields);
    return fields;
  };
  return one.bytes.size() == other.bytes.size() && sorted_fields(one) == sorted_fields(other);
}

}  // namespace

MultiKeyCommand::MultiKeyCommand(pack::Layout& layout, ScratchEngine& scratch_engine, Replies& replies,
                                 const CommandPlan& plan, Words words, bool resp3)
    : layout_(layout),
      scratch_engine_(scratch_engine),
      replies_(replies),
      plan_(plan),
      words_(words),
      resp3_(resp3),
      end_us_(SystemClock().steady_us() + kPatienceUs) {
  for_each_key(*plan.command, words, [&](Bytes key, uint16_t) { keys_.push_back(key); });
  std::ranges::sort(keys_);
  keys_.erase(std::unique(keys_.begin(), keys_.end()), keys_.end());
  for (const Bytes key : keys_) shares_slot_ = shares_slot_ && layout.slot_of(key) == layout.slot_of(keys_[0]);
}

MultiKeyCommand::~MultiKeyCommand() {
  if (is_locked_) layout_.unlock();
}

bool MultiKeyCommand::is_out_of_time() const { return SystemClock().steady_us() >= end_us_; }

ReplyRange MultiKeyCommand::run() {
  for (int tries = 0;; ++tries) {
    if (!shares_slot_ || tries >= kTriesWithoutLock) lock();
    const bool is_done = shares_slot_ ? try_as_group() : try_in_steps();
    if (is_done) return reply_;
    if (tries > kTriesWithoutLock && is_out_of_time()) throw CommandError(kTooBusy);
  }
}

void MultiKeyCommand::lock() {
  if (is_locked_ || !plan_.command->has(kWrite)) return;
  const std::string error = layout_.lock(keys_);
  if (!error.empty()) throw CommandError(error);
  is_locked_ = true;
}

std::vector<MultiKeyCommand::Change> MultiKeyCommand::apply(KeyAccesses& accesses) {
  accesses.check();
  scratch_engine_.read_clock();
  for (const pack::Access& access : accesses.all) scratch_engine_.put(access.key, access.item);
  reply_ = scratch_engine_.run(*plan_.command, words_, resp3_, replies_);

  std::vector<Change> keys;
  for (pack::Access& access : accesses.all) {
    keys.push_back({&access, access.item});
    scratch_engine_.take(access.key, access.item);
    access.is_guarded = access.is_kept = true;
  }
  std::vector<Change> changes;
  if (plan_.transfer != Transfer::kNone) {
    changes = transfer(keys);
  } else if (plan_.command->has(kWrite)) {
    std::erase_if(keys, [](const Change& key) { return key.access->item == key.before; });
    changes = std::move(keys);
  }
  for (const Change& change : changes) change.access->is_kept = false;
  return changes;
}

// Returns the changes that a RENAME or COPY makes, with the target first. The engine has only a stand-in for a large
// row, so the engine's reply decides whether the command takes effect, and the item is carried over here.
std::vector<MultiKeyCommand::Change> MultiKeyCommand::transfer(std::vector<Change>& keys) {
  const Bytes reply = replies_[reply_];
  if (keys.size() < 2 || reply.starts_with('-') || reply.starts_with(":0")) return {};
  if (keys[0].access->key != words_[2]) std::swap(keys[0], keys[1]);
  pack::Access& target = *keys[0].access;
  target.item = keys[1].before;
  if (target.item.kind == Kind::kLargeRow) target.row_source = {words_[1], moves_value()};
  if (!moves_value()) keys.pop_back();
  return std::move(keys);
}

bool MultiKeyCommand::try_as_group() {
  KeyAccesses accesses(keys_);
  layout_.read(accesses.pointers);
  const std::vector<Change> changes = apply(accesses);
  if (changes.empty()) return true;

  // A target must take a large row's fields before the source is erased with them.
  std::vector<pack::Access*>& group = accesses.pointers;
  std::ranges::partition(group, [&](const pack::Access* access) { return access == changes[0].access; });
  for (pack::Access* access : group) access->joins_previous = access != group[0];
  layout_.write(group);
  accesses.check();
  if (group[0]->is_slot_moving) shares_slot_ = false;
  return !group[0]->has_conflict;
}

bool MultiKeyCommand::try_in_steps() {
  KeyAccesses accesses(keys_);
  layout_.read_whole(accesses.pointers);
  std::vector<Change> changes = apply(accesses);
  if (changes.empty()) return true;

  const std::span<Change> targets = std::span(changes).first(moves_value() ? 1 : changes.size());
  std::vector<pack::Access*> written;
  written.reserve(targets.size());
  for (const Change& target : targets) written.push_back(target.access);
  // If two commands race without a lock, the one that gets the first key goes on, and the other has nothing to undo.
  const pack::Accesses first = pack::Accesses(written).first(1);
  layout_.write(first);
  throw_any_error(first);
  if (first[0]->has_conflict) return false;

  const pack::Accesses others = pack::Accesses(written).subspan(1);
  layout_.write(others);
  const auto has_failed = [](const pack::Access* access) { return access->has_conflict || !access->error.empty(); };
  if (std::ranges::any_of(others, has_failed)) {
    std::erase_if(changes, [&](const Change& change) { return has_failed(change.access); });
    undo(changes);
    throw_any_error(others);
    return false;
  }
  return !moves_value() || erase_source(changes[1], changes[0]);
}

// A large row's fields can change while its record stays the same, so the fields are fetched as the row is erased.
bool MultiKeyCommand::erase_source(Change& source, Change& target) {
  pack::Access& access = *source.access;
  do {
    const Bytes key = access.key;
    access.reset(key);
    layout_.read(std::array{&access});
    if (!access.error.empty() || access.item.kind == Kind::kAbsent) break;
    source.before = access.item;
    if (access.item.kind == Kind::kLargeRow) access.row_commands = {pack::fetch_fields(access, source.before)};
    access.item.clear();
    access.is_guarded = true;
    layout_.write(std::array{&access});
    if (!access.error.empty()) break;
    if (access.has_conflict) continue;
    if (!has_same_value(source.before, target.access->item)) store_moved_item(source, target);
    return true;
  } while (!is_out_of_time());

  // If the source may be gone, the target is the only copy.
  if (!access.error.starts_with(client::kInDoubtError)) undo({&target, 1});
  throw_any_error(std::array{&access});
  return false;
}

void MultiKeyCommand::store_moved_item(const Change& source, const Change& target) {
  pack::Access moved = {target.access->key, source.before};
  layout_.write(std::array{&moved});
  if (moved.error.empty()) return;
  pack::Access restored = {.key = source.access->key, .item = source.before, .is_guarded = true};
  layout_.write(std::array{&restored});
  throw CommandError(moved.error);
}

void MultiKeyCommand::undo(std::span<const Change> changes) {
  std::vector<Bytes> keys;
  keys.reserve(changes.size());
  for (const Change& change : changes) keys.push_back(change.access->key);
  KeyAccesses accesses(keys);
  layout_.read_whole(accesses.pointers);
  std::vector<pack::Access*> restored;
  for (size_t i = 0; i < changes.size(); ++i) {
    pack::Access& access = accesses.all[i];
    if (!access.error.empty() || !has_same_value(access.item, changes[i].access->item)) continue;
    access.item = changes[i].before;
    access.is_guarded = true;
    restored.push_back(&access);
  }
  layout_.write(restored);
}

}  // namespace sardine::gateway
