#pragma once

#include <new>
#include <utility>

#include "engine/command_table.h"
#include "store/table/key_locality.h"
#include "store/table/prefetch.h"
#include "types/any.h"

namespace sardine {

// Works ahead in a pipeline of requests. It looks up each request's command, hashes its first key, and prefetches that
// key in steps while earlier commands run, so that the request need not wait for memory when its turn comes. For a
// series of requests to one large collection, it prefetches their fields or members.
class Lookahead {
 public:
  // Holds what has been worked out about one request. `command` is null if it is unknown.
  struct Upcoming {
    const Command* command = nullptr;
    bool has_key = false;
    bool repeats_key = false;  // The request before has the same key.
    Prefetch prefetch;
    HashedKey key;
  };

  Lookahead(std::span<const Words> requests, const CommandTable& commands, Storage& storage, KeyLocality& locality)
      : requests_(requests),
        commands_(commands),
        storage_(storage),
        locality_(locality),
        prefetches_(requests.size() > 1 && Prefetch::is_worthwhile(storage) && !locality.is_cached()) {}

  // Returns the next request's command and key, and advances the prefetches. Call it once for each request. The
  // reference is good until the next call. `table` is a guess at the table that later requests will use.
  const Upcoming& next(const Table& table) {
    if (!prefetches_) {
      if (newest_ == current_) resolve(newest_++);
      if (newest_ < requests_.size()) resolve(newest_++);
    }
    for (; prefetches_ && newest_ <= current_ + (Prefetch::kSteps - 1) * kGroup; newest_ += kGroup) {
      for (size_t index = newest_; index < std::min(newest_ + kGroup, requests_.size()); ++index) resolve(index);
      step_all(table, std::make_index_sequence<Prefetch::kSteps>());
    }
    const Upcoming& upcoming = window_[current_ % window_.size()];
    if (upcoming.repeats_key && upcoming.command->member_at > 0 && current_ >= members_end_) {
      prefetch_members(upcoming, table);
    }
    ++current_;
    return upcoming;
  }

  // Returns the command of the request after the one that next() last returned, or null if there is none.
  const Command* following() const {
    return current_ > 0 && current_ < requests_.size() ? window_[current_ % window_.size()].command : nullptr;
  }

 private:
  // Requests are prefetched in groups of this many. A prefetch that misses the TLB stalls, but the stalls of a group
  // overlap.
  static constexpr size_t kGroup = 4;

  // Looks up the command of the request at `index` and hashes its key, and stores both in `window_`.
  Upcoming& resolve(size_t index) {
    const Words words = requests_[index];
    Upcoming& upcoming = window_[index % window_.size()];
    const Command* command = upcoming.command = commands_.resolve(words);
    upcoming.has_key = command != nullptr && command->keys[0].first == 1 && words.size() > 1;
    upcoming.repeats_key = false;
    if (!upcoming.has_key) return upcoming;
    const Upcoming& previous = window_[(index - 1) % window_.size()];
    upcoming.repeats_key = index > 0 && previous.has_key && is_same_word(previous.key.text, words[1]);
    if (upcoming.repeats_key) {
      upcoming.key = previous.key;
      upcoming.key.text = words[1];
    } else {
      new (&upcoming.key) HashedKey(words[1], storage_.options.secret);
    }
    upcoming.prefetch = Prefetch(command->has(kWrite) ? Prefetch::Purpose::kWrite : Prefetch::Purpose::kRead);
    locality_.note(upcoming.key);
    return upcoming;
  }

  // Different keys mostly differ at their ends, which one test then shows.
  static bool is_same_word(Bytes one, Bytes other) {
    if (one.empty() || other.empty()) return one.size() == other.size();
    return ((one.size() ^ other.size()) | static_cast<uint8_t>(one.back() ^ other.back())) == 0 && one == other;
  }

  // Prefetches the first member of the current request, and of those after it that have the same command and key.
  [[gnu::noinline]] void prefetch_members(const Upcoming& current, const Table& table) {
    const size_t member_at = current.command->member_at;
    const Words first = requests_[current_];
    members_end_ = current_ + kPrefetchedMembers;
    const Table::Lookup found = table.find(current.key);
    if (!found.found || !holds_object(found.value())) return;
    std::array<Bytes, kPrefetchedMembers> members;
    size_t count = 0;
    for (const Words words : requests_.subspan(current_, std::min(members.size(), requests_.size() - current_))) {
      if (words.size() > member_at && is_same_word(words[1], first[1]) && words[0] == first[0])
        members[count++] = words[member_at];
    }
    Any(storage_, found.value(), first[1]).prefetch_members({members.data(), count});
  }

  template <size_t... Steps>
  void step_all(const Table& table, std::index_sequence<Steps...>) {
    (step<Steps>(table), ...);
  }

  // Does this step of the prefetch for the group that is `Step` groups before `newest_`.
  template <size_t Step>
  void step(const Table& table) {
    if (newest_ < Step * kGroup) return;
    const size_t first = newest_ - Step * kGroup;
    for (size_t index = first; index < std::min(first + kGroup, requests_.size()); ++index) {
      Upcoming& upcoming = window_[index % window_.size()];
      if (upcoming.has_key && !upcoming.repeats_key) upcoming.prefetch.step<Step>(table, upcoming.key);
    }
  }

  std::span<const Words> requests_;
  const CommandTable& commands_;
  Storage& storage_;
  KeyLocality& locality_;
  bool prefetches_;
  // This ring holds the requests that are being prefetched.
  std::array<Upcoming, std::bit_ceil(Prefetch::kSteps* kGroup)> window_;
  size_t current_ = 0;      // This is the index of the request that next() returns next.
  size_t members_end_ = 0;  // The members of the requests before this index have been prefetched.
  size_t newest_ = 0;       // This is the index of the first request in the next group to be looked up.
};

}  // namespace sardine
