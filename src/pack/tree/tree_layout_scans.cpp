// This part of the default layout goes through its keys: to list them, to sweep away those that have expired, and to
// evict.
#include <absl/cleanup/cleanup.h>

#include "base/clock.h"
#include "pack/format_v1/record_format.h"
#include "pack/tree/tree_layout.h"

namespace sardine::pack {
namespace {

constexpr size_t kSweptAtOnce = 256;
// A sweep counts as finding much if it erases at least one key in this many.
constexpr size_t kMuchIsOneIn = 10;
constexpr int64_t kSweepSliceUs = 1000;
constexpr int64_t kIdleMs = 100;
// An eviction takes the half of this many keys that would expire first.
constexpr size_t kEvictionCandidates = 512;
constexpr int64_t kLongestEvictionSearchUs = 200'000;

// Returns the letter of the key that holds the record's value and may be gone, or 0 if there is none.
char own_key_of(const Record& record, bool overflows) {
  if (record.form == Form::kLargeRow) return record.payload.size() > sizeof(uint64_t) ? 't' : 'h';
  return overflows && record.deadline != kPermanent ? 'o' : 0;
}

}  // namespace

TreeScan::Position TreeLayout::scan_step(TreeScan::Position from, size_t end_tag, size_t count,
                                         client::Client::RetryPolicy retry_policy, std::vector<ScannedKey>& found) {
  struct LongKey {
    size_t tag;
    std::string field;
  };
  std::vector<LongKey> long_keys;
  const TreeScan::Position next =
      scanner_.step(from, end_tag, count, retry_policy, [&](size_t tag, Bytes field, Bytes head) {
        if (byte_at(field, 0) == kDigestMark) return long_keys.push_back({tag, std::string(field)});
        // A pointer whose run has gone counts as a key that has expired, whose erasure removes it.
        if (head.empty()) return found.push_back({key_of(field), 0});
        const Record record = Record::parse(head, false);
        found.push_back({key_of(field), record.deadline, own_key_of(record, Record::overflows(head))});
      });
  batch_.clear();
  for (const LongKey& key : long_keys) {
    batch_.add({tree_.slot(key.tag)}, {"GET", tree_.own_key(key.tag, 'o', key.field)});
  }
  client_.run(batch_, retry_policy);
  for (size_t i = 0; i < long_keys.size(); ++i) {
    if (batch_[i].is_error()) throw Error(std::string(batch_[i].text()));
    if (batch_[i].is_null()) continue;
    const Record record = Record::parse(batch_[i].text(), true);
    found.push_back({std::string(record.key.value_or("")), record.deadline, own_key_of(record, false)});
  }
  return next;
}

std::set<std::string> TreeLayout::find_gone(std::span<const ScannedKey> found) {
  std::vector<Bytes> doubtful;
  batch_.clear();
  for (const ScannedKey& scanned : found) {
    if (scanned.own_key == 0) continue;
    const Field field(scanned.key);
    doubtful.push_back(scanned.key);
    batch_.add({tree_.slot(field.tag())}, {"EXISTS", tree_.own_key(field.tag(), scanned.own_key, field.bytes())});
  }
  client_.run(batch_);
  std::vector<Bytes> lacking;
  for (size_t i = 0; i < doubtful.size(); ++i) {
    if (batch_[i].text() != "1") lacking.push_back(doubtful[i]);
  }
  // A key may also lack its own key because it has just been given a smaller value.
  KeyAccesses accesses(lacking);
  read_records(accesses.pointers);
  std::set<std::string> gone;
  for (const Access& access : accesses.all) {
    if (!access.error.empty()) throw Error(access.error);
    if (access.item.kind == Item::Kind::kAbsent) gone.emplace(access.key);
  }
  return gone;
}

void TreeLayout::find_unpacked(std::span<const ScannedKey> found, std::vector<std::string>& keys) {
  std::vector<Bytes> names;
  for (const ScannedKey& scanned : found) {
    if (scanned.is_placeholder()) names.push_back(scanned.key);
  }
  const std::vector<std::string> types = plain_keys_.types_of(names);
  for (size_t i = 0; i < names.size(); ++i) {
    if (types[i] == "string" || types[i] == "hash") keys.emplace_back(names[i]);
  }
}

uint64_t TreeLayout::scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) {
  if (!watch_.refusal().empty()) throw Error(watch_.refusal());
  std::vector<ScannedKey> found;
  auto position = TreeScan::Position::of(cursor);
  do {
    position = scan_step(position, kTags, count - found.size(), client::Client::RetryPolicy::kFull, found);
  } while (position.tag < kTags && found.size() < count);

  if (habits.reports_plain_keys) find_unpacked(found, keys);
  const int64_t now = now_ms();
  std::erase_if(found, [&](const ScannedKey& scanned) { return has_passed(scanned.deadline, now); });
  const std::set<std::string> gone = find_gone(found);
  for (ScannedKey& scanned : found) {
    if (!gone.contains(scanned.key)) keys.push_back(std::move(scanned.key));
  }
  return position.cursor();
}

int64_t TreeLayout::maintain() {
  if (watch_.look_if_due()) shared_->models.ensure_all_present();
  // Plain keys need room too, and their writes do not pass through here.
  if (const auto full = watch_.take_full_primary()) fork_tree()->evict_some(*full);
  SystemClock clock;
  const int64_t started_us = clock.steady_us();
  if (started_us < shared_->sweeps.rest_until_us())
    return std::min(kIdleMs, 1 + (shared_->sweeps.rest_until_us() - started_us) / 1000);
  bool found_much = false;
  int64_t now_us = started_us;
  for (; now_us < started_us + kSweepSliceUs && watch_.refusal().empty(); now_us = clock.steady_us()) {
    if (!sweeping_) {
      if (const auto tag = shared_->sweeps.take_due_tag(now_ms())) sweeping_ = {*tag};
    }
    if (!sweeping_) break;
    found_much = sweep_some() || found_much;
  }
  shared_->sweeps.note_work(now_us, now_us - started_us, found_much);
  return found_much ? 1 : kIdleMs;
}

// Scans the next part of the tag being swept, and erases its expired keys and emptied large rows. Returns whether those
// were a good share of the keys that it saw.
bool TreeLayout::sweep_some() {
  const absl::Cleanup restore = [&, before = habits] { habits = before; };
  habits = {.leaves_long_text = true, .ignores_plain_keys = true};
  const size_t tag = sweeping_->tag;
  std::vector<ScannedKey> found;
  try {
    if (client_.owner_of(tree_.slot(tag))->is_stalled()) throw Error("the tag's primary is stalled");
    sweeping_ = scan_step(*sweeping_, tag + 1, kSweptAtOnce, client::Client::RetryPolicy::kNone, found);
  } catch (const Error&) {
    sweeping_ = {tag + 1};
  }
  if (sweeping_->tag != tag) sweeping_.reset();

  const int64_t now = now_ms();
  std::set<std::string> gone;
  try {
    gone = find_gone(found);
  } catch (const Error&) {
    return false;
  }
  std::vector<Bytes> removable;
  std::vector<Bytes> placeholders;
  for (const ScannedKey& scanned : found) {
    if (has_passed(scanned.deadline, now) || gone.contains(scanned.key)) {
      (scanned.is_placeholder() ? placeholders : removable).push_back(scanned.key);
    }
    if (scanned.deadline >= now) shared_->sweeps.note_deadline(tag, scanned.deadline);
  }
  const size_t erased = erase_absent(removable);
  habits.ignores_plain_keys = false;
  erase_absent(placeholders);
  return erased > 0 && kMuchIsOneIn * erased >= found.size();
}

size_t TreeLayout::erase_absent(std::span<const Bytes> keys) {
  KeyAccesses accesses(keys);
  read(accesses.pointers);
  std::erase_if(accesses.pointers, [](const Access* access) {
    return access->item.kind != Item::Kind::kAbsent || !access->error.empty();
  });
  for (Access* access : accesses.pointers) access->is_guarded = true;
  write(accesses.pointers);
  return accesses.pointers.size();
}

bool TreeLayout::evict_some(Slot slot) {
  const client::Node* primary = client_.owner_of(slot);
  Shared::Eviction& eviction = shared_->evictions[primary];
  SystemClock clock;
  const int64_t started_us = clock.steady_us();
  if (!watch_.evicts() || started_us < eviction.rest_until_us) return false;
  is_evicting_ = true;
  habits = {.leaves_long_text = true, .ignores_plain_keys = true};

  std::vector<ScannedKey> found;
  try {
    for (size_t laps = 0;
         found.size() < kEvictionCandidates && laps < 2 && clock.steady_us() < started_us + kLongestEvictionSearchUs;) {
      const TreeScan::Position from = eviction.position;
      eviction.position = client_.owner_of(tree_.slot(from.tag)) != primary
                              ? TreeScan::Position{from.tag + 1}
                              : scan_step(from, is_sharded() ? from.tag + 1 : kTags, kEvictionCandidates,
                                          client::Client::RetryPolicy::kNone, found);
      std::erase_if(
          found, [](const ScannedKey& scanned) { return scanned.deadline == kPermanent || scanned.is_placeholder(); });
      if (eviction.position.tag < kTags) continue;
      eviction.position = {};
      ++laps;
    }
  } catch (const Error&) {
    return false;
  }
  std::ranges::sort(found, {}, [](const ScannedKey& scanned) { return std::tie(scanned.deadline, scanned.key); });
  std::set<Bytes> keys;
  for (const ScannedKey& scanned : std::span(found).first((found.size() + 1) / 2)) keys.insert(scanned.key);

  // A key may have been made permanent since the scan saw it.
  KeyAccesses accesses(keys);
  read(accesses.pointers);
  std::erase_if(accesses.pointers, [](const Access* access) {
    return !access->error.empty() || (access->item.kind != Item::Kind::kAbsent && access->item.deadline == kPermanent);
  });
  for (Access* access : accesses.pointers) {
    access->item.clear();
    access->is_guarded = true;
  }
  write(accesses.pointers);
  if (std::ranges::any_of(accesses.pointers, [](const Access* access) { return access->error.empty(); })) return true;
  const int64_t now_us = clock.steady_us();
  eviction.rest_until_us = now_us + 10 * (now_us - started_us);
  return false;
}

}  // namespace sardine::pack
