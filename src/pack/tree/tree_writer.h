#pragma once

#include "base/function_ref.h"
#include "pack/tree/tree_locks.h"
#include "pack/tree/tree_reader.h"

namespace sardine::pack {

// Stores records, and runs commands on large rows, by calling write_script() in the backend. A large row is a row that
// is too large for a record, and has a hash of its own. tree.h explains tags, buckets, leaves and runs.
class TreeWriter {
 public:
  // `backend_entries` is the most entries that a hash in the backend can have and stay a listpack.
  TreeWriter(client::Client& client, Tree& tree, TreeReader& reader, TreeLocks& locks, size_t backend_entries)
      : client_(client), tree_(tree), reader_(reader), locks_(locks), backend_entries_(backend_entries) {}

  // Says what the script does besides writing, and how run() behaves.
  struct Modes {
    bool gives_ttls = false;
    bool minds_plain_keys = false;
    bool waits = true;  // See Habits.
  };
  // Tries to free memory on the primary of a slot, and returns whether it did.
  using RoomMaker = FunctionRef<bool(Slot)>;

  // Queues a write. The bytes are copied, but the access must stay alive until run() returns. An empty record erases
  // the key. If the access has `is_kept` set, though, the key's record is left as it is. For a large row, `large_row`
  // holds a letter as the script takes it, and the names and values to put in its hash, each preceded by its size in
  // four bytes.
  void add(Access& access, const Field& field, Bytes record, Bytes large_row);
  // Carries out the queued writes, and sets each access's conflict or error. A write that is held up by a lock or a
  // moving slot is retried for up to 10 seconds.
  void run(const Modes& modes, RoomMaker make_room);

 private:
  // Describes one entry in the script's arguments.
  struct Write {
    // An entry stores a record, runs the access's row commands, checks its watch token, or carries out its move.
    enum class Kind : uint8_t { kRecord, kRowCommands, kWatch, kMove };

    bool runs_row_commands() const { return kind == Kind::kRowCommands; }

    Access* access;
    Field field;
    size_t tag;
    Kind kind = Kind::kRecord;
    size_t start = 0;  // The offset in `bytes_` of the record, which the large row's fields follow.
    size_t record_size = 0;
    // This is the size in `bytes_` of the large row's fields, or of the name of the hash that they come from, with the
    // letter that says which.
    size_t large_row_size = 0;
    // This is true if the entry was sent with a run as its likely bucket, going by the placement hint.
    bool guessed_run = false;
  };
  // A group's writes are carried out together, or not at all. This is not the group of a Field.
  using Group = std::span<Write>;
  using Groups = std::vector<Group>;

  // Appends a write to the last group if `joins_previous` is true, and otherwise to a new group.
  void push(const Write& write, bool joins_previous);
  // These three add the groups that cannot be written yet to `waiting`. write_to_settled_slots() returns the groups
  // whose slots are being moved, which are for write_to_moving_slots(). take_outcomes() reads one script's reply into
  // the accesses, and updates what the Tree knows about where keys are.
  Groups write_to_settled_slots(Groups groups, Groups& waiting);
  void write_to_moving_slots(const Groups& groups, Groups& waiting);
  void take_outcomes(resp::Reply reply, std::span<const Group> groups, Groups& waiting);

  // Starts a call of the script in `batch_`, with `key` as its declared key. The caller must then write the entries of
  // `groups` to the returned writer.
  resp::Writer& begin_script(const client::Route& route, Bytes key, std::span<const Group> groups);
  // Returns whether the script must be told that these writes form a group. It must if there are several, and any of
  // them can have a conflict.
  bool needs_header(Group group) const;
  // Returns the record as its likely bucket would hold it, if the script can store or compare it there with one call.
  // Otherwise returns nullopt.
  std::optional<Bytes> quick_form(const Write& write, Bytes record);
  // Returns how many of the script's arguments the write's entry takes.
  size_t word_count(const Write& write) const;
  // Writes a group's entries as arguments of the script, guessing the bucket of each.
  void add_group(resp::Writer& out, Group group);
  // Writes the entry for one record. If `may_be_quick` is true, it uses quick_form() where it can.
  void add_words(resp::Writer& out, Bytes bucket, const Write& write, bool may_be_quick);
  // Writes the entry that runs the access's row commands.
  void add_row_commands(resp::Writer& out, const Write& write);
  // Writes the entry for a watch or a move.
  void add_condition(resp::Writer& out, const Write& write);
  // Returns the name of the hash on which the access's row commands run.
  Bytes hash_of(const Write& write) { return hash_of(*write.access, write.field); }
  Bytes hash_of(const Access& access, const Field& field);
  // Takes the TTLs off the hashes whose records these groups are about to write in a moving slot.
  void persist_hashes(const Groups& groups);
  void take_tokens(const Groups& groups);
  Bytes record_of(const Write& write) const { return bytes_.view().substr(write.start, write.record_size); }
  // Gives the error to the groups' accesses. If the backend is out of memory and some of the writes need memory, the
  // others get a conflict instead, so that they can be tried again by themselves.
  void fail(Bytes error, std::span<const Group> groups) const;

  client::Client& client_;
  Tree& tree_;
  TreeReader& reader_;
  TreeLocks& locks_;
  size_t backend_entries_;
  Modes modes_;
  // These are the groups that a full backend has refused in the current try, and its error.
  Groups refused_;
  std::string out_of_memory_;
  client::Batch batch_;
  std::vector<Write> writes_;
  // This says how many consecutive elements of `writes_` each group has.
  std::vector<size_t> group_sizes_;
  // This holds the records and the large rows' fields of the queued writes.
  Buffer bytes_;
};

}  // namespace sardine::pack
