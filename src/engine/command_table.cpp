#include "engine/command_table.h"

namespace sardine {
namespace {

constexpr size_t kMaxNameBytes = 32;

}  // namespace

CommandTable::CommandTable(std::vector<CommandFamily> families) : families_(std::move(families)) {
  for (const CommandFamily& family : families_) {
    for (const Command& command : family.commands) {
      size_t slot = first_slot(command.name);
      while (slots_[slot % slots_.size()] != nullptr) ++slot;
      slots_[slot % slots_.size()] = &command;
    }
  }
}

size_t CommandTable::first_slot(Bytes name) {
  size_t hash = 0;
  for (const char c : name) hash = hash * 33 + static_cast<uint8_t>(c | 0x20);
  return hash;
}

const Command* CommandTable::find(Bytes name) const {
  if (name.size() > kMaxNameBytes) return nullptr;
  for (size_t slot = first_slot(name);; ++slot) {
    const Command* command = slots_[slot % slots_.size()];
    if (command == nullptr || equals_ignoring_case(command->name, name)) return command;
  }
}

const Command* CommandTable::find_subcommand(const Command& parent, Bytes name) {
  for (const Command& child : parent.subcommands) {
    if (equals_ignoring_case(child.name.substr(parent.name.size() + 1), name)) return &child;
  }
  return nullptr;
}

}  // namespace sardine
