#pragma once

#include "persist/libraries.h"
#include "script/library.h"

namespace sardine::script {

// Holds the libraries of FUNCTION LOAD, in an interpreter of their own that is made on first use.
class FunctionRegistry final : public Libraries {
 public:
  // Says what becomes of existing libraries. kAppend refuses a new library that has the name of one, kReplace replaces
  // that one, and kFlush removes them all.
  enum class Policy : uint8_t { kAppend, kReplace, kFlush };
  using ByName = std::map<std::string, Library, std::less<>>;

  explicit FunctionRegistry(Keyspace& keyspace) : keyspace_(keyspace) {}

  // Adds all of the libraries, or throws CommandError and changes nothing. See load_library() for `trusted`.
  void add(Words sources, Policy policy, bool trusted);
  // Removes a library, and returns whether it existed.
  bool remove(Bytes library_name);

  std::vector<std::string> sources() override;
  void load(Bytes source) override { add({&source, 1}, Policy::kReplace, /*trusted=*/true); }
  void clear() override;

  // Returns the function of this name, in any letter case. The reference is good until its library is removed or
  // replaced. Throws CommandError if there is no such function.
  const Function& find(Bytes name) const;
  // Calls the function that `run` was made for, which must come from find(), and replies to the client.
  void run(Run& run, Words keys, Words arguments);

  const ByName& libraries() const { return libraries_; }
  size_t function_count() const { return functions_.size(); }
  size_t vm_bytes() const { return interpreter_ ? interpreter_->vm.used_bytes() : 0; }
  // Returns the memory that the libraries take outside the interpreter.
  size_t text_bytes() const;

 private:
  struct Entry {
    const Function* function;
    const Library* library;
  };
  using Index = std::map<std::string, Entry, std::less<>>;  // By name in lower case.

  Keyspace& keyspace_;
  std::optional<Interpreter> interpreter_;
  ByName libraries_;
  Index functions_;
};

}  // namespace sardine::script
