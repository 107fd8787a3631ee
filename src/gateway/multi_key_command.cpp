#include "gateway/multi_key_command.h"

#include "client/errors.h"

namespace sardine::gateway {
namespace {

using Kind = pack::Item::Kind;

constexpr int64_t kPatienceUs = 10 * kSecondUs;

// Throws the error of the first access that has one, or NeedsBackend if any has met a plain key.
void check(pack::Accesses accesses) {
  pack::throw_any_error(accesses);
  if (std::ranges::any_of(accesses, &pack::Access::is_plain)) throw NeedsBackend();
}

}  // namespace

MultiKeyCommand::MultiKeyCommand(const Job& job, const Step& step)
    : layout_(job.layout()),
      scratch_engine_(job.scratch_engine),
      plan_(*step.plan),
      words_(step.words),
      keys_(step.keys),
      end_us_(SystemClock().steady_us() + kPatienceUs) {
  make_distinct(keys_);
  for (const Bytes key : keys_) shares_slot_ = shares_slot_ && layout_.slot_of(key) == layout_.slot_of(keys_[0]);
}

MultiKeyCommand::~MultiKeyCommand() {
  if (is_locked_) layout_.unlock();
}

bool MultiKeyCommand::is_out_of_time() const { return SystemClock().steady_us() >= end_us_; }

void MultiKeyCommand::run(resp::Writer& out) {
  reply_.use_resp3(out.resp3());
  for (int tries = 0;; ++tries) {
    if (!shares_slot_ || tries >= kTriesWithoutLock) lock();
    // Only a RENAME or COPY within one slot can leave a long text in the backend.
    layout_.habits.leaves_long_text = shares_slot_ && plan_.transfer != Transfer::kNone;
    const bool is_done = shares_slot_ ? try_as_group() : try_in_steps();
    if (is_done) return out.buffer().append(reply_.buffer().view());
    if (tries > kTriesWithoutLock && is_out_of_time()) throw CommandError(kTooBusyError);
  }
}

void MultiKeyCommand::lock() {
  if (is_locked_ || !(shares_slot_ || plan_.command->has(kWrite))) return;
  const std::string error = layout_.lock(keys_);
  if (!error.empty()) throw CommandError(error);
  is_locked_ = true;
}

std::vector<MultiKeyCommand::Change> MultiKeyCommand::apply(pack::KeyAccesses& accesses) {
  check(accesses.pointers);
  scratch_engine_.set_clock(layout_.now_ms());
  for (const pack::Access& access : accesses.all) scratch_engine_.put(access.key, access.item);
  reply_.rewind(0);
  scratch_engine_.run(*plan_.command, words_, reply_);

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
  const Bytes reply = reply_.buffer().view();
  if (keys.size() < 2 || reply.starts_with('-') || reply.starts_with(":0")) return {};
  if (keys[0].access->key != words_[2]) std::swap(keys[0], keys[1]);
  pack::Access& target = *keys[0].access;
  target.item = keys[1].before;
  if (target.item.is_in_backend()) target.row_source = {words_[1], moves_value()};
  if (!moves_value()) keys.pop_back();
  return std::move(keys);
}

bool MultiKeyCommand::try_as_group() {
  pack::KeyAccesses accesses(keys_);
  layout_.read(accesses.pointers);
  const std::vector<Change> changes = apply(accesses);
  if (changes.empty() && keys_.size() < 2) return true;

  // A target must take a large row's fields before the source is erased with them.
  std::vector<pack::Access*>& group = accesses.pointers;
  std::ranges::partition(group,
                         [&](const pack::Access* access) { return !changes.empty() && access == changes[0].access; });
  pack::join(group);
  layout_.write(group);
  check(accesses.pointers);
  if (group[0]->is_slot_moving) shares_slot_ = false;
  return !group[0]->has_conflict;
}

bool MultiKeyCommand::try_in_steps() {
  pack::KeyAccesses accesses(keys_);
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
  check(first);
  if (first[0]->has_conflict) return false;

  const pack::Accesses others = pack::Accesses(written).subspan(1);
  layout_.write(others);
  const auto has_failed = [](const pack::Access* access) { return access->has_conflict || !access->error.empty(); };
  if (std::ranges::any_of(others, has_failed)) {
    std::erase_if(changes, [&](const Change& change) { return has_failed(change.access); });
    undo(changes);
    check(others);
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
    if (!access.error.empty() || access.is_plain) break;
    if (access.has_conflict) continue;
    if (!has_same_value(source.before, target.access->item)) store_moved_item(source, target);
    return true;
  } while (!is_out_of_time());

  // If the source may be gone, the target is the only copy.
  if (!access.error.starts_with(client::kInDoubtError)) undo({&target, 1});
  check(std::array{&access});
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
  pack::KeyAccesses accesses(keys);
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
