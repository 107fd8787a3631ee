#pragma once

#include "pack/tree_locks.h"
#include "pack/tree_reader.h"

namespace sardine::pack {

// Stores records and runs large rows' commands, through write_script().
class TreeWriter {
 public:
  TreeWriter(client::Client& client, Tree& tree, TreeReader& reader, TreeLocks& locks, size_t backend_entries)
      : client_(client), tree_(tree), reader_(reader), locks_(locks), backend_entries_(backend_entries) {}

  // An empty record erases the key, unless the access keeps its item. `large_row` is the fields to put in its hash,
  // each after four bytes of size.
  void add(Access& access, const Field& field, Bytes record, Bytes large_row);
  // Makes the writes that have been added, and sets each access's conflict or error.
  void run();

 private:
  // One of the script's entries.
  struct Write {
    Access* access;
    Field field;
    size_t tag;
    bool runs_row_commands = false;
    size_t start = 0;  // In `bytes_`.
    size_t record_size = 0;
    size_t large_row_size = 0;
    bool guessed_run = false;
  };
  using Group = std::span<Write>;
  using Groups = std::vector<Group>;

  void push(const Write& write, bool joins_previous);
  // These add the groups that cannot be written yet to `waiting`. The first returns those whose slots are being moved.
  Groups write_to_settled_slots(Groups groups, Groups& waiting);
  void write_to_moving_slots(const Groups& groups, Groups& waiting);
  void take_outcomes(resp::Reply reply, std::span<const Group> groups, Groups& waiting);

  resp::Writer& begin_script(const client::Route& route, Bytes key, std::span<const Group> groups);
  static bool needs_header(Group group);
  std::optional<Bytes> quick_form(const Write& write, Bytes record);
  size_t word_count(const Write& write) const;
  void add_group(resp::Writer& out, Group group);
  void add_words(resp::Writer& out, Bytes bucket, const Write& write, bool may_be_quick);
  void add_row_commands(resp::Writer& out, const Write& write);
  Bytes record_of(const Write& write) const { return bytes_.view().substr(write.start, write.record_size); }
  void fail(Bytes error, std::span<const Group> groups) const;

  client::Client& client_;
  Tree& tree_;
  TreeReader& reader_;
  TreeLocks& locks_;
  size_t backend_entries_;
  client::Batch batch_;
  std::vector<Write> writes_;
  std::vector<size_t> group_sizes_;
  Buffer bytes_;
};

}  // namespace sardine::pack
