#pragma once

#include "engine/call.h"
#include "script/shebang.h"
#include "script/vm.h"

namespace sardine::script {

// The most that an interpreter may hold: lua-memory-limit, or a share of maxmemory.
size_t memory_limit(const Settings& settings);

// A script or a function, compiled.
struct Program {
  std::string name;
  Flags flags = 0;
  Vm::Ref function;
};

enum class Kind : uint8_t { kScript, kFunction };

class Run;

// What one run hands on to the next, so that a run allocates nothing.
struct Workspace {
  explicit Workspace(BufferBudget& budget) : reply_space(budget) { session.reply.buffer().live_in(reply_space); }

  SpillingSpace reply_space;
  Session session;
  std::vector<Bytes> words;
  Run* running = nullptr;
};

// One execution of a program for a client: what its commands may do, and what other clients get meanwhile.
class Run final : public Task {
 public:
  // Throws CommandError if the program may not start.
  Run(Call& call, Workspace& workspace, Kind kind, const Program& program);
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() override;

  // Calls the program, and replies with its result or its error. `prepare` pushes arguments and returns their number.
  void perform(Vm& vm, FunctionRef<int(lua_State*)> prepare);

  // For the script's commands. Their words are gathered in words().
  std::vector<Bytes>& words() { return workspace_.words; }
  // Returns the reply, which is good until the next command.
  Bytes run_command();
  // Whether the caller's user may run the command.
  bool is_permitted(const Command& command);

  // `counted` says that the statistics have seen the error already.
  void reply_error(Bytes message, bool counted);

  // For SCRIPT KILL and FUNCTION KILL. Throws CommandError if that is refused.
  void kill(Kind kind);
  // A command for the other kind of program gets BUSY, as any command does.
  void expect_kind(Kind kind) const;

  Call& call() { return call_; }
  Session& session() { return workspace_.session; }
  const Program& program() const { return program_; }
  int64_t elapsed_ms() const { return (engine_.clock().steady_us() - start_us_) / 1000; }

 private:
  const char* poll() override;
  bool has(Flags flags) const { return (program_.flags & flags) != 0; }
  void admit_program() const;
  void admit(const Command* command);
  Bytes refusal_of(const Command& command) const;
  Bytes refusal_of_write(const Command& command) const;

  const char* busy_error() const;

  Call& call_;
  Engine& engine_;
  Workspace& workspace_;
  Kind kind_;
  const Program& program_;
  int64_t start_us_;
  int64_t next_turn_us_ = 0;  // When other clients are next served, once the script is busy.
  bool wrote_ = false;
  bool killed_ = false;
};

}  // namespace sardine::script
