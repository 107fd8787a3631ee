#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/function_ref.h"

struct lua_State;
struct lua_Debug;

namespace sardine::script {

// What a Vm runs code for.
class Task {
 public:
  virtual ~Task() = default;

  // Is called every few microseconds while Lua code runs. Returns an error to end the code with, or null.
  virtual const char* poll() { return nullptr; }

  // The most that the Vm may hold.
  size_t memory_limit = SIZE_MAX;
};

// An error that nothing in Lua caught.
struct Failure {
  std::string message;   // Starts with its code.
  std::string place;     // "@user_script:1", if it is known.
  bool counted = false;  // It is a command's error, which the statistics have seen.
};

// A Lua state, with bounds on its memory, its time and its use of the C stack.
class Vm {
 public:
  // Keeps a value alive. It must not outlive the Vm.
  class Ref {
   public:
    Ref() = default;
    // Pops the value.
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
    int slot_ = 0;
  };

  // Lives for as long as a coroutine is resumed.
  class InCoroutine {
   public:
    InCoroutine(Vm& vm, lua_State* coroutine);
    InCoroutine(const InCoroutine&) = delete;
    InCoroutine& operator=(const InCoroutine&) = delete;
    ~InCoroutine();

   private:
    Vm& vm_;
    lua_State* resumer_;
  };

  Vm();
  Vm(const Vm&) = delete;
  Vm& operator=(const Vm&) = delete;
  ~Vm();

  static Vm& of(lua_State* lua);

  // For what runs no code and so cannot fail. The rest goes through run().
  lua_State* state() { return lua_; }

  // `work` may raise a Lua error or throw CommandError.
  std::optional<Failure> run(Task& task, FunctionRef<void(lua_State*)> work);
  // Gives back the memory of a run that took much.
  void tidy();
  // Whether what is kept between runs leaves less than half of the limit to run in.
  bool is_crowded(size_t memory_limit);
  size_t used_bytes() const { return used_bytes_; }

  // The rest is for C functions, inside run().
  Task& task() { return *task_; }
  // The code is being ended, so none of its error handlers may run.
  bool is_ending() const { return ending_ != nullptr; }
  // Raises an error if this many bytes outside Lua's heap would pass the limit.
  void expect_room(lua_State* lua, size_t bytes) {
    if (bytes > limit_ - std::min(limit_, used_bytes_)) make_room(lua, bytes);
  }
  // A C++ function that recurses over a value asks here first.
  bool has_stack_room() const;
  void expect_stack_room(lua_State* lua) const;

 private:
  static void* allocate(void* self, void* block, size_t old_size, size_t new_size);
  static void on_instructions(lua_State* lua, lua_Debug* event);
  static int do_work(lua_State* lua);
  static int note_place(lua_State* lua);

  void switch_to(lua_State* coroutine);
  void interrupt_after(int instructions);
  void set_limit(size_t bytes);
  void collect(lua_State* lua);
  void make_room(lua_State* lua, size_t bytes);
  [[noreturn]] void end_with(lua_State* lua, const char* error);
  Failure take_failure(int status);

  size_t used_bytes_ = 0;
  size_t live_bytes_ = 0;  // After the last full collection.
  size_t limit_ = SIZE_MAX;
  size_t collect_at_ = SIZE_MAX;

  Task* task_ = nullptr;
  const FunctionRef<void(lua_State*)>* work_ = nullptr;
  uintptr_t stack_start_ = 0;
  const char* ending_ = nullptr;
  std::string place_;

  // These are last, since making a state allocates.
  lua_State* lua_;
  lua_State* running_;  // The main state or a coroutine.
};

}  // namespace sardine::script
