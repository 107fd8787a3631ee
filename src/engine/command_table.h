#pragma once

#include <string>
#include <vector>

#include "engine/args.h"
#include "engine/command.h"

namespace sardine {

// Holds a command or subcommand together with its group and its parent.
struct ListedCommand {
  const Command* command = nullptr;
  Bytes group;
  const Command* parent = nullptr;
  // This is the name by which clients call the command or its parent, which rename-command can change. It is empty if
  // they cannot call it.
  std::string called;
  // If `called` is up to eight letters, this has them in lower case, so that one comparison finds it. Otherwise it is
  // 0.
  uint64_t short_word = 0;
};

// Finds commands by name, ignoring case.
class CommandTable {
 public:
  explicit CommandTable(const std::vector<CommandFamily>& families);

  // Changes the name by which clients call a command. An empty `to` means that they cannot call it. Throws
  // std::runtime_error if no command is called `from`, or another is already called `to`.
  void rename(Bytes from, Bytes to);
  bool has_renames() const { return has_renames_; }

  // Returns every command, each followed by its subcommands. A command's position in this list is its id.
  std::span<const ListedCommand> all() const { return listed_; }
  // Returns the id of a command, which must be in the table.
  size_t id_of(const Command& command) const {
    for (size_t slot = first_slot(&command);; ++slot) {
      const size_t id = by_address_[slot % kSlots];
      if (listed_[id].command == &command) return id;
    }
  }

  // Returns the top-level command that clients call by this name, or null.
  const Command* find(Bytes name) const;
  // Returns the command or subcommand that a request names, or null. `words` must not be empty.
  const Command* resolve(Words words) const { return descend(find(words[0]), words); }

  // These look a command up by Command::name, even if it has been renamed, and return null if there is none. They are
  // slower than find() and resolve().
  const ListedCommand* find_original(Bytes name) const;
  const Command* resolve_original(Words words) const;

 private:
  static constexpr size_t kSlots = 2048;
  static constexpr uint16_t kFree = UINT16_MAX;
  using Slots = std::array<uint16_t, kSlots>;  // A hash table of ids, with open addressing.

  // Returns the first eight bytes of a name as a word, in which letters are in lower case.
  static uint64_t folded_start(Bytes name) {
    return read_trimmed(name.substr(0, sizeof(uint64_t))) | 0x2020'2020'2020'2020;
  }
  // These return the slot at which a search of `by_name_` or `by_address_` begins.
  static size_t first_slot(uint64_t folded_start, size_t size) {
    return (folded_start + size) * 0x9E3779B97F4A7C15 >> 53;
  }
  static size_t first_slot(const Command* command) {
    return reinterpret_cast<uintptr_t>(command) * 0x9E3779B97F4A7C15 >> 48;
  }
  // Returns the subcommand that `words` names, or null if it is unknown. If `command` is null or has no subcommands, or
  // `words` has only one word, it returns `command`.
  static const Command* descend(const Command* command, Words words) {
    if (command == nullptr || command->subcommands.empty() || words.size() == 1) return command;
    return find_subcommand(*command, words[1]);
  }
  static const Command* find_subcommand(const Command& parent, Bytes name);
  // Rebuilds `by_name_` and `by_address_` from `listed_`.
  void index();

  std::vector<ListedCommand> listed_;
  Slots by_name_{};
  Slots by_address_{};
  bool has_renames_ = false;
};

}  // namespace sardine
