#pragma once

#include "engine/acl/selector.h"

namespace sardine::acl {

// Joins the words of each "(selector with spaces)" into one rule. Throws RuleError if one is left open.
std::vector<std::string> group_rules(Words words);

// Who may log in under a name, and what they may then do: whatever any one of the selectors allows.
class User {
 public:
  // It is off, and may do nothing. `all_channels` is what a new selector starts with, here and in apply().
  User(Bytes name, const CommandTable& commands, bool all_channels);

  // Throws RuleError.
  void apply(Bytes rule, bool all_channels);

  const std::string& name() const { return name_; }
  bool accepts(Bytes password) const;
  bool has_no_password() const { return no_password_; }
  bool is_open_to_all() const { return enabled_ && no_password_; }

  bool may_do_everything() const { return selectors_.front().allows_everything(); }
  std::optional<Denial> check(const Command& command, Words request, size_t database) const;
  // For a request that reads keys which it does not name.
  bool may_read_every_key(const Command& command, Words request, size_t database) const;
  bool may_use_channel(Bytes name, bool is_pattern) const;

  std::vector<Bytes> flags() const;
  const std::vector<std::string>& password_hashes() const { return password_hashes_; }
  // The first is the one that rules outside parentheses change.
  std::span<const Selector> selectors() const { return selectors_; }
  // As a line of an ACL file.
  std::string describe() const;

 private:
  void apply_password_rule(Bytes rule);
  void add_selector(Bytes rules, bool all_channels);

  std::string name_;
  const CommandTable* commands_;
  bool enabled_ = false;
  bool no_password_ = false;
  bool skips_sanitizing_ = false;  // Only kept: payloads are always checked.
  std::vector<std::string> password_hashes_;
  std::vector<Selector> selectors_;
};

}  // namespace sardine::acl
