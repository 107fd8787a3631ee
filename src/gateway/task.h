#pragma once

#include <algorithm>
#include <deque>
#include <set>

#include "gateway/command_plan.h"

namespace sardine::gateway {

// Holds one command that a job runs.
struct Step {
  // Describes a request for a command that the gateway knows.
  static Step of(const CommandPlan& plan, Words words);

  const CommandPlan* plan;  // It is null for a command that only the backend knows.
  Words words;
  std::vector<Bytes> keys;
  bool may_write = false;
  bool may_block = false;
};

// Holds commands that must take effect at one moment: a single command, or those of a transaction.
class Task {
 public:
  // Adds a step with a copy of its words, so that the task may outlive the request.
  void add_copy(Step step);
  // Adds a key that a script has used without declaring it.
  void add_undeclared(Bytes key) { undeclared_.emplace(key); }

  // Returns the distinct keys of all the steps, sorted. The views are good for as long as the task and its words are.
  std::vector<Bytes> keys() const;
  bool may_write() const { return std::ranges::any_of(steps, &Step::may_write); }
  bool may_block() const { return !is_transaction && steps[0].may_block; }

  std::vector<Step> steps;
  bool is_transaction = false;
  // This is true if a command could not be queued, so that EXEC will fail.
  bool is_doomed = false;

 private:
  struct Copy {
    std::vector<std::string> texts;
    std::vector<Bytes> words;
  };

  std::vector<Copy> copies_;
  std::set<std::string, std::less<>> undeclared_;
};

// Sorts the keys, and removes those that are repeated.
void make_distinct(std::vector<Bytes>& keys);

// A job on packed keys throws this, having changed nothing, if it finds that the backend must run the task.
struct NeedsBackend {};

// After this many tries a job locks its keys, since a busy key could otherwise change between every read and its write.
inline constexpr int kTriesWithoutLock = 3;

inline constexpr const char* kCrossSlotError = "CROSSSLOT Keys in request don't hash to the same slot";
inline constexpr const char* kMixedKeysError =
    "CROSSSLOT On a Cluster, a packed key cannot be used together with plain keys or become one, so nothing was run";
inline constexpr const char* kTooBusyError =
    "TRYAGAIN Other clients keep changing the keys, so the command was not run";

// Returns the error for a command that this gateway does not run.
std::string unsupported_error(Bytes name, bool passes_through);

}  // namespace sardine::gateway
