#pragma once

#include <list>
#include <unordered_map>

#include "script/interpreter.h"
#include "script/run.h"

namespace sardine::script {

// Holds the scripts of EVAL and SCRIPT LOAD, in an interpreter of their own that is made on first use.
//
// A script that came with SCRIPT LOAD is permanent. Those that came with EVAL are limited in number and size, and the
// least recently used are evicted. A returned Program or view is good until its script is evicted by add(), or clear()
// is called.
class ScriptCache {
 public:
  static constexpr size_t kMaxEvictableScripts = 1000;

  explicit ScriptCache(Keyspace& keyspace) : keyspace_(keyspace) {}

  // Compiles the source unless it is cached, and returns its program. `permanent` exempts it from eviction. Throws
  // CommandError if the source does not compile, or there is no room to keep it.
  const Program& add(Bytes source, bool permanent);
  // Returns the script with this SHA-1, in upper or lower case, or null if there is none. This counts as a use.
  const Program* find(Bytes name);
  // Returns the source of the script that find() finds.
  std::optional<Bytes> source_of(Bytes name);
  // Sets KEYS and ARGV, calls the script that `run` was made for, and replies to the client.
  void run(Run& run, Words keys, Words arguments);
  void clear();

  size_t size() const { return scripts_.size(); }
  size_t vm_bytes() const { return interpreter_ ? interpreter_->vm.used_bytes() : 0; }

 private:
  struct Script {
    Program program;
    Vm::Ref source;  // Kept in the interpreter, so that it counts towards the limit.
    size_t source_bytes = 0;
    bool is_permanent = false;
  };
  using Scripts = std::list<Script>;

  Script compile_script(Bytes source, Bytes name);
  void make_permanent(Scripts::iterator script);
  // Evicts the least recently used scripts until the evictable ones are within their limits of number and size.
  void evict_surplus();

  Keyspace& keyspace_;
  std::optional<Interpreter> interpreter_;
  Scripts permanent_;
  Scripts evictable_;  // The most recently used is first.
  // This is the total size of the evictable scripts' sources.
  size_t evictable_bytes_ = 0;
  // This finds any script by its SHA-1.
  std::unordered_map<Bytes, Scripts::iterator> scripts_;
};

}  // namespace sardine::script
