#pragma once

#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "base/glob.h"
#include "engine/command_table.h"

namespace sardine::acl {

// What is wrong with a rule. The message does not quote it, since it could be a password.
class RuleError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Why a request is not allowed.
struct Denial {
  // A later reason is the more telling: the checks before it passed.
  enum class Reason : uint8_t { kAuth, kCommand, kKey, kChannel, kDatabase };

  Reason reason;
  Bytes object;
  size_t allowed_before = 0;  // Keys or channels.
};

// One set of permissions: commands, and the keys and channels that they may use.
class Selector {
 public:
  Selector(const CommandTable& commands, bool all_channels)
      : commands_(&commands), allowed_(commands.all().size()), all_channels_(all_channels) {}

  // Throws RuleError.
  void apply(Bytes rule);

  // The request must be of the right arity.
  std::optional<Denial> check(const Command& command, Words request, size_t database) const;
  bool allows_everything() const { return all_commands_ && all_keys_ && all_channels_ && !databases_; }
  bool reads_every_key() const;
  // A pattern is allowed only by a rule that has the same text.
  bool allows_channel(Bytes name, bool is_pattern) const;

  // As rules that give the same permissions.
  std::string describe_commands() const;
  std::string describe_keys() const;
  std::string describe_channels() const;
  std::string describe() const;

 private:
  enum Right : uint8_t { kRead = 1, kWrite = 2, kBoth = kRead | kWrite };

  struct Pattern {
    std::string text;
    Glob glob;
    uint8_t rights;
  };

  static void add_pattern(std::vector<Pattern>& patterns, Bytes text, uint8_t rights);
  void add_key_pattern(Bytes rule);
  void set_databases(Bytes list);
  std::string describe_databases() const;
  void reset_commands(bool allowed);
  void apply_command_rule(const std::string& rule);
  void allow_first_argument(Bytes name);
  void set_allowed(const ListedCommand& listed, bool allowed);

  bool allows_command(const Command& command, Words request) const;
  bool allows_databases(const Command& command, Words request, size_t database) const;
  bool allows_key(Bytes key, uint16_t key_flags) const;

  const CommandTable* commands_;
  std::vector<bool> allowed_;                           // By id.
  std::multimap<size_t, std::string> first_arguments_;  // With which a forbidden command is allowed after all.
  bool starts_with_all_commands_ = false;
  std::vector<std::string> command_rules_;  // Those after +@all or -@all.
  bool all_commands_ = false;
  bool all_keys_ = false;
  bool all_channels_;
  std::optional<std::set<int64_t>> databases_;  // All, if there is no set.
  std::vector<Pattern> keys_;
  std::vector<Pattern> channels_;
};

}  // namespace sardine::acl
