#pragma once

#include <map>
#include <optional>
#include <vector>

#include "net/socket.h"

namespace sardine::client {

// Holds the parts of an address of the form
// scheme://[user][:password]@host[:port][,host[:port]...][/path][?name=value&...].
struct Url {
  // Splits an address into its parts and decodes its percent escapes. The port is 0 if the address has none. Throws
  // std::runtime_error if the address is malformed. The message never quotes the text, which may hold a password.
  static Url parse(Bytes text);

  std::string scheme;
  std::string user;
  std::optional<std::string> password;
  net::Endpoint endpoint;
  std::vector<net::Endpoint> further_endpoints;
  std::string path;
  std::map<std::string, std::string> parameters;
};

}  // namespace sardine::client
