#pragma once

#include <bitset>
#include <deque>
#include <optional>
#include <vector>

#include "keyspace/database.h"

namespace sardine {

// Chooses keys to evict, by maxmemory-policy. It samples random pages, and takes the coldest eighth of their keys.
class Evictor {
 public:
  Evictor(DatabaseContext& context, std::deque<Database>& databases, Random& random)
      : context_(context), databases_(databases), random_(random) {}

  // Sets the maxmemory-policy, and puts the UseTracker in the mode that the policy needs. With `tracks_idle_time`,
  // recency is tracked even under a policy that needs no stamps.
  void set_policy(Bytes name, bool tracks_idle_time);

  // Evicts one key, and returns false if the policy allows none to go. No key named in `spared` is evicted, in any
  // database. `spared` must be sorted.
  bool evict_one(Words spared = {});
  bool may_evict() const { return order_ != Order::kNever && !context_.keeps_expired; }

 private:
  enum class Order : uint8_t { kNever, kRandom, kByUse, kByDeadline };

  struct Victim {
    int64_t coldness;   // The key with the highest value is evicted first.
    size_t key_offset;  // This is where the key's text starts in `keys_`.
    size_t key_size;
    uint8_t stamp;
    Deadline deadline;
  };

  // Describes the keys that have been considered since `victims_` was last empty.
  struct Sample {
    size_t keys = 0;
    size_t runs = 0;          // Counting stops once there are enough. A lone key counts as a run.
    std::bitset<256> tags;    // These are the tags of the runs that were counted.
    int64_t cut = INT64_MIN;  // A key that is warmer than this is not kept as a victim.
  };

  size_t eligible_keys(const Table& table) const { return only_with_deadline_ ? table.deadline_count() : table.size(); }
  // Picks a database at random, weighted by its eligible keys. Returns null if none has any.
  Database* draw_database();
  // Fills `victims_` from a sample of one database, and returns whether it found any.
  bool choose_victims(Words spared);
  // Considers the keys of random pages, none twice, until they offer enough choice.
  void sample_pages(Words spared);
  // Returns the index of a page that may have keys that the policy allows to go, or nothing if there is none.
  std::optional<size_t> draw_page();
  // Leaves in `victims_` only the sample's coldest eighth.
  void keep_coldest();
  void drop_warmer_than(int64_t cut);
  // Counts the key's run in the sample, unless it is there already.
  void note_run(Bytes key);
  // Adds the key to `victims_` if the policy allows it to go. A spared key ranks last.
  void consider(const Table::Item& item, bool is_spared);

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  Random& random_;
  Order order_ = Order::kNever;
  bool only_with_deadline_ = false;

  Database* database_ = nullptr;
  Sample sample_;
  std::vector<Victim> victims_;  // Candidates from `database_`. The coldest is last.
  int64_t chance_ = 0;           // This breaks ties for the key that was last considered.
  bool has_noted_run_ = false;   // The sample counts the run of the key that was last considered.
  Buffer keys_;                  // The text of the candidates' keys.
};

}  // namespace sardine
