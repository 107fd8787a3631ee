#pragma once

#include <array>
#include <optional>

#include "base/function_ref.h"
#include "base/random.h"
#include "store/storage.h"
#include "store/table/deadline_index.h"
#include "store/table/entry.h"
#include "store/table/page.h"

namespace sardine {

// Maps keys to cells, each with an optional deadline. It is a linear-hashing table of packed pages, so it grows and
// shrinks one page at a time.
//
// The table codes and owns its keys. Values are opaque to it, so whoever removes or replaces one must free what it
// refers to. Expired keys are found like any other until they are erased. A copy of a table refers to the same blocks,
// and only free_some() frees them.
class Table {
 public:
  // Describes one key to a Visitor. Its views are good only during that call.
  struct Item {
    Bytes key;
    Bytes value;
    Deadline deadline;
    uint8_t stamp = 0;
    size_t footprint = 0;            // The key's share of the table's memory, which may be 0 in a packed run.
    bool follows_neighbour = false;  // The item before this one was of the same run.
  };

  // Holds the result of find().
  class Lookup {
   public:
    // Returns the key's value. The view is good until the table next changes, the arena is compacted, or this lookup is
    // destroyed.
    Bytes value() const& { return unpacked_.empty() ? in_entry_ : unpacked_.view(); }
    Bytes value() const&& = delete;

    bool found = false;
    uint8_t stamp = 0;
    Deadline deadline = kNoDeadline;

   private:
    friend class Table;

    // This is the table's version at the time of the lookup.
    uint64_t version_ = 0;
    // These are the index of the key's page, and the index in that page of the entry that has the key or would have it.
    size_t page_ = 0;
    size_t index_ = 0;
    BlockId page_id_ = BlockId::kNone;
    Bytes in_page_;              // These are the entry's bytes in the page. They are empty when there is no such entry.
    Entry entry_;                // This means nothing if `in_page_` is empty.
    size_t rank_ = 0;            // This is the rank that the key has in the entry, or would have.
    unsigned keyed_member_ = 0;  // The member whose key the entry stores.
    // The value is in `unpacked_` if the entry does not hold it as it is.
    Bytes in_entry_;
    Cell unpacked_;
  };

  // A Visitor is called with items of the table, and must not change the table.
  using Visitor = FunctionRef<void(const Item&)>;

  explicit Table(Storage& storage);

  Storage& storage() const { return *storage_; }
  // Returns a number that changes whenever the table does.
  uint64_t version() const { return version_; }
  size_t size() const { return size_; }
  size_t deadline_count() const { return deadline_count_; }
  // Returns the mean of the keys' deadlines, or kNoDeadline if no key has one.
  Deadline mean_deadline() const;
  // Returns a time that is no later than any deadline in the table.
  Deadline earliest_deadline() const { return deadlines_.earliest(); }

  Lookup find(const HashedKey& key) const;
  // Returns whether the table is unchanged since the lookup was made.
  bool is_current(const Lookup& lookup) const { return lookup.version_ == version_; }

  // Adds the key, or replaces its value and deadline. `lookup` must be current, and for this key. `value` must be at
  // most Cell::kCapacity bytes, and must not lie in the table.
  void put(const HashedKey& key, const Lookup& lookup, Bytes value, Deadline deadline = kNoDeadline);
  // Removes the key. `lookup` must be current, and must have found the key.
  void erase(const HashedKey& key, const Lookup& lookup);
  // Sets the key's stamp, which is a byte that stays with the key. Stamps are 0, and take no room, until some key of
  // the run is given one. `lookup` must be current, and must have found the key.
  void set_stamp(const HashedKey& key, const Lookup& lookup, uint8_t stamp);

  // Replaces each stamp `s` in one page with `aged[s]`. It takes and returns a cursor as scan() does.
  uint64_t age_stamps(uint64_t cursor, const std::array<uint8_t, 256>& aged);

  // Visits one page and returns the next cursor, or 0 after the last. A scan from 0 sees every key that is present
  // throughout, however the table changes between calls, and sees a key twice only if the table shrinks.
  uint64_t scan(uint64_t cursor, Visitor visit) const;
  // Works as scan() does, but stops inside a page once it has visited `count` keys. It may visit a few more.
  uint64_t scan_some(uint64_t cursor, size_t count, Visitor visit) const;
  void for_each(Visitor visit) const;
  // Visits the items of one page. The index must be below page_count(). Going through the pages by index sees each key
  // once only if the table does not change meanwhile.
  void visit_page(size_t index, Visitor visit) const;
  // Visits one item, each about as likely as another. The table must not be empty.
  void visit_random(Random& random, Visitor visit) const;

  enum class Prefer : uint8_t { kAny, kEarly };
  // Returns the index of a page that may hold deadlines, or nothing if no page may. kAny picks the page at random, and
  // kEarly favours pages whose keys expire soon.
  std::optional<size_t> draw_page_with_deadlines(Random& random, Prefer prefer);

  static constexpr size_t kExpiryStepBytes = 1024;
  // A page is due when its earliest deadline may have passed. Erases expired keys from one due page, calling
  // `before_erasing` for each, until their packed values come to `max_bytes`. Returns false if no page was due.
  bool expire_some(int64_t now_ms, Visitor before_erasing, size_t max_bytes = kExpiryStepBytes);
  struct ExpiredCount {
    size_t count = 0;
    Deadline good_until = 0;  // No other key expires until this time has passed.
  };
  // Counts the keys that have expired and are not yet erased. It reads only the pages that are due.
  ExpiredCount count_expired(int64_t now_ms) const;

  // Does one step of a recoding pass, which covers a page or part of one, and returns the next cursor, or 0 at the end.
  // It recodes the keys, and replaces each value for which `improve` fills the cell and returns true. Integers
  // may be passed over, and so are the values of a run if `is_wanted` returns false for one of its keys.
  uint64_t recode(uint64_t cursor, FunctionRef<bool(Bytes key)> is_wanted,
                  FunctionRef<bool(const Item&, Cell&)> improve);

  // Does one step of destroying the table. It calls `free_value` for some of the last page's values, and frees the page
  // once all of them are done. Returns whether more remains.
  bool free_some(FunctionRef<void(Bytes value)> free_value);

  // Returns the table's memory, without what the values refer to.
  size_t memory_bytes(Sizing sizing = Sizing::kSampled) const;
  // Returns the memory of the array of pages and of the deadline index.
  size_t directory_bytes() const { return pages_.memory_bytes() + deadlines_.memory_bytes(); }
  size_t deadline_index_bytes() const { return deadlines_.memory_bytes(); }
  // Returns a found key's share of the table's memory, without what its value refers to.
  static size_t footprint(const Lookup& lookup);
  // Returns whether a found key could be given this deadline without taking more room.
  static bool has_room_for(const Lookup& lookup, Deadline deadline) {
    return lookup.entry_.is_run() ? lookup.entry_.cells().has_room_for(lookup.rank_, deadline)
                                  : lookup.deadline != kNoDeadline;
  }
  size_t page_count() const { return pages_.size(); }

 private:
  friend class Prefetch;

  Arena& arena() const { return storage_->arena; }
  Page page(size_t index) const { return Page(arena().view(pages_[index])); }
  size_t page_of(uint64_t hash) const {
    // A branch here would be mispredicted for as many as half of the keys.
    return hash & mask_ >> ((hash & mask_) < pages_.size() ? 0 : 1);
  }
  // Returns a mask of the low bits that all the hashes in this hash's page share.
  uint64_t page_mask(uint64_t hash) const;
  // Returns the scan cursor of the page after this cursor's, or 0 after the last page.
  uint64_t next_cursor(uint64_t cursor) const;

  Entry entry(Bytes in_page) const { return {in_page, *storage_}; }
  // Fills in where the entry of the key's run with this tag is, and returns false if there is none.
  bool find_entry(const HashedKey& key, uint8_t tag, Lookup& at) const;
  bool find_in_page(const HashedKey& key, const Page& searched, uint8_t tag, Lookup& at) const;
  // Adds the deadline to the count and the sum of deadlines, or takes it off if `sign` is -1. It ignores kNoDeadline.
  void count_deadline(Deadline deadline, int sign);
  // Sets the page's time in the deadline index to its earliest deadline, and returns whether it was that already.
  bool correct_page_time(size_t index);
  // Calls `visit` for each key of the entry.
  void visit_entry(const Entry& entry, Visitor visit) const;
  // Calls `visit` for the keys of the entry from rank `first` up to but not including `end`.
  void visit_ranks(const Entry& entry, size_t first, size_t end, Visitor visit) const;

  // These are the two ways of visit_random().
  void draw_by_entry(Random& random, Visitor visit) const;
  void draw_by_page(Random& random, Visitor visit) const;

  // An entry that is too large for its page is spilled to a block of its own. The page may keep a time for it that is
  // no later than its earliest deadline, so that expiry can pass over the entry without reading it. These read, write
  // and lower that time.
  Deadline read_spilled_time(Bytes in_page) const;
  void write_spilled_time(char* spilled, Deadline earliest) const;
  void lower_spilled_time(const Lookup& at, Deadline deadline);
  // Returns the size of the reference that stands in this page for a spilled entry, with its time if the page keeps
  // them.
  size_t spilled_size(size_t page_index) const;
  // Writes such a reference to `block`.
  void write_spilled(char* to, BlockId block, size_t page_index) const;

  // These change entries. insert_entry() and remove_entry() leave the uses of the entry's key to the caller.
  void add_lone_key(const HashedKey& key, size_t page_index, const TimedCell& timed);
  void insert_entry(size_t page_index, uint8_t tag, Bytes entry, bool is_part);
  void remove_entry(const Lookup& at);
  void release_key(const Entry& entry);
  // Replaces `removed` bytes at `offset` in the entry with `inserted` bytes for the caller to fill, and returns the
  // entry's start. The entry moves out of its page or back in, as its new size requires.
  char* splice_entry(const Lookup& at, size_t offset, size_t removed, size_t inserted);
  // Returns the entry's start, for changes that keep its size.
  char* edit_entry(const Lookup& at);
  void replace_entry(const Lookup& at, Bytes entry);
  void patch_entry(const Lookup& at, const CellPatch& patch);
  // Writes a lone key's entry afresh. `coded_key` and the cell may lie in the entry.
  void rewrite_lone_key(const Lookup& at, Bytes coded_key, const TimedCell& timed);

  // Adds the key to a lone key's entry, which becomes a run of two.
  void start_run(const HashedKey& key, const Lookup& at, const TimedCell& timed);
  // Adds the key to an entry that is already a run, or replaces its cell there. Returns whether reshape_run() is due.
  bool put_in_run(const HashedKey& key, const Lookup& at, const TimedCell& timed);
  // Removes the key from an entry that has others.
  void leave_run(const HashedKey& key, const Lookup& at);
  // Removes the key from a run of two, which leaves a lone key.
  void end_run(const HashedKey& key, const Lookup& at);
  // Moves parts out of the entry that has this key if it is too large, or moves it to the main entry if it is a small
  // part.
  // It also makes the key raw if the entry wants that.
  void reshape_run(const HashedKey& key);
  void replace_run_key(const Lookup& at, Bytes coded_key);
  bool should_move_part_out(const Entry& main) const;
  bool should_move_back(const Entry& part) const;
  void move_part_out(const HashedKey& key, const Lookup& main);
  void move_part_back(const HashedKey& key, const Lookup& part);
  // Returns how many bytes of whole cells a run's main entry may have.
  size_t max_main_cell_bytes() const;

  // Appends the run's cells to `out` as a new CellArray, and returns true, if `improve` replaces any.
  bool recode_run(const Entry& run, FunctionRef<bool(const Item&, Cell&)> improve, Buffer& out) const;
  // Does reshape_run() for each entry of the page that needs it.
  void reshape_runs(size_t page_index);
  // Codes again those keys of the page that a newer template or model suits.
  void recode_keys(size_t page_index);

  // Returns the mean load for each page above which the table grows.
  size_t load_per_page() const;
  size_t max_page_bytes() const;
  // Ends each change to the table. It raises the version, and splits or merges pages as the load and the size of the
  // changed key's page require.
  void rebalance(const HashedKey& changed) {
    ++version_;
    const size_t load = entry_load_ + size_;
    if (load > most_load_ || load < least_load_ || has_oversized_page_) split_or_merge_pages(changed);
  }
  void split_or_merge_pages(const HashedKey& changed);
  // Adds a page, and moves to it the entries that now hash there.
  void split_page();
  void merge_last_page();
  void rearrange() { arrangement_ = ++storage_->last_arrangement; }

  Storage* storage_;
  BlockArray<BlockId> pages_;
  uint64_t mask_ = 0;         // One less than the page count rounded up to a power of two.
  uint64_t arrangement_ = 0;  // While this stays the same, each hash has the same page, in the same block.
  size_t size_ = 0;
  size_t entry_count_ = 0;
  // This is the entries' bytes in pages, plus a fixed weight for each entry. The load is that plus one for each key.
  size_t entry_load_ = 0;
  // The pages suit any load from the first of these to the second, unless a change has made one of them too large.
  size_t least_load_ = 0;
  size_t most_load_ = 0;
  bool has_oversized_page_ = false;
  size_t largest_run_ = 1;  // No entry has ever had more keys than this.
  uint64_t version_ = 1;
  // This remembers the templates that lately fitted the table's keys.
  TemplateHint key_hint_;
  DeadlineIndex deadlines_;
  size_t deadline_count_ = 0;
  // Blocks are aligned for nothing wider than a pointer.
  using WideSum __attribute__((aligned(8))) = __int128_t;
  WideSum deadline_sum_ = 0;

  size_t freed_values_ = 0;  // How many values of the last page free_some() has freed.
};

}  // namespace sardine
