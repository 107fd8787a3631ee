#pragma once

#include <memory>

#include "config/settings.h"
#include "engine/acl/user.h"

namespace sardine::acl {

inline constexpr Bytes kDefaultUser = "default";

// Holds the server's users. Sessions share the User objects, so a change applies from a session's next command on, and
// a user that has been removed may do nothing.
class Users {
 public:
  using ByName = std::map<std::string, std::shared_ptr<User>, std::less<>>;

  // Takes the users from requirepass, and from the `user` lines or the ACL file. Throws config::Error if those are bad.
  Users(const Settings& settings, const CommandTable& commands);

  const ByName& all() const { return users_; }
  // Returns null if there is no such user.
  std::shared_ptr<const User> find(Bytes name) const;
  const User& default_user() const { return *default_; }

  // Applies the rules to a user, which is created if it does not exist. Throws CommandError if the name or a rule is
  // bad, and then changes nothing.
  void change(Bytes name, Words rules);
  // Removes the user, and returns whether it existed.
  bool remove(Bytes name);
  // Makes requirepass the default user's only password. If it is empty, that user needs no password.
  void apply_requirepass() { apply_requirepass(*default_); }

  // Replaces every user with those in the ACL file. The default user stays the same object. Throws config::Error on
  // failure, and then changes nothing.
  void load_file();
  // Writes the users to the ACL file atomically. Throws config::Error on failure.
  void save_file() const;
  // Returns the `user` lines that a config file needs to give these users. There are none if an ACL file is in use.
  std::vector<std::string> config_lines() const;

 private:
  bool starts_with_all_channels() const { return settings_.acl_pubsub_default == "allchannels"; }
  void apply_requirepass(User& user) const;
  User initial_default_user() const;
  User parse(const ConfigLine& line) const;
  // Replaces every user with those that the `user` lines describe. A default user always remains.
  void replace_all(const std::vector<ConfigLine>& lines);

  const Settings& settings_;
  const CommandTable& commands_;
  std::shared_ptr<User> default_;
  ByName users_;
};

}  // namespace sardine::acl
