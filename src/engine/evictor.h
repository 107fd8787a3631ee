#pragma once

#include <deque>
#include <vector>

#include "engine/database.h"

namespace sardine {

// Chooses keys to evict, by maxmemory-policy. It samples a few pages, and takes the coldest eighth of their keys.
class Evictor {
 public:
  Evictor(DatabaseContext& context, std::deque<Database>& databases, Random& random)
      : context_(context), databases_(databases), random_(random) {}

  void set_policy(Bytes name, bool tracks_idle_time);

  // Returns false if the policy allows no key to go. `spared` is sorted, and its keys stay in every database.
  bool evict_one(Words spared = {});
  bool may_evict() const { return order_ != Order::kNever && !context_.keeps_dead; }

 private:
  enum class Order : uint8_t { kNever, kRandom, kByUse, kByDeadline };

  struct Victim {
    int64_t coldness;
    size_t key_offset;
    size_t key_size;
    uint8_t stamp;
    Deadline deadline;
  };

  size_t eligible_keys(const Table& table) const { return only_with_deadline_ ? table.deadline_count() : table.size(); }
  Database* draw_database();
  bool choose_victims(Words spared);
  void consider(const Table::Item& item, bool is_spared);

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  Random& random_;
  Order order_ = Order::kNever;
  bool only_with_deadline_ = false;

  Database* database_ = nullptr;
  std::vector<Victim> victims_;  // Of that database, the coldest last.
  Buffer keys_;
};

}  // namespace sardine
