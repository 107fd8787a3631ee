#pragma once

#include <fmt/core.h>

#include <stdexcept>

#include "client/errors.h"
#include "resp/reply.h"

namespace sardine::transfer {

// Reports that a server cannot be reached, or cannot serve for now. It is worth trying again later.
class Outage : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Throws Outage or std::runtime_error for an error that the named server gave.
[[noreturn]] inline void throw_error_of(Bytes server, Bytes error) {
  if (error.starts_with(client::kUnavailableError)) {
    throw Outage(std::string(error.substr(client::kUnavailableError.size())));
  }
  const std::string message = fmt::format("{} said: {}", server, error.substr(0, error.find_last_not_of(". ") + 1));
  if (client::is_outage(error)) throw Outage(message);
  throw std::runtime_error(message);
}

// Returns the reply, or throws as above if it is an error.
inline resp::Reply checked(Bytes server, resp::Reply reply) {
  if (reply.is_error()) throw_error_of(server, reply.text());
  return reply;
}

// Returns whether the reply says that the server lacks the command, or does not let this user run it.
inline bool is_lacking(resp::Reply reply) {
  return reply.is_error() && (client::is_forbidden(reply.text()) || reply.is_error("ERR unknown subcommand"));
}

}  // namespace sardine::transfer
