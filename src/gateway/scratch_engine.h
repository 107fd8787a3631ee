#pragma once

#include "gateway/command_plan.h"
#include "gateway/engine_parts.h"
#include "pack/item.h"
#include "resp/reply.h"
#include "script/script_cache.h"

namespace sardine::gateway {

// Runs the server's own commands on items from the backend, so that the gateway gives the same answers as the server.
// It is an engine that holds a key only while it is being worked on. All fibers share it, so none may wait between
// put() and take().
class ScratchEngine final : Clock {
 public:
  ScratchEngine();

  Engine& engine() { return parts_.core.engine; }
  Keyspace& keyspace() { return parts_.core.keyspace; }
  const CommandPlans& plans() const { return plans_; }
  script::ScriptCache& scripts() const;
  // The engine's time stands still between calls of this function.
  void set_clock(int64_t now_ms);
  // Sets the state of math.random().
  void seed_scripts(uint32_t seed) { call({"EVAL", "math.randomseed(ARGV[1])", "0", std::to_string(seed)}); }
  int64_t now_ms() const { return now_ms_; }

  // Copies an item into the engine, which must not hold the key yet. A small value of the same type stands in for one
  // that stays in the backend.
  void put(Bytes key, const pack::Item& item);
  // Runs a command on the keys that have been put, and writes its reply.
  void run(const Command& command, Words words, resp::Writer& out);
  // Runs a command in RESP2, and returns its reply, which is good until the next command.
  resp::Reply call(std::initializer_list<Bytes> words);
  // Removes the key from the engine, and sets `item` to what the key held. `item` must be the item that was put, so
  // that a stand-in is recognised. Returns false if no item can hold the value, such as a list.
  bool take(Bytes key, pack::Item& item);
  // Returns whether a script has been stopped for taking too long since the last call.
  bool take_script_timeout();

 private:
  int64_t unix_us() override { return now_ms_ * 1000; }
  int64_t steady_us() override { return system_clock_.steady_us(); }
  int64_t thread_cpu_us() override { return 0; }

  SystemClock system_clock_;
  int64_t now_ms_ = system_clock_.unix_us() / 1000;
  EngineParts parts_;
  CommandPlans plans_;
  // A long text's stand-in starts with these random bytes, which no client knows.
  std::string long_text_mark_;
  // The commands run in this session, which belongs to no client.
  Session session_;
};

}  // namespace sardine::gateway
