#pragma once

#include <string>

#include "base/bytes.h"
#include "base/error.h"

namespace sardine {

// Holds the error that the running command will reply with, so that it need not be thrown. An exception takes five
// times as long as a whole command.
//
// A handler that finds an error calls record(), and returns. The functions that it calls, to parse a number or open a
// key, cannot return for it. They call raise() instead, and hand back a valid number or an absent value. The handler
// then runs to its end as if there were no keys, and whatever it writes is dropped. That is harmless only for a command
// that acts on nothing but keys, and has opened none yet. In any other case raise() throws.
class Refusal {
 public:
  // The engine calls this before each handler, and with false after it.
  void reset(bool acts_only_on_keys) { state_ = acts_only_on_keys ? State::kMayRunOn : State::kMustStop; }
  void note_key_opened() {
    if (state_ == State::kMayRunOn) state_ = State::kMustStop;
  }

  // Only the first error counts. `message` is the whole error reply, code first.
  void record(Bytes message) {
    if (!is_pending()) message_ = message;
    state_ = State::kPending;
  }
  void raise(Bytes message) {
    if (state_ == State::kMustStop) throw CommandError(std::string(message));
    record(message);
  }

  bool is_pending() const { return state_ == State::kPending; }
  Bytes message() const { return message_; }

 private:
  enum class State : uint8_t { kMustStop, kMayRunOn, kPending };

  State state_ = State::kMustStop;
  std::string message_;
};

}  // namespace sardine
