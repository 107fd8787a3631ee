#include "engine/command_table.h"

#include <algorithm>
#include <stdexcept>

namespace sardine {

CommandTable::CommandTable(const std::vector<CommandFamily>& families) {
  for (const CommandFamily& family : families) {
    for (const Command& command : family.commands) {
      const std::string name(command.name);
      listed_.push_back({&command, family.group, nullptr, name});
      for (const Command& child : command.subcommands) listed_.push_back({&child, family.group, &command, name});
    }
  }
  index();
}

void CommandTable::index() {
  const auto place = [](Slots& slots, size_t slot, size_t id) {
    while (slots[slot % kSlots] != kFree) ++slot;
    slots[slot % kSlots] = static_cast<uint16_t>(id);
  };
  by_name_.fill(kFree);
  by_address_.fill(kFree);
  for (size_t id = 0; id < listed_.size(); ++id) {
    ListedCommand& listed = listed_[id];
    const Bytes name = listed.called;
    const bool is_short_word = name.size() <= sizeof(uint64_t) && leading<is_letter>(name) == name;
    listed.short_word = is_short_word ? folded_start(name) : 0;
    place(by_address_, first_slot(listed.command), id);
    if (listed.parent == nullptr && !name.empty()) place(by_name_, first_slot(folded_start(name), name.size()), id);
  }
}

void CommandTable::rename(Bytes from, Bytes to) {
  const Command* command = find(from);
  if (command == nullptr) throw std::runtime_error("there is no such command");
  if (const Command* holder = find(to); holder != nullptr && holder != command) {
    throw std::runtime_error("another command has that name");
  }
  for (ListedCommand& listed : listed_) {
    if (listed.command == command || listed.parent == command) listed.called = to;
  }
  has_renames_ = true;
  index();
}

const Command* CommandTable::find(Bytes name) const {
  const uint64_t start = folded_start(name);
  for (size_t slot = first_slot(start, name.size());; ++slot) {
    const size_t id = by_name_[slot % kSlots];
    if (id == kFree) return nullptr;
    const ListedCommand& listed = listed_[id];
    if (listed.called.size() != name.size()) continue;
    if (listed.short_word != 0 ? listed.short_word == start : equals_ignoring_case(listed.called, name))
      return listed.command;
  }
}

const Command* CommandTable::find_subcommand(const Command& parent, Bytes name) {
  for (const Command& child : parent.subcommands) {
    if (equals_ignoring_case(child.name.substr(parent.name.size() + 1), name)) return &child;
  }
  return nullptr;
}

const ListedCommand* CommandTable::find_original(Bytes name) const {
  const auto found = std::ranges::find_if(
      listed_, [&](const ListedCommand& listed) { return equals_ignoring_case(listed.command->name, name); });
  return found == listed_.end() ? nullptr : &*found;
}

const Command* CommandTable::resolve_original(Words words) const {
  const ListedCommand* listed = find_original(words[0]);
  return listed != nullptr && listed->parent == nullptr ? descend(listed->command, words) : nullptr;
}

}  // namespace sardine
