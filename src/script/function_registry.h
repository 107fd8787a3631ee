#pragma once

#include "persist/libraries.h"
#include "script/library.h"

namespace sardine::script {

// The libraries of FUNCTION LOAD, in an interpreter of their own that is made on first use.
class FunctionRegistry final : public Libraries {
 public:
  // What becomes of the libraries that are there: none may have a new one's name, those that do go, or all go.
  enum class Policy : uint8_t { kAppend, kReplace, kFlush };
  using ByName = std::map<std::string, Library, std::less<>>;

  explicit FunctionRegistry(Engine& engine) : engine_(engine) {}

  // Adds all of the libraries, or throws CommandError and changes nothing. See load_library() for `trusted`.
  void add(Words sources, Policy policy, bool trusted);
  bool remove(Bytes library_name);

  std::vector<std::string> sources() override;
  void load(Bytes source) override { add({&source, 1}, Policy::kReplace, /*trusted=*/true); }
  void clear() override;

  // The name may be in any case. Throws CommandError if there is no such function.
  const Function& find(Bytes name) const;
  void run(Run& run, Words keys, Words arguments);

  const ByName& libraries() const { return libraries_; }
  size_t function_count() const { return functions_.size(); }
  size_t vm_bytes() const { return interpreter_ ? interpreter_->vm.used_bytes() : 0; }
  // What the libraries take outside the interpreter.
  size_t text_bytes() const;

 private:
  struct Entry {
    const Function* function;
    const Library* library;
  };
  using Index = std::map<std::string, Entry, std::less<>>;  // By name in lower case.

  Engine& engine_;
  std::optional<Interpreter> interpreter_;
  ByName libraries_;
  Index functions_;
};

}  // namespace sardine::script
