// In a namespace with patterns, a name that matches is normally packed. It belongs to a plain key of the backend while
// it holds a list, a set or another type that is not packed, and while the backend itself must run a command on it.
//
// Whoever sends the backend such a command first *pins* the name. A pinned name gets no packed write, so it cannot come
// to hold both kinds of key. Any number of clients may pin a name, and a pin lapses if its holders die. When the last
// of them has gone, a string or a hash that is left in the plain key is *adopted*, which packs it.
//
// Adoption leaves a *trace* for two seconds, so that a reader who has looked for the record just before, and for the
// plain key just after, does not conclude that there is neither. On a Cluster the two are in different slots. There a
// command that may have made a plain key leaves a trace too, for the writer who looked for that key just before. There
// the record is also written before the plain key is erased. Until then the trace has no TTL, which marks the plain key
// as a *leftover*, in case the adopter dies.
//
// A value that is unpacked leaves a *placeholder*, which is a record that expired long ago. It stays for as long as the
// plain key does, so that a scan of the packed keys cannot miss a key that is plain for a moment.
#pragma once

#include "pack/layout.h"
#include "pack/tree/tree_locks.h"

namespace sardine::pack {

// Keeps packed and plain keys from having the same name, and moves values between them. Except where they say
// otherwise, its functions throw CommandError if the backend fails. The names given to one call must be distinct.
class PlainKeys {
 public:
  // A holder must renew its pins at least this often.
  static constexpr auto kRenewalPeriod = std::chrono::seconds(20);
  // This is the earliest deadline that has the short form, which leaves the TTL of a placeholder's bucket as it is.
  static constexpr int64_t kPlaceholderDeadline = 1'735'689'600'000;

  PlainKeys(client::Client& client, Tree& tree, TreeLocks& locks, Layout& layout)
      : client_(client), tree_(tree), locks_(locks), layout_(layout) {}

  // Sets `is_plain` in each access whose name a plain key has, or has just had, or whose plain key's primary does not
  // answer at once. It throws nothing.
  void mark(Accesses accesses);
  // Returns one of these names that a plain key has, if there is one.
  std::optional<Bytes> find_any(std::span<const Bytes> names);
  // Returns what TYPE would for each name, whichever kind of key has it, and even if it is changing from one to the
  // other.
  std::vector<std::string> types_of(std::span<const Bytes> names);
  // Erases the leftovers among the plain keys of these names, and returns their names.
  std::vector<Bytes> erase_leftovers(std::span<const Bytes> names);
  // Runs FLUSHDB or FLUSHALL on every primary. It keeps the pins, whose holders may yet make plain keys, and the
  // scripts.
  void flush(std::span<const Bytes> words, bool covers_all_databases);

  void pin(std::span<const Bytes> names);
  // These two throw nothing, since a pin lapses by itself. `has_written` says that a plain key may have been made.
  void renew(std::span<const Bytes> names);
  void unpin(std::span<const Bytes> names, bool has_written);

  // A plain write removes no watch token (see Layout::watch()), so whoever sends one takes the name's token away first.
  // These return each name's token, or an empty string, and take_tokens() also removes it.
  std::vector<std::string> find_tokens(std::span<const Bytes> names) { return read_tokens(names, /*removes=*/false); }
  std::vector<std::string> take_tokens(std::span<const Bytes> names) { return read_tokens(names, /*removes=*/true); }
  // Returns a command that puts a token back, unless somebody else has the name pinned too and may be about to write.
  std::vector<std::string> command_to_return_token(Bytes name, Bytes token);

  // Moves the packed values of these pinned names to plain keys. The backend must be a single server. Each value moves
  // atomically, and keeps its deadline.
  void unpack(std::span<const Bytes> names);
  // Packs the plain keys among these that can be packed. Returns how many of those it had to leave, because they were
  // pinned or changed meanwhile.
  size_t adopt(std::span<const Bytes> names);
  // Sets each access's item to its plain key's value, and its `plain` to proof of that. The item is absent if the key
  // is, or cannot be packed. On a single server, a large hash's fields are left in the backend.
  void fetch(Accesses accesses);

 private:
  // Adds `change` to the number of each name's holders, and returns the first error or an empty string.
  std::string change_pins(std::span<const Bytes> names, int change, bool leaves_trace);
  std::vector<std::string> read_tokens(std::span<const Bytes> names, bool removes);
  // Returns the names whose plain keys are strings or hashes.
  std::vector<Bytes> strings_and_hashes_among(std::span<const Bytes> names);
  std::vector<Bytes> leftovers_among(std::span<const Bytes> names);
  // Erases these leftovers, whose locks must be held, and lets their traces lapse.
  void finish_adoption(std::span<const Bytes> names);
  // Runs `batch_`, and throws if any request fails.
  void run();

  client::Client& client_;
  Tree& tree_;
  TreeLocks& locks_;
  Layout& layout_;
  client::Batch batch_;
};

// Appends a row's names and values to `out` as the write script takes them.
void append_script_fields(const Item& row, std::string& out);

}  // namespace sardine::pack
