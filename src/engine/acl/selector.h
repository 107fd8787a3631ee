#pragma once

#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "base/glob.h"
#include "engine/command_table.h"

namespace sardine::acl {

// Is thrown for a bad ACL rule. The message does not quote the rule, which could be a password.
class RuleError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Says why a request is not allowed.
struct Denial {
  // When several selectors deny a request, the reason that comes latest here is reported. For commands, keys and
  // channels, a later reason means that the checks before it passed.
  enum class Reason : uint8_t { kAuth, kCommand, kKey, kChannel, kDatabase };

  Reason reason;
  Bytes object;               // The name of the command, key or channel that is forbidden.
  size_t allowed_before = 0;  // How many keys or channels passed the check before this one.
};

// Holds one set of permissions: some commands, and the keys, channels and databases that they may use.
class Selector {
 public:
  Selector(const CommandTable& commands, bool all_channels)
      : commands_(&commands), allowed_(commands.all().size()), all_channels_(all_channels) {}

  // Applies one rule, such as "+get" or "~user:*". Throws RuleError if the rule is bad.
  void apply(Bytes rule);

  // Returns why the request is not allowed, or nothing if it is. The request must be of the right arity. The denial may
  // point into the request.
  std::optional<Denial> check(const Command& command, Words request, size_t database) const;
  bool allows_everything() const { return all_commands_ && all_keys_ && all_channels_ && !databases_; }
  bool reads_every_key() const;
  // Returns whether the channel or pattern may be used. Unless all channels are allowed, a pattern needs a rule that
  // has the same text.
  bool allows_channel(Bytes name, bool is_pattern) const;

  // Each of these returns rules that would give the same permissions. describe() returns all the rules.
  std::string describe_commands() const;
  std::string describe_keys() const;
  std::string describe_channels() const;
  std::string describe() const;

 private:
  enum Right : uint8_t { kRead = 1, kWrite = 2, kBoth = kRead | kWrite };

  struct Pattern {
    std::string text;
    Glob glob;
    uint8_t rights;  // This holds bits of Right.
  };

  static void add_pattern(std::vector<Pattern>& patterns, Bytes text, uint8_t rights);
  void add_key_pattern(Bytes rule);
  void set_databases(Bytes list);
  std::string describe_databases() const;
  // Allows or forbids every command, and forgets the earlier rules about commands.
  void reset_commands(bool allowed);
  void apply_command_rule(const std::string& rule);
  // Allows a command when it has a given first argument. `name` has both, as in "select|0".
  void allow_first_argument(Bytes name);
  void set_allowed(const ListedCommand& listed, bool allowed);

  bool allows_command(const Command& command, Words request) const;
  bool allows_databases(const Command& command, Words request, size_t database) const;
  bool allows_key(Bytes key, uint16_t key_flags) const;

  const CommandTable* commands_;
  std::vector<bool> allowed_;  // It is indexed by a command's id in the CommandTable.
  // This maps a forbidden command's id to the first arguments with which it is allowed after all.
  std::multimap<size_t, std::string> first_arguments_;
  bool starts_with_all_commands_ = false;   // The rules in `command_rules_` follow +@all, and not -@all.
  std::vector<std::string> command_rules_;  // The rules given since the last +@all or -@all.
  bool all_commands_ = false;               // No command has been forbidden since +@all.
  bool all_keys_ = false;
  bool all_channels_;
  std::optional<std::set<int64_t>> databases_;  // With no set, all databases are allowed.
  std::vector<Pattern> keys_;
  std::vector<Pattern> channels_;
};

}  // namespace sardine::acl
