#pragma once

#include <list>
#include <unordered_map>

#include "script/interpreter.h"
#include "script/run.h"

namespace sardine::script {

// The scripts of EVAL and SCRIPT LOAD, in an interpreter of their own that is made on first use.
//
// A script that came with SCRIPT LOAD stays. Those that came with EVAL are bounded, and the least recently used go.
class ScriptCache {
 public:
  static constexpr size_t kMaxPassingScripts = 1000;

  explicit ScriptCache(Engine& engine) : engine_(engine) {}

  // Throws CommandError if the source does not compile.
  const Program& add(Bytes source, bool to_stay);
  // By its SHA-1, in either case.
  const Program* find(Bytes name);
  // The view is good until the script is dropped.
  std::optional<Bytes> source_of(Bytes name);
  void run(Run& run, Words keys, Words arguments);
  void clear();

  size_t size() const { return scripts_.size(); }
  size_t vm_bytes() const { return interpreter_ ? interpreter_->vm.used_bytes() : 0; }

 private:
  struct Script {
    Program program;
    Vm::Ref source;  // It is in the interpreter, so that it counts towards the limit.
    size_t source_bytes = 0;
    bool stays = false;
  };
  using Scripts = std::list<Script>;

  Script compile_script(Bytes source, Bytes name);
  void make_stay(Scripts::iterator script);
  void drop_surplus();

  Engine& engine_;
  std::optional<Interpreter> interpreter_;
  Scripts staying_;
  Scripts passing_;  // The most recently used is first.
  size_t passing_bytes_ = 0;
  std::unordered_map<Bytes, Scripts::iterator> scripts_;
};

}  // namespace sardine::script
