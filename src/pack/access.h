#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "pack/item.h"
#include "resp/reply.h"

namespace sardine::pack {

// A hash command, without its key, for a row that a read has just found to be large.
struct RowCommand {
  Bytes name;  // In lower case.
  std::span<const Bytes> arguments;
  // Called if the command has run. The reply lasts only for the call.
  std::function<void(resp::Reply)> take_reply;
};

struct RowRead {
  Bytes key;
  RowCommand command;
};

// The large row from which another gets its fields, without their leaving the backend.
struct RowSource {
  Bytes key;
  bool is_moved = false;
};

// One key's part in a read or a write.
struct Access {
  // For use with another key. The strings keep their memory.
  void reset(Bytes next_key) {
    key = next_key;
    item.clear();
    version.clear();
    row_commands.clear();
    row_source.reset();
    error.clear();
    row_size = read_moment = 0;
    fewest_fields = 1;
    is_guarded = is_kept = joins_previous = has_conflict = is_slot_moving = awaits_confirmation = false;
  }

  Bytes key;
  Item item;
  // What a read found stored, and empty if it found nothing.
  std::string version;
  // How many fields a read found in a large row.
  size_t row_size = 0;
  // When the key held what a read found. On a single server, a higher number is a later moment.
  uint64_t read_moment = 0;

  // The write happens only if the version is still what is stored.
  bool is_guarded = false;
  // The item is not written. The access is there for its guard or its row commands.
  bool is_kept = false;
  // It is in one group with the access before it, whose slot it must share. A group is written at one moment, and not
  // at all if any of its accesses has a conflict.
  bool joins_previous = false;
  // These run before the item is written. It is a conflict if the row has fewer than `fewest_fields` by then.
  std::vector<RowCommand> row_commands;
  size_t fewest_fields = 1;
  // For a guarded write of a large row. The source must be in the same group.
  std::optional<RowSource> row_source;

  // Nothing was written, and the caller may read and try again.
  bool has_conflict = false;
  // The conflict is that the group's slot is being moved, and meanwhile takes only one key at a time.
  bool is_slot_moving = false;
  // What was written can be read only if Layout::confirm() succeeds.
  bool awaits_confirmation = false;
  // An error reply, if the access failed.
  std::string error;
};
// No key may be in one twice.
using Accesses = std::span<Access* const>;

// The group that the accesses start with.
inline Accesses first_group(Accesses accesses) {
  size_t size = 1;
  while (size < accesses.size() && accesses[size]->joins_previous) ++size;
  return accesses.first(size);
}

}  // namespace sardine::pack
