#include "script/function_registry.h"

#include <fmt/core.h>

#include "script/lua.h"

namespace sardine::script {

void FunctionRegistry::add(Words sources, Policy policy, bool trusted) {
  if (!interpreter_) interpreter_.emplace(keyspace_.random.next());
  ByName added;
  for (const Bytes source : sources) {
    const std::string name = library_name(source);
    if (added.contains(name) || (policy == Policy::kAppend && libraries_.contains(name))) {
      throw CommandError(fmt::format("ERR Library {} already exists", name));
    }
    added.emplace(name, load_library(keyspace_, *interpreter_, source, trusted));
  }

  Index index;
  for (const auto& [library_name, library] : added) {
    for (const auto& [name, function] : library.functions) {
      const auto entry = index.try_emplace(lowercase(name), &function, &library).first;
      const auto old = functions_.find(entry->first);
      const bool old_stays =
          old != functions_.end() && policy != Policy::kFlush && !added.contains(old->second.library->name);
      if (old_stays || entry->second.library != &library) {
        throw CommandError(fmt::format("ERR Function {} already exists", name));
      }
    }
  }

  if (policy == Policy::kFlush) {
    functions_.clear();
    libraries_.clear();
  }
  for (const auto& [name, library] : added) remove(name);
  libraries_.merge(added);
  functions_.merge(index);
}

bool FunctionRegistry::remove(Bytes library_name) {
  const auto library = libraries_.find(library_name);
  if (library == libraries_.end()) return false;
  for (const auto& [name, function] : library->second.functions) functions_.erase(lowercase(name));
  libraries_.erase(library);
  return true;
}

std::vector<std::string> FunctionRegistry::sources() {
  std::vector<std::string> sources;
  for (const auto& [name, library] : libraries_) sources.push_back(library.source);
  return sources;
}

void FunctionRegistry::clear() {
  functions_.clear();
  libraries_.clear();
  interpreter_.reset();
}

const Function& FunctionRegistry::find(Bytes name) const {
  auto found = functions_.find(name);
  if (found == functions_.end()) found = functions_.find(lowercase(name));
  if (found != functions_.end()) return *found->second.function;

  // Nobody knows which functions a library that failed would have had, but its source most likely names them.
  const Library* suspect = nullptr;
  for (const auto& [library_name, library] : libraries_) {
    if (library.failure.empty()) continue;
    if (suspect == nullptr || lowercase(library.source).find(lowercase(name)) != Bytes::npos) suspect = &library;
  }
  if (suspect == nullptr) throw CommandError("ERR Function not found");
  throw CommandError(
      fmt::format("ERR Function not found. The library {} did not load: {}", suspect->name, suspect->failure));
}

void FunctionRegistry::run(Run& run, Words keys, Words arguments) {
  run.perform(interpreter_->vm, [&](lua_State* lua) {
    push_list(lua, keys);
    push_list(lua, arguments);
    return 2;
  });
  interpreter_->vm.tidy();
}

size_t FunctionRegistry::text_bytes() const {
  size_t bytes = 0;
  for (const auto& [name, library] : libraries_) bytes += library.source.size() + library.text_bytes;
  return bytes;
}

}  // namespace sardine::script
