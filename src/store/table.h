#pragma once

#include <array>

#include "base/function_ref.h"
#include "base/random.h"
#include "store/deadline_index.h"
#include "store/entry.h"
#include "store/page.h"
#include "store/storage.h"

namespace sardine {

// Maps keys to cells, each with an optional deadline. It is a linear-hashing table of packed pages, so it grows and
// shrinks one page at a time.
//
// The table codes and owns its keys. Values are opaque to it: whoever removes or replaces one frees what it refers to.
// Dead keys are found like any other until they are erased. A copy of a table refers to the same blocks, and only
// free_some() frees them.
class Table {
 public:
  struct Item {
    Bytes key;
    Bytes value;
    Deadline deadline;
    uint8_t stamp = 0;
    size_t footprint = 0;
  };

  // The result of find(). Its views are good until the table next changes.
  class Lookup {
   public:
    bool found = false;
    Bytes value;
    Deadline deadline = kNoDeadline;
    uint8_t stamp = 0;

   private:
    friend class Table;

    uint64_t version_ = 0;
    size_t page_ = 0;
    size_t index_ = 0;
    Bytes in_page_;  // Empty when the run has no entry.
    Entry entry_;
    unsigned keyed_member_ = 0;  // The member whose key the entry stores.
    Bytes cell_;
  };

  // It is not given the table, and must not change it.
  using Visitor = FunctionRef<void(const Item&)>;

  explicit Table(Storage& storage);

  Storage& storage() const { return *storage_; }
  // Changes whenever the table does.
  uint64_t version() const { return version_; }
  size_t size() const { return size_; }
  size_t deadline_count() const { return deadline_count_; }
  Deadline mean_deadline() const;
  // No later than any deadline in the table.
  Deadline earliest_deadline() const { return deadlines_.earliest(); }

  Lookup find(const HashedKey& key) const;
  bool is_current(const Lookup& lookup) const { return lookup.version_ == version_; }

  // `lookup` must be current, and for this key. `value` is at most Cell::kCapacity bytes, and not in the table.
  void put(const HashedKey& key, const Lookup& lookup, Bytes value, Deadline deadline = kNoDeadline);
  void erase(const HashedKey& key, const Lookup& lookup);
  // A byte that stays with the key. It is 0, and takes no room, until some key of the run is given one.
  void set_stamp(const HashedKey& key, const Lookup& lookup, uint8_t stamp);

  // Like scan(), but replaces each stamp with the item of `aged` that it indexes.
  uint64_t age_stamps(uint64_t cursor, const std::array<uint8_t, 256>& aged);

  // Visits one page and returns the next cursor, or 0 after the last. A walk from 0 sees every key that is present
  // throughout, however the table changes between calls, and sees a key twice only if the table shrinks.
  uint64_t scan(uint64_t cursor, Visitor visit) const;
  // The same for clients, who want about `count` keys and no more: it can stop inside a page.
  uint64_t scan_some(uint64_t cursor, size_t count, Visitor visit) const;
  void for_each(Visitor visit) const;
  // For a table that does not change. The index is below page_count().
  void visit_page(size_t index, Visitor visit) const;
  // Visits one item, each about as likely as another. The table must not be empty.
  void visit_random(Random& random, Visitor visit) const;

  // Visits a page that may hold deadlines: any of them, or one whose deadline is early. Returns false if there is none.
  enum class Prefer : uint8_t { kAny, kEarly };
  bool visit_page_with_deadlines(Random& random, Prefer prefer, Visitor visit);

  // Erases some dead keys of one page, each after `before_erasing` sees it: at least one, and no more once their
  // packed values come to `max_bytes`. Returns false if no page was due.
  static constexpr size_t kExpiryStepBytes = 1024;
  bool expire_some(int64_t now_ms, Visitor before_erasing, size_t max_bytes = kExpiryStepBytes);
  // Reads only the pages that are due.
  struct DeadCount {
    size_t count = 0;
    Deadline good_until = 0;  // No other key dies before this has passed.
  };
  DeadCount count_dead(int64_t now_ms) const;

  // Like scan() in smaller steps, but recodes the keys, and replaces each value for which `improve` fills the cell and
  // returns true.
  uint64_t recode(uint64_t cursor, FunctionRef<bool(const Item&, Cell&)> improve);

  // Takes the table apart: frees a page, or some of its values, each of which `free_value` sees. Returns whether more
  // remains.
  bool free_some(FunctionRef<void(Bytes value)> free_value);

  // Memory, apart from what the values refer to: the whole table's, and one key's share.
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  size_t directory_bytes() const { return pages_.memory_bytes() + deadlines_.memory_bytes(); }
  size_t deadline_index_bytes() const { return deadlines_.memory_bytes(); }
  static size_t footprint(const Lookup& lookup) { return lookup.cell_.size() + lookup.entry_.shared_bytes_each(); }
  size_t page_count() const { return pages_.size(); }

 private:
  friend class Prefetch;

  Arena& arena() const { return storage_->arena; }
  Page page(size_t index) const { return Page(arena().view(pages_[index])); }
  size_t page_of(uint64_t hash) const {
    const size_t index = hash & mask_;
    return index < pages_.size() ? index : index & mask_ >> 1;
  }
  uint64_t page_mask(uint64_t hash) const;
  uint64_t next_cursor(uint64_t cursor) const;

  // Cells
  void write_cell(Buffer& out, Bytes value, Deadline deadline) const;
  Bytes read_cell(Bytes cell, Deadline& deadline) const;
  void count_deadline(Deadline deadline, int sign);
  void visit_entry(const Entry& entry, Visitor visit) const;

  // The time in a spilled entry, which lets expiry pass over it unread.
  Deadline read_spilled_time(Bytes in_page) const;
  void write_spilled_time(char* spilled, Deadline earliest) const;
  void lower_spilled_time(const Lookup& at, Deadline deadline);
  size_t spilled_size(size_t page_index) const;
  void write_spilled(char* to, BlockId block, size_t page_index) const;

  // Entries
  void add_entry(const HashedKey& key, size_t page_index, Bytes cell);
  void remove_entry(const Lookup& at);
  char* splice_entry(const Lookup& at, size_t offset, size_t removed, size_t inserted);
  void replace_entry(const Lookup& at, Bytes entry);
  void start_run(const HashedKey& key, const Lookup& at, Bytes cell);
  void join_run(const HashedKey& key, const Lookup& at, Bytes cell);
  void leave_run(const HashedKey& key, const Lookup& at);
  void end_run(const HashedKey& key, const Lookup& at);
  void recode_keys(size_t page_index);

  // Pages
  size_t load_per_page() const;
  void rebalance(const HashedKey& changed);
  void split_page();
  void merge_last_page();

  Storage* storage_;
  BlockArray<BlockId> pages_;
  uint64_t mask_ = 0;  // One less than the page count rounded up to a power of two.
  size_t size_ = 0;
  size_t load_ = 0;  // The entries' bytes in pages, and a weight for each.
  uint64_t version_ = 1;
  TemplateHint key_hint_;
  DeadlineIndex deadlines_;
  size_t deadline_count_ = 0;
  // Blocks are aligned for nothing wider than a pointer.
  using WideSum __attribute__((aligned(8))) = __int128_t;
  WideSum deadline_sum_ = 0;

  size_t freed_values_ = 0;  // Of the last page, while the table is being taken apart.
};

}  // namespace sardine
