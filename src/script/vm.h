#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/function_ref.h"

struct lua_State;
struct lua_Debug;

namespace sardine::script {

// Represents the job for which a Vm runs code. It sets the limit on memory, and can end the code.
class Task {
 public:
  virtual ~Task() = default;

  // The Vm calls this every few microseconds while Lua code runs. Returns an error to end the code with, or null.
  virtual const char* poll() { return nullptr; }

  // This is the most bytes that the Vm may hold during the task.
  size_t memory_limit = SIZE_MAX;
};

// Describes an error that nothing in Lua caught.
struct Failure {
  std::string message;   // The text, which starts with its error code.
  std::string place;     // A place such as "@user_script:1", or empty if unknown.
  bool counted = false;  // True for a command's error, which the statistics have seen.
};

// Owns a Lua state, and bounds its memory, its time and its use of the C stack.
class Vm {
 public:
  // Keeps a Lua value from being collected. A Ref must not outlive the Vm.
  class Ref {
   public:
    Ref() = default;
    // Pops the value on top of the stack, and refers to it.
    explicit Ref(lua_State* lua);
    Ref(Ref&& other) noexcept { *this = std::move(other); }
    Ref& operator=(Ref&& other) noexcept {
      std::swap(vm_, other.vm_);
      std::swap(slot_, other.slot_);
      return *this;
    }
    ~Ref();

    explicit operator bool() const { return vm_ != nullptr; }
    void push(lua_State* lua) const;

   private:
    Vm* vm_ = nullptr;
    // This is the value's index in Lua's registry.
    int slot_ = 0;
  };

  // Tells the Vm which coroutine is running. Keep one for as long as a coroutine is resumed.
  class InCoroutine {
   public:
    InCoroutine(Vm& vm, lua_State* coroutine);
    InCoroutine(const InCoroutine&) = delete;
    InCoroutine& operator=(const InCoroutine&) = delete;
    ~InCoroutine();

   private:
    Vm& vm_;
    // This is the state that was running before, and runs again afterwards.
    lua_State* resumer_;
  };

  Vm();
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;
  ~Vm();

  // Returns the Vm that owns this state or coroutine.
  static Vm& of(lua_State* lua);

  // Returns the main state, for operations that run no code and so cannot fail. All others must go through run().
  lua_State* state() { return lua_; }

  // Calls `work` within the task's limits, and returns the failure, if any. `work` may raise a Lua error or throw
  // CommandError.
  std::optional<Failure> run(Task& task, FunctionRef<void(lua_State*)> work);
  // Collects garbage if the memory in use has changed much since the last full collection. Call it after run().
  void tidy();
  // Returns whether what is kept between calls of run() takes more than half of the limit. It may collect garbage to
  // find out.
  bool is_crowded(size_t memory_limit);
  size_t used_bytes() const { return used_bytes_; }

  // The remaining functions are for C functions that Lua calls inside run().
  Task& task() { return *task_; }
  // Returns whether the code is being ended, in which case none of its error handlers may run.
  bool is_ending() const { return ending_ != nullptr; }
  // Raises an error if this many bytes outside Lua's heap would pass the limit.
  void expect_room(lua_State* lua, size_t bytes) {
    if (bytes > limit_ - std::min(limit_, used_bytes_)) make_room(lua, bytes);
  }
  // Returns whether the C stack has room to go deeper. A C++ function that recurses over a value must ask this first.
  bool has_stack_room() const;
  // Raises a Lua error if has_stack_room() is false.
  void expect_stack_room(lua_State* lua) const;

 private:
  // This is Lua's allocator. It counts the bytes, and fails well past the limit.
  static void* allocate(void* self, void* block, size_t old_size, size_t new_size);
  // This is Lua's hook. It checks the memory, polls the task, and ends the code if either requires it.
  static void on_instructions(lua_State* lua, lua_Debug* event);
  // Calls `work_` inside a protected call, and turns a CommandError into a Lua error.
  static int do_work(lua_State* lua);
  // This is the error handler of run(). It records in `place_` where the error was raised.
  static int note_place(lua_State* lua);

  // Records which coroutine is running, and passes on to it any need to stop at once.
  void switch_to(lua_State* coroutine);
  // Has Lua call on_instructions() after this many instructions.
  void interrupt_after(int instructions);
  // Sets `limit_`, and works out `collect_at_` from it.
  void set_limit(size_t bytes);
  void collect(lua_State* lua);
  // Collects garbage, and ends the code if this many more bytes would still pass the limit.
  void make_room(lua_State* lua, size_t bytes);
  // Raises this error, and has it raised again whenever the code catches it.
  [[noreturn]] void end_with(lua_State* lua, const char* error);
  // Pops the error that lua_pcall() left with this status, and returns it as a Failure.
  Failure take_failure(int status);

  size_t used_bytes_ = 0;
  size_t live_bytes_ = 0;  // The bytes in use after the last full collection.
  size_t limit_ = SIZE_MAX;
  // Garbage is collected once more than this many bytes are in use.
  size_t collect_at_ = SIZE_MAX;

  Task* task_ = nullptr;
  const FunctionRef<void(lua_State*)>* work_ = nullptr;
  // This is where the C stack stood when run() began.
  uintptr_t stack_start_ = 0;
  // This is the error with which the code is being ended, or null.
  const char* ending_ = nullptr;
  // This is the source and line at which the uncaught error was raised.
  std::string place_;

  // These are last, since making a state allocates.
  lua_State* lua_;
  lua_State* running_;  // The main state or a coroutine.
};

}  // namespace sardine::script
