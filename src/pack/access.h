// These types describe the reads and writes that a caller asks of a Layout, and carry their results back. A row is a
// hash. A large row has too many fields or bytes to be packed, so the backend keeps it as a hash of its own.
#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/error.h"
#include "pack/item.h"
#include "resp/reply.h"

namespace sardine::pack {

// Describes a hash command, without its key, that is to run in the backend on a large row. A read must just have found
// the row to be large.
struct RowCommand {
  Bytes name;  // The command's name, in lower case.
  std::span<const Bytes> arguments;
  // This is called with the reply if the command has run. The reply is good only during the call.
  std::function<void(resp::Reply)> take_reply;
};

// Pairs a read-only command with the key of the large row that it is to run on.
struct RowRead {
  Bytes key;
  RowCommand command;
};

// Names the large row from which another row gets its fields. The fields do not leave the backend.
struct RowSource {
  Bytes key;
  bool is_moved = false;  // True to move the fields, and false to copy them.
};

// Says whether a write moves a value between a packed key and the plain key of the same name.
enum class Move : uint8_t { kNone, kFromPlain, kToPlain };

// Holds one key's part in a read or a write: the request, and then its result. The key's text is not copied.
struct Access {
  // Prepares the access for use with another key. The strings keep their memory.
  void reset(Bytes next_key) {
    key = next_key;
    item.clear();
    version.clear();
    row_commands.clear();
    row_source.reset();
    error.clear();
    watch_token.clear();
    plain.clear();
    move = Move::kNone;
    is_plain = must_wait = is_undecodable = false;
    row_size = read_moment = 0;
    fewest_fields = 1;
    is_guarded = is_kept = joins_previous = has_conflict = is_slot_moving = awaits_confirmation = false;
  }

  Bytes key;
  // A read stores the key's value here, and a write takes the new value from here.
  Item item;
  // A read sets this to bytes that identify the stored value. It is empty if nothing was stored.
  std::string version;
  // A read of a large row sets this to the number of its fields.
  size_t row_size = 0;
  // A read sets this to say when the key held the value that was found. On a single server, a higher number is a later
  // moment.
  uint64_t read_moment = 0;

  // The caller sets the members from here to `plain` before a write.
  //
  // If this is true, the write has a guard: it happens only if `version` still matches what is stored.
  bool is_guarded = false;
  // If this is true, the item is not written, and the access serves only for its guard or its row commands.
  bool is_kept = false;
  // If this is true, the access is in one group with the access before it, whose slot it must share. A group is written
  // atomically, and not at all if any of its accesses has a conflict.
  bool joins_previous = false;
  // These commands run before the item is written. It is a conflict if the row has fewer than `fewest_fields` fields
  // when they are about to run.
  std::vector<RowCommand> row_commands;
  size_t fewest_fields = 1;
  // A guarded write of a large row can take its fields from another row. That row's access must be in the same group.
  std::optional<RowSource> row_source;
  // If this is set, it came from Layout::watch(), and it is a conflict if the key has been written since.
  std::string watch_token;
  // Only PlainKeys sets these three. `plain` holds the contents for the plain key, or proof that it is unchanged.
  Move move = Move::kNone;
  int64_t plain_deadline = kPermanent;
  std::string plain;

  // The remaining members are results.
  //
  // If this is true, nothing was written, and the caller may read the key and try again.
  bool has_conflict = false;
  // If this is true, the conflict arose because the group's slot is being moved. Until the move is over, the slot
  // accepts writes to only one key at a time.
  bool is_slot_moving = false;
  // If this is true, the value that was written is sure to be readable only once Layout::confirm() has succeeded.
  bool awaits_confirmation = false;
  // If this is true, a plain key has the name, or may have. A read's item is then unknown, and a write has a conflict.
  bool is_plain = false;
  // If this is true, the conflict arose because the write would have had to wait (see Habits).
  bool must_wait = false;
  // If this is true, the key exists, and the error says that its value cannot be decoded.
  bool is_undecodable = false;
  // This is the text of an error reply if the access failed, and is empty otherwise.
  std::string error;
};
// A list of accesses must not name any key twice.
using Accesses = std::span<Access* const>;

// Owns an access for each of the given keys. The keys must be distinct, and must outlive this object.
struct KeyAccesses {
  template <class Keys>
  explicit KeyAccesses(const Keys& keys) {
    for (const auto& key : keys) pointers.push_back(&all.emplace_back(Access{key}));
  }
  KeyAccesses(const KeyAccesses&) = delete;
  KeyAccesses& operator=(const KeyAccesses&) = delete;

  // Throws CommandError if any access has failed.
  void check() const;

  std::deque<Access> all;
  std::vector<Access*> pointers;  // A pointer to each of `all`, in the form that a Layout takes.
};

// Throws CommandError with the error of the first access that has one.
inline void throw_any_error(Accesses accesses) {
  for (const Access* access : accesses) {
    if (!access->error.empty()) throw CommandError(access->error);
  }
}

inline void KeyAccesses::check() const { throw_any_error(pointers); }

// Makes the accesses one group.
inline void join(Accesses accesses) {
  for (Access* access : accesses) access->joins_previous = access != accesses[0];
}

// Returns the first access together with those that are joined to it. The list must not be empty.
inline Accesses first_group(Accesses accesses) {
  size_t size = 1;
  while (size < accesses.size() && accesses[size]->joins_previous) ++size;
  return accesses.first(size);
}

}  // namespace sardine::pack
