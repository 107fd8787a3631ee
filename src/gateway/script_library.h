#pragma once

#include "gateway/job.h"

namespace sardine::gateway {

// Knows the sources of clients' scripts, since the gateway itself runs those that use packed keys. The scripts that
// came with SCRIPT LOAD are also kept in the namespace, where the other gateways find them.
class ScriptLibrary {
 public:
  // Scripts belong to no database, so they are all kept in the namespace of `home`.
  ScriptLibrary(ScratchEngine& scratch_engine, Backend& home) : scratch_engine_(scratch_engine), home_(home) {}

  // Notes a script that the backend is about to be given.
  void note(Bytes source);
  // Returns the source of the step's script, or nothing if it has none or its SHA-1 is unknown. Throws CommandError if
  // the backend fails.
  std::optional<std::string> source_of(const Job& job, const Step& step);
  // Runs SCRIPT LOAD, SCRIPT EXISTS or SCRIPT FLUSH. Throws CommandError if the backend fails.
  void run(const Job& job, const CommandPlan& plan, Words words, resp::Writer& out);

 private:
  std::optional<std::string> find(const Job& job, Bytes digest);
  // Runs a command on the hash of scripts, and returns the reply.
  resp::Reply call_on_stored(const Job& job, Bytes command, Words arguments);
  // Compiles a script and keeps it. Returns false if it does not compile.
  bool add(Bytes source, bool is_permanent);
  void check_existence(const Job& job, Words words, resp::Writer& out);

  ScratchEngine& scratch_engine_;
  Backend& home_;
};

}  // namespace sardine::gateway
