#pragma once

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "engine/session.h"

namespace sardine {

// Holds the state of CLIENT PAUSE and of FAILOVER's pause. While either lasts, the commands that it covers wait.
class Pause {
 public:
  enum class Scope : uint8_t { kNone, kWrites, kAll };

  // Starts a pause. If one is already on, the result has the wider scope and the later end.
  void extend(Scope scope, int64_t end_steady_ms) {
    scope_ = std::max(scope_, scope);
    end_ms_ = std::max(end_ms_, end_steady_ms);
  }

  void end() {
    scope_ = Scope::kNone;
    end_ms_ = 0;
    ended_ = true;
  }

  // Starts or ends FAILOVER's pause of writes. It is separate from CLIENT PAUSE, so that neither ends the other.
  void hold_writes_for_failover(bool holds) {
    ended_ |= for_failover_;
    for_failover_ = holds;
  }

  // Returns whether the session must wait before it runs the command, which is null if it is unknown.
  bool holds(const Session& session, const Command* command) const {
    if (!is_on() || command == nullptr) return false;
    if (session.replays || session.kind == ClientKind::kReplica) return false;
    return scope_ == Scope::kAll || (session.flags_of(*command) & (kWrite | kMayWrite)) != 0;
  }

  bool is_for_failover() const { return for_failover_; }
  bool is_on() const { return scope_ != Scope::kNone || for_failover_; }

  // Ends the pause if its time is up. Returns whether a pause has ended since the last call, in which case held
  // sessions should try again.
  bool poll_ended(Clock& clock) {
    if (scope_ != Scope::kNone && clock.steady_us() / 1000 >= end_ms_) end();
    const bool has_ended = ended_;
    ended_ = false;
    return has_ended;
  }

 private:
  Scope scope_ = Scope::kNone;
  int64_t end_ms_ = 0;
  bool for_failover_ = false;
  bool ended_ = false;  // A pause has ended since the last poll_ended().
};

}  // namespace sardine
