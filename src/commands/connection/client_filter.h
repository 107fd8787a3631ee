#pragma once

#include <functional>
#include <vector>

#include "engine/call.h"

namespace sardine {

// Returns whether the session has an open socket. A killed client's session remains until the event loop's next turn.
inline bool is_connected(const Session& session) { return session.link_report().descriptor >= 0; }

// Selects the clients that CLIENT LIST or CLIENT KILL applies to.
class ClientFilter {
 public:
  // Consumes the rest of the call's arguments, and throws CommandError if they are invalid. `skips_caller` is the
  // default for the SKIPME option. The filter must not outlive the call.
  ClientFilter(Call& c, bool skips_caller);

  // Returns whether the session is connected and passes every filter.
  bool matches(const Session& session) const;

 private:
  using Test = std::function<bool(const Session&)>;

  // Consumes the client ids after ID, and returns a test for having one of them.
  Test take_ids();
  // These return the test for the filter `name`. The second handles MAXAGE and IDLE, and the third FLAGS and CAPA.
  // `is_negated` changes only the wording of errors.
  Test test_for(Bytes name, Bytes value, bool is_negated) const;
  Test test_for_time(Bytes name, Bytes value) const;
  Test test_for_letters(Bytes name, Bytes value, bool is_negated) const;

  Call& c_;
  bool skips_caller_;
  std::vector<std::pair<Test, bool>> tests_;  // Each test is paired with the result that it must give.
};

}  // namespace sardine
