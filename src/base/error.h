#pragma once

#include <stdexcept>

namespace sardine {

// This is thrown to refuse a command. The message is the whole error reply, code first: "ERR syntax error".
class CommandError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace sardine
