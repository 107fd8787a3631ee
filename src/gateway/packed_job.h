#pragma once

#include "gateway/watches.h"

namespace sardine::gateway {

// Runs a task on packed keys. It reads them, runs the commands in the scratch engine, and writes the result as one
// group on condition that no key has changed. After a conflict it starts again, and after a few it locks the keys
// first. So a script may run several times, but only one run has any effect.
class PackedJob final : Router {
 public:
  // Says which commands the job takes on. Any command on keys can be tried, as long as it leaves strings and hashes.
  enum class Scope : uint8_t { kPackedCommands, kAllCommandsOnKeys };

  PackedJob(const Job& job, Task& task, const Watches& watches, Scope scope);
  PackedJob(const PackedJob&) = delete;
  PackedJob& operator=(const PackedJob&) = delete;
  // Releases the lock, if run() took one.
  ~PackedJob() override { job_.layout().unlock(); }

  // Runs the task and writes its reply. Throws NeedsBackend, or CommandError if the task is refused or the backend
  // fails.
  void run(resp::Writer& out);

 private:
  enum class Outcome : uint8_t { kDone, kWatchedKeyChanged, kConflict, kSlotMoving, kMoreKeys };
  // Holds a key that is in the scratch engine.
  struct Loaded {
    bool has_been_used = false;
    bool was_written = false;
  };

  bool takes(const CommandPlan* plan) const;
  // Throws NeedsBackend unless the job can run the command on these keys.
  void expect_packed(const CommandPlan* plan, std::span<const Bytes> keys) const;
  // Throws NeedsBackend or CommandError unless the keys can be written as one group.
  void expect_one_slot(std::span<const Bytes> keys) const;
  // Makes one try, and writes the reply that holds if the outcome is kDone.
  Outcome try_once(std::span<const Bytes> keys, resp::Writer& out);
  // Fetches the large rows and long texts whose contents the commands need. Returns false if a key has changed.
  bool fetch_contents(pack::Accesses accesses);
  // Runs the commands on the accesses' items, and leaves the new items in their place. Returns false if a script has
  // asked for a key that is not among them.
  bool apply(pack::Accesses accesses, resp::Writer& out);
  // Moves the keys that scripts have used without declaring them from the engine to the task. Returns whether the task
  // must be tried again with them.
  bool take_missing_keys();
  void run_step(size_t number, resp::Writer& out);
  // Notes that a command is about to use a key. Where rows are stored as text, the first one decides which it is.
  void use(const CommandPlan& plan, Bytes key);
  Outcome commit(std::vector<pack::Access*>& accesses);

  // The scratch engine calls this before each of a script's commands.
  Route route(const Session& session, const Command& command, Words words, bool writes) override;

  const Job& job_;
  Task& task_;
  const Watches& watches_;
  Scope scope_;
  uint32_t seed_;
  int64_t now_ms_ = 0;
  // This has the source of each step's script, if it has one.
  std::vector<std::optional<std::string>> sources_;
  std::map<Bytes, Loaded> loaded_;
  // These describe the current try: the undeclared keys that scripts have used, how many commands have been run since
  // the first of those, whether a script has asked for what only the backend can do, and the command at which a script
  // had to be stopped, if any.
  std::set<std::string, std::less<>> missing_keys_;
  size_t guessed_commands_ = 0;
  bool needs_backend_ = false;
  const CommandPlan* stopped_at_ = nullptr;
};

}  // namespace sardine::gateway
