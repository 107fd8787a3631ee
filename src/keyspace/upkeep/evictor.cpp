#include "keyspace/upkeep/evictor.h"

#include <algorithm>
#include <numeric>

namespace sardine {
namespace {

// A page that was sampled lately has lost its cold keys.
constexpr size_t kMinSampledPages = 3;
constexpr size_t kMinSampledKeys = 64;
// Neighbours tend to be used together, so a run is one choice however many keys it has.
constexpr size_t kMinSampledRuns = 32;
constexpr size_t kMaxDraws = 24;
constexpr size_t kSampledPerVictim = 8;
// When this many candidates in a row must be spared, almost no other keys are left.
constexpr size_t kMaxSparedInARow = 64;
// A key that takes no more than this, with its stamp, frees next to nothing by itself.
constexpr size_t kMaxPackedFootprint = 2;
constexpr size_t kMaxKeptKeyBytes = size_t{64} * 1024;

}  // namespace

void Evictor::set_policy(Bytes name, bool tracks_idle_time) {
  using Mode = UseTracker::Mode;
  Mode mode = Mode::kOff;
  if (name.ends_with("-lru")) {
    mode = Mode::kRecency;
    order_ = Order::kByUse;
  } else if (name.ends_with("-lfu")) {
    mode = Mode::kFrequency;
    order_ = Order::kByUse;
  } else if (name.ends_with("-random")) {
    order_ = Order::kRandom;
  } else if (name.ends_with("-ttl")) {
    order_ = Order::kByDeadline;
  } else {
    order_ = Order::kNever;
  }
  context_.uses.set_mode(mode == Mode::kOff && tracks_idle_time ? Mode::kRecency : mode);
  only_with_deadline_ = name.starts_with("volatile-");
  victims_.clear();
}

// A victim may have been chosen some commands ago, and is spared if it has been used or given another deadline since.
bool Evictor::evict_one(Words spared) {
  if (!may_evict()) return false;
  size_t spared_in_a_row = 0;
  while (spared_in_a_row < kMaxSparedInARow + spared.size() && (!victims_.empty() || choose_victims(spared))) {
    const Victim victim = victims_.back();
    victims_.pop_back();
    const HashedKey key = context_.storage.hash(keys_.view().substr(victim.key_offset, victim.key_size));
    const Table::Lookup lookup = database_->table().find(key);
    if (!lookup.found || lookup.stamp != victim.stamp || lookup.deadline != victim.deadline) continue;
    if (std::ranges::binary_search(spared, key.text)) {
      ++spared_in_a_row;
      continue;
    }
    database_->evict(key, lookup);
    return true;
  }
  return false;
}

Database* Evictor::draw_database() {
  Database* drawn = nullptr;
  size_t keys = 0;
  for (Database& database : databases_) {
    const size_t eligible = eligible_keys(database.table());
    keys += eligible;
    if (eligible > 0 && random_.below(keys) < eligible) drawn = &database;
  }
  return drawn;
}

bool Evictor::choose_victims(Words spared) {
  database_ = draw_database();
  if (database_ == nullptr) return false;
  if (keys_.capacity() > kMaxKeptKeyBytes) {
    keys_.release();
  } else {
    keys_.clear();
  }

  sample_ = {};
  sample_pages(spared);
  if (victims_.empty()) return false;
  if (order_ == Order::kByDeadline) {
    // Deadlines come in clusters, and the cut may have reached into a much later one.
    drop_warmer_than(std::midpoint(sample_.cut, std::ranges::max(victims_, {}, &Victim::coldness).coldness));
  }
  std::ranges::sort(victims_, {}, &Victim::coldness);
  return true;
}

// The sample is cut after each page, so that the warm keys of a large one take no memory.
void Evictor::sample_pages(Words spared) {
  const Table& table = database_->table();
  std::vector<size_t> visited;
  for (size_t draws = 0; visited.size() < table.page_count() && (draws < kMaxDraws || sample_.keys == 0); ++draws) {
    const std::optional<size_t> page = draw_page();
    if (!page) break;
    if (std::ranges::find(visited, *page) != visited.end()) continue;
    visited.push_back(*page);
    table.visit_page(*page,
                     [&](const Table::Item& item) { consider(item, std::ranges::binary_search(spared, item.key)); });
    if (visited.size() < kMinSampledPages || sample_.keys < kMinSampledKeys) continue;
    if (sample_.runs >= kMinSampledRuns) break;
    keep_coldest();
  }
  keep_coldest();
}

std::optional<size_t> Evictor::draw_page() {
  Table& table = database_->table();
  if (!only_with_deadline_) return random_.below(table.page_count());
  return table.draw_page_with_deadlines(random_,
                                        order_ == Order::kByDeadline ? Table::Prefer::kEarly : Table::Prefer::kAny);
}

// Keys that tie with the last of the coldest are kept too, so that a packed run goes whole.
void Evictor::keep_coldest() {
  const size_t wanted = (sample_.keys + kSampledPerVictim - 1) / kSampledPerVictim;
  if (victims_.empty() || victims_.size() < wanted) return;
  const auto last = victims_.end() - static_cast<ptrdiff_t>(wanted);
  std::ranges::nth_element(victims_, last, {}, &Victim::coldness);
  drop_warmer_than(last->coldness);
}

void Evictor::drop_warmer_than(int64_t cut) {
  sample_.cut = cut;
  std::erase_if(victims_, [&](const Victim& victim) { return victim.coldness < cut; });
}

// The parts of a run have the same tag, so they count once.
void Evictor::note_run(Bytes key) {
  const uint8_t tag = context_.storage.hash(key).tag();
  if (!sample_.tags[tag]) ++sample_.runs;
  sample_.tags[tag] = true;
  has_noted_run_ = true;
}

void Evictor::consider(const Table::Item& item, bool is_spared) {
  // Ties are broken at random. Neighbours share their luck, because a packed run frees little until most of it has
  // gone.
  constexpr int kChanceBits = 16;
  if (!item.follows_neighbour || item.footprint > kMaxPackedFootprint) {
    chance_ = static_cast<int64_t>(random_.below(1 << kChanceBits));
  }
  if (!item.follows_neighbour) has_noted_run_ = false;
  if (only_with_deadline_ && item.deadline == kNoDeadline) return;
  ++sample_.keys;
  if (!has_noted_run_ && sample_.runs < kMinSampledRuns) note_run(item.key);

  auto coldness = chance_;
  if (order_ == Order::kByUse) coldness += int64_t{context_.uses.coldness(item.stamp)} << kChanceBits;
  if (order_ == Order::kByDeadline) coldness = -item.deadline;
  if (is_spared) coldness = INT64_MIN;
  if (coldness < sample_.cut) return;
  victims_.push_back({coldness, keys_.size(), item.key.size(), item.stamp, item.deadline});
  keys_.append(item.key);
}

}  // namespace sardine
