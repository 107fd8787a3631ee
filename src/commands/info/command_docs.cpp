// COMMAND DOCS describes arguments as a tree, from which redis-cli makes its hints. The tree is read from the
// command's line of syntax:
//
//   choice   = sequence ("|" sequence)*
//   sequence = (("[" choice "]" | "(" choice ")" | KEYWORD | name) "..."?)*
#include <string>

#include "base/ascii.h"
#include "commands/info/command_description.h"

namespace sardine {
namespace {

struct Argument {
  Bytes type;
  Bytes word;  // Empty for a "block" or a "oneof", which have parts.
  bool optional = false;
  bool multiple = false;
  std::vector<Argument> parts;
};

class SyntaxReader {
 public:
  explicit SyntaxReader(Bytes syntax) : rest_(syntax) {}

  Argument read_choice() {
    Argument choice = {.type = "oneof"};
    do {
      choice.parts.push_back(read_sequence());
    } while (take("|"));
    return unwrapped(std::move(choice));
  }

 private:
  static Argument unwrapped(Argument group) { return std::move(group.parts.size() == 1 ? group.parts[0] : group); }

  bool take(Bytes mark) {
    while (rest_.starts_with(' ')) rest_.remove_prefix(1);
    const bool present = rest_.starts_with(mark);
    if (present) rest_.remove_prefix(mark.size());
    return present;
  }

  Argument read_sequence() {
    Argument block = {.type = "block"};
    while (std::optional<Argument> item = read_item()) {
      item->multiple |= take("...");
      block.parts.push_back(std::move(*item));
    }
    return unwrapped(std::move(block));
  }

  std::optional<Argument> read_item() {
    if (const bool optional = take("["); optional || take("(")) {
      Argument group = read_choice();
      take(optional ? "]" : ")");
      group.optional |= optional;
      return group;
    }
    const Bytes word = rest_.substr(0, rest_.find_first_of(" .|[]()"));
    if (word.empty()) return std::nullopt;
    rest_.remove_prefix(word.size());
    if (!is_lower(word[0])) return Argument{.type = "pure-token", .word = word};
    return Argument{.type = word == "key" ? "key" : "string", .word = word};
  }

  Bytes rest_;
};

// A group is named after its first word.
std::string name_of(const Argument& argument) {
  return argument.parts.empty() ? lowercase(argument.word) : name_of(argument.parts[0]);
}

// Writes a map whose size is not known in advance.
class Fields {
 public:
  explicit Fields(resp::Writer& out) : out_(out), mark_(out.mark()) {}

  resp::Writer& add(Bytes name) {
    ++count_;
    out_.bulk(name);
    return out_;
  }
  void finish() { out_.map_at(mark_, count_); }

 private:
  resp::Writer& out_;
  size_t mark_;
  size_t count_ = 0;
};

void write_arguments(resp::Writer& out, std::span<const Argument> arguments) {
  out.array(arguments.size());
  for (const Argument& argument : arguments) {
    Fields fields(out);
    fields.add("name").bulk(name_of(argument));
    fields.add("type").bulk(argument.type);
    if (argument.type == "pure-token") fields.add("token").bulk(argument.word);
    if (argument.optional || argument.multiple) {
      fields.add("flags").set(argument.optional && argument.multiple ? 2 : 1);
      if (argument.optional) out.status("optional");
      if (argument.multiple) out.status("multiple");
    }
    if (!argument.parts.empty()) write_arguments(fields.add("arguments"), argument.parts);
    fields.finish();
  }
}

}  // namespace

void write_command_docs(resp::Writer& out, const ListedCommand& listed) {
  const Command& command = *listed.command;
  out.bulk(command.name);
  Fields fields(out);
  fields.add("summary").bulk(command.doc.summary);
  fields.add("group").bulk(listed.group);
  if (!command.doc.syntax.empty()) {
    const Argument all = SyntaxReader(command.doc.syntax).read_choice();
    const bool plain_sequence = all.type == "block" && !all.optional && !all.multiple;
    write_arguments(fields.add("arguments"), plain_sequence ? std::span(all.parts) : std::span(&all, 1));
  }
  if (!command.subcommands.empty()) fields.add("subcommands").map(command.subcommands.size());
  for (const Command& child : command.subcommands) write_command_docs(out, {&child, listed.group});
  fields.finish();
}

}  // namespace sardine
