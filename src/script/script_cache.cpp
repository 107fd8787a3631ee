#include "script/script_cache.h"

#include <fmt/core.h>

#include "script/compile.h"
#include "script/sha1.h"

namespace sardine::script {

const Program* ScriptCache::find(Bytes name) {
  auto found = scripts_.find(name);
  if (found == scripts_.end() && name.size() == Sha1::kSize) found = scripts_.find(lowercase(name));
  if (found == scripts_.end()) return nullptr;
  const Scripts::iterator script = found->second;
  if (!script->is_permanent) evictable_.splice(evictable_.begin(), evictable_, script);
  return &script->program;
}

const Program& ScriptCache::add(Bytes source, bool permanent) {
  const Sha1 name = Sha1::of(source);
  if (find(name.view()) == nullptr) {
    evictable_.push_front(compile_script(source, name.view()));
    evictable_bytes_ += source.size();
    scripts_.emplace(evictable_.front().program.name, evictable_.begin());
    evict_surplus();
  }
  const Scripts::iterator script = scripts_.at(name.view());
  if (permanent && !script->is_permanent) make_permanent(script);
  return script->program;
}

std::optional<Bytes> ScriptCache::source_of(Bytes name) {
  const Program* program = find(name);
  if (program == nullptr) return std::nullopt;
  lua_State* lua = interpreter_->vm.state();
  scripts_.at(program->name)->source.push(lua);
  const Bytes source = text_at(lua, -1);
  lua_pop(lua, 1);
  return source;
}

ScriptCache::Script ScriptCache::compile_script(Bytes source, Bytes name) {
  Script script = {.program = {.name = std::string(name), .flags = script_flags(source)},
                   .source_bytes = source.size()};
  if (!interpreter_) interpreter_.emplace(keyspace_.random.next());
  Task task;
  task.memory_limit = memory_limit(keyspace_.settings);
  const auto failure = interpreter_->vm.run(task, [&](lua_State* lua) {
    if (!compile(lua, code_of(source), "@user_script")) {
      throw CommandError(fmt::format("ERR Error compiling script (new function): {}", text_at(lua, -1)));
    }
    script.program.function = Vm::Ref(lua);
    push(lua, source);
    script.source = Vm::Ref(lua);
  });
  interpreter_->vm.tidy();
  if (failure) throw CommandError(failure->message);
  return script;
}

void ScriptCache::make_permanent(Scripts::iterator script) {
  interpreter_->expect_room_to_run(memory_limit(keyspace_.settings));
  script->is_permanent = true;
  evictable_bytes_ -= script->source_bytes;
  permanent_.splice(permanent_.end(), evictable_, script);
}

void ScriptCache::evict_surplus() {
  // A compiled script can be several times the size of its source.
  const size_t max_bytes = memory_limit(keyspace_.settings) / 32;
  while (evictable_.size() > kMaxEvictableScripts || (evictable_.size() > 1 && evictable_bytes_ > max_bytes)) {
    evictable_bytes_ -= evictable_.back().source_bytes;
    scripts_.erase(evictable_.back().program.name);
    evictable_.pop_back();
  }
}

void ScriptCache::run(Run& run, Words keys, Words arguments) {
  Vm& vm = interpreter_->vm;
  // Moves the two values on top to the globals.
  const auto set_keys_and_arguments = [&](lua_State* lua) {
    interpreter_->globals.push(lua);
    lua_insert(lua, -3);
    lua_setfield(lua, -3, "ARGV");
    lua_setfield(lua, -2, "KEYS");
    lua_pop(lua, 1);
  };
  run.perform(vm, [&](lua_State* lua) {
    push_list(lua, keys);
    push_list(lua, arguments);
    set_keys_and_arguments(lua);
    return 0;
  });
  lua_pushboolean(vm.state(), 0);
  lua_pushboolean(vm.state(), 0);
  set_keys_and_arguments(vm.state());
  vm.tidy();
}

void ScriptCache::clear() {
  scripts_ = decltype(scripts_)();
  permanent_.clear();
  evictable_.clear();
  evictable_bytes_ = 0;
  interpreter_.reset();
}

}  // namespace sardine::script
