#include "transfer/ledger.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/function_ref.h"

namespace sardine::transfer {
namespace {

constexpr uint64_t kSourceMask = Ledger::kMostSources;
constexpr int kSourceBits = std::bit_width(kSourceMask);
constexpr size_t kHeaderBytes = 40;
constexpr size_t kStageBytes = 8;
constexpr size_t kEntryBytes = sizeof(uint64_t);
constexpr size_t kEntriesAtOnce = 8192;
constexpr size_t kSlotsAtOnce = 32;
constexpr uint64_t kFewestSlots = 1 << 16;

// The top bit is set so that no entry is 0. The database is hashed first, since with seeds that are near each other,
// short keys that are near each other would have the same hash.
uint64_t entry_for(int database, Bytes key) {
  const uint64_t seed = XXH3_64bits(&database, sizeof database);
  return (XXH3_64bits_withSeed(key.data(), key.size(), seed) | uint64_t{1} << 63) & ~kSourceMask;
}

Bytes bytes_of(std::span<const uint64_t> entries) {
  return {reinterpret_cast<const char*>(entries.data()), entries.size_bytes()};
}

std::span<uint64_t> read_entries(const RandomAccessFile& file, uint64_t offset, std::span<uint64_t> into) {
  return into.first(file.read_at(offset, {reinterpret_cast<char*>(into.data()), into.size_bytes()}) / kEntryBytes);
}

// Calls `visit` with the entries from an offset to the end of the file, many at a time.
void for_each_part(const RandomAccessFile& file, uint64_t offset, FunctionRef<void(std::span<uint64_t>)> visit) {
  std::vector<uint64_t> room(kEntriesAtOnce);
  for (;; offset += kEntriesAtOnce * kEntryBytes) {
    const std::span<uint64_t> entries = read_entries(file, offset, room);
    if (entries.empty()) return;
    visit(entries);
  }
}

}  // namespace

Ledger::Ledger() : file_(RandomAccessFile::nameless()) {}

Ledger::Ledger(std::string path, Bytes identity) : path_(std::move(path)), identity_(identity), file_(path_) {
  if (!file_.try_lock()) throw std::runtime_error("the same migration is running already, and has " + path_);
  if (file_.size() == 0) {
    set_stage(Stage::kNew);
    return;
  }
  std::string found(kHeaderBytes, '\0');
  file_.read_at(0, found);
  stage_ = std::min(static_cast<Stage>(found[kHeaderBytes - kStageBytes]), Stage::kKept);
  if (found != header() || file_.size() < kHeaderBytes) {
    throw std::runtime_error(path_ + " is not the state of a migration with these sources, target and --match");
  }
  entry_count_ = (file_.size() - kHeaderBytes) / kEntryBytes;
}

std::string Ledger::header() const {
  std::string bytes = fmt::format("sardine ledger 1{:16}{}", identity_, static_cast<char>(stage_));
  bytes.resize(kHeaderBytes);
  return bytes;
}

void Ledger::set_stage(Stage stage) {
  stage_ = stage;
  file_.write_at(0, header());
}

void Ledger::clear() {
  file_.resize(kHeaderBytes);
  set_stage(Stage::kNew);
  unwritten_.clear();
  entry_count_ = 0;
  table_.reset();
}

void Ledger::enter(int database, Bytes key, std::optional<size_t> source) {
  unwritten_.push_back(entry_for(database, key) | (source ? *source + 1 : 0));
  if (unwritten_.size() >= kEntriesAtOnce) flush();
}

void Ledger::flush() {
  file_.write_at(kHeaderBytes + entry_count_ * kEntryBytes, bytes_of(unwritten_));
  entry_count_ += unwritten_.size();
  unwritten_.clear();
}

std::optional<size_t> Ledger::source_of(int database, Bytes key) {
  flush();
  if (entry_count_ == 0) return std::nullopt;
  if (!table_ || tabled_count_ < entry_count_) update_table();
  const uint64_t source = find(entry_for(database, key)).entry & kSourceMask;
  return source == 0 ? std::nullopt : std::optional(source - 1);
}

Ledger::Place Ledger::find(uint64_t entry) const {
  std::array<uint64_t, kSlotsAtOnce> room{};
  for (uint64_t slot = entry >> kSourceBits;;) {
    slot %= slot_count_;
    for (const uint64_t held : read_entries(table_.value(), slot * kEntryBytes, room)) {
      if (held == 0 || ((held ^ entry) & ~kSourceMask) == 0) return {slot, held};
      ++slot;
    }
  }
}

void Ledger::update_table() {
  const bool is_too_full = 4 * (used_slots_ + entry_count_ - tabled_count_) > 3 * slot_count_;
  const bool is_rebuilt = !table_ || is_too_full || entry_count_ > slot_count_;
  if (is_rebuilt) {
    slot_count_ = std::max(kFewestSlots, 3 * entry_count_);
    used_slots_ = tabled_count_ = 0;
    table_ = RandomAccessFile::nameless();
    table_->resize(slot_count_ * kEntryBytes);
  }
  uint64_t sourced_count = 0;
  for_each_part(file_, kHeaderBytes + tabled_count_ * kEntryBytes, [&](std::span<uint64_t> entries) {
    for (const uint64_t entry : entries) {
      const Place place = find(entry);
      table_->write_at(place.slot * kEntryBytes, bytes_of({&entry, 1}));
      used_slots_ += place.entry == 0 ? 1 : 0;
      sourced_count += (entry & kSourceMask) != 0 ? 1 : 0;
      sourced_count -= (place.entry & kSourceMask) != 0 ? 1 : 0;
    }
  });
  if (is_rebuilt && !path_.empty() && 2 * sourced_count < entry_count_) compact();
  tabled_count_ = entry_count_;
}

void Ledger::compact() {
  const std::string next_path = path_ + ".new";
  RandomAccessFile next(next_path);
  next.try_lock();
  next.resize(0);
  next.write_at(0, header());
  uint64_t count = 0;
  for_each_part(table_.value(), 0, [&](std::span<uint64_t> entries) {
    const auto dropped = std::ranges::remove_if(entries, [](uint64_t entry) { return (entry & kSourceMask) == 0; });
    const std::span<uint64_t> kept = entries.first(entries.size() - dropped.size());
    next.write_at(kHeaderBytes + count * kEntryBytes, bytes_of(kept));
    count += kept.size();
  });
  std::filesystem::rename(next_path, path_);
  file_ = std::move(next);
  entry_count_ = count;
}

}  // namespace sardine::transfer
