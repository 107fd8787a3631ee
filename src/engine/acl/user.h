#pragma once

#include "engine/acl/selector.h"

namespace sardine::acl {

// Joins the words of each "(selector with spaces)" into one rule. Throws RuleError if one is left open.
std::vector<std::string> group_rules(Words words);

// Holds one ACL user's passwords and permissions. The user may do whatever any one of its selectors allows.
class User {
 public:
  // Makes a user that is off and may run no commands. Here and in apply(), `all_channels` says whether a new selector
  // starts with all channels allowed.
  User(Bytes name, const CommandTable& commands, bool all_channels);

  // Applies one rule of ACL SETUSER. Throws RuleError if the rule is bad.
  void apply(Bytes rule, bool all_channels);

  const std::string& name() const { return name_; }
  // Returns whether the user is on and may log in with this password.
  bool accepts(Bytes password) const;
  bool has_no_password() const { return no_password_; }
  // Returns whether the user is on and needs no password.
  bool is_open_to_all() const { return enabled_ && no_password_; }

  // Returns whether the first selector allows everything, so that requests need no check.
  bool may_do_everything() const { return selectors_.front().allows_everything(); }
  // Returns nothing if some selector allows the request. Otherwise it returns the denial of the selector that came
  // closest to allowing it.
  std::optional<Denial> check(const Command& command, Words request, size_t database) const;
  // Returns whether one selector both allows the request and may read any key. It is for a request that reads keys
  // which it does not name.
  bool may_read_every_key(const Command& command, Words request, size_t database) const;
  bool may_use_channel(Bytes name, bool is_pattern) const;

  // Returns the user's flags as rules, such as "on" and "nopass".
  std::vector<Bytes> flags() const;
  const std::vector<std::string>& password_hashes() const { return password_hashes_; }
  // Returns the selectors. The first is the one that rules outside parentheses change.
  std::span<const Selector> selectors() const { return selectors_; }
  // Returns the user's line for an ACL file.
  std::string describe() const;

 private:
  void apply_password_rule(Bytes rule);
  void add_selector(Bytes rules, bool all_channels);

  std::string name_;
  const CommandTable* commands_;
  bool enabled_ = false;
  bool no_password_ = false;
  bool skips_sanitizing_ = false;  // It is only reported. Payloads are always checked.
  std::vector<std::string> password_hashes_;
  std::vector<Selector> selectors_;
};

}  // namespace sardine::acl
