#pragma once

#include <functional>
#include <vector>

#include "engine/call.h"

namespace sardine {

// One that was killed lingers until the event loop's next turn.
inline bool is_connected(const Session& session) { return session.link_report().descriptor >= 0; }

// Which clients CLIENT LIST and CLIENT KILL mean.
class ClientFilter {
 public:
  // Reads the rest of the call's arguments.
  ClientFilter(Call& c, bool skips_caller);

  bool matches(const Session& session) const;

 private:
  using Test = std::function<bool(const Session&)>;

  Test take_ids();
  Test test_for(Bytes name, Bytes value, bool is_negated) const;
  Test test_for_time(Bytes name, Bytes value) const;
  Test test_for_letters(Bytes name, Bytes value, bool is_negated) const;

  Call& c_;
  bool skips_caller_;
  std::vector<std::pair<Test, bool>> tests_;  // Each with the result that is wanted.
};

}  // namespace sardine
