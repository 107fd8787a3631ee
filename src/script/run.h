#pragma once

#include "engine/call.h"
#include "script/shebang.h"
#include "script/vm.h"

namespace sardine::script {

// Returns the most bytes that an interpreter may hold: `lua-memory-limit` if it is set, or else a quarter of
// `maxmemory`, within bounds.
size_t memory_limit(const Settings& settings);

// Holds a compiled script or function.
struct Program {
  std::string name;
  Flags flags = 0;
  Vm::Ref function;
};

enum class Kind : uint8_t { kScript, kFunction };

class Run;

// Holds the buffers and the session that one Run hands on to the next, so that a Run allocates nothing.
struct Workspace {
  explicit Workspace(BufferBudget& budget) : reply_space(budget) { session.reply.buffer().live_in(reply_space); }

  SpillingSpace reply_space;
  Session session;
  std::vector<Bytes> words;
  Run* running = nullptr;  // The Run in progress, if any.
};

// Executes a program once for a client. It decides what the program's commands may do, and what other clients get
// meanwhile.
class Run final : public Task {
 public:
  // Throws CommandError if the program may not start.
  Run(Call& call, Workspace& workspace, Kind kind, const Program& program);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() override;

  // Calls the program, and replies with its result or its error. `prepare` pushes arguments and returns their number.
  void perform(Vm& vm, FunctionRef<int(lua_State*)> prepare);

  // Returns the list in which the words of the script's next command are gathered.
  std::vector<Bytes>& words() { return workspace_.words; }
  // Runs the command in words(), and returns its reply, which may be an error. The view is good until the next command.
  Bytes run_command();
  // Returns whether the caller's user may run the command in words(). If the command does not take that many words,
  // words() is resized first.
  bool is_permitted(const Command& command);

  // Answers the caller with an error. `counted` says that the statistics have seen the error already.
  void reply_error(Bytes message, bool counted);

  // Has the program end at its next poll, for SCRIPT KILL and FUNCTION KILL. Throws CommandError if it has written, or
  // is of the other kind.
  void kill(Kind kind);
  // Does nothing if the program is of this kind. Otherwise throws CommandError with BUSY, as any other command would
  // get.
  void expect_kind(Kind kind) const;

  // Returns the client's command that started the program.
  Call& call() { return call_; }
  // Returns the session in which the program's own commands run.
  Session& session() { return workspace_.session; }
  const Program& program() const { return program_; }
  int64_t elapsed_ms() const { return (keyspace_.clock.steady_us() - start_us_) / 1000; }

 private:
  const char* poll() override;
  bool has(Flags flags) const { return (program_.flags & flags) != 0; }
  // Throws CommandError if the program's flags do not let it start in the server's present state.
  void admit_program() const;
  // Returns the error if the program may not run this command now, or if the command is null. Otherwise it returns
  // nothing.
  Bytes admit(const Command* command);
  // Throws CommandError if the program may not run on this node of a Cluster, and otherwise notes its keys' slot.
  void route_program(Router& router);
  // These return the error with which to refuse a command, or an empty view. The first has the checks for every
  // command, the second those for one that may write, and the third a Cluster's.
  Bytes refusal_of(const Command& command) const;
  Bytes refusal_of_write(const Command& command) const;
  Bytes refusal_of_keys(Router& router, const Command& command);

  // Returns the BUSY error that other clients get while the program runs too long.
  const char* busy_error() const;

  Call& call_;
  Engine& engine_;
  Keyspace& keyspace_;
  Workspace& workspace_;
  Kind kind_;
  const Program& program_;
  int64_t start_us_;
  int64_t next_turn_us_ = 0;  // When other clients are next served, once the script is busy.
  std::optional<Slot> slot_;  // In a Cluster, this is the slot of the first key that was declared or used.
  bool wrote_ = false;
  bool killed_ = false;
};

}  // namespace sardine::script
