#include "script/vm.h"

#include <fmt/core.h>

#include <cstdlib>

#include "base/error.h"
#include "script/lua.h"

namespace sardine::script {
namespace {

constexpr int kInstructionsPerPoll = 1000;
constexpr size_t kMaxStackBytes = size_t{3} << 20;
// Allocations this far past the limit still succeed, so that code is nearly always ended between two instructions.
constexpr size_t kGraceBytes = size_t{1} << 20;
constexpr size_t kToleratedGarbageBytes = size_t{256} * 1024;
constexpr const char* kOverLimit = "OOM script used more memory than 'lua-memory-limit' allows.";

// These are the stack indices of two functions that stay at the bottom of the main stack.
constexpr int kNotePlace = 1;
constexpr int kDoWork = 2;

uintptr_t stack_position() { return reinterpret_cast<uintptr_t>(__builtin_frame_address(0)); }

}  // namespace

Vm::Ref::Ref(lua_State* lua) : vm_(&of(lua)), slot_(luaL_ref(lua, LUA_REGISTRYINDEX)) {}

Vm::Ref::~Ref() {
  if (vm_ != nullptr) luaL_unref(vm_->lua_, LUA_REGISTRYINDEX, slot_);
}

void Vm::Ref::push(lua_State* lua) const { lua_rawgeti(lua, LUA_REGISTRYINDEX, slot_); }

Vm::Vm() : lua_(lua_newstate(allocate, this)), running_(lua_) {
  if (lua_ == nullptr) throw std::bad_alloc();
  lua_pushcfunction(lua_, note_place);
  lua_pushcfunction(lua_, do_work);
}

// A script can leave the collector in the middle of a cycle, which closing must not meet (CVE-2024-46981).
Vm::~Vm() {
  lua_gc(lua_, LUA_GCCOLLECT, 0);
  lua_close(lua_);
}

Vm::InCoroutine::InCoroutine(Vm& vm, lua_State* coroutine) : vm_(vm), resumer_(vm.running_) { vm.switch_to(coroutine); }

Vm::InCoroutine::~InCoroutine() { vm_.switch_to(resumer_); }

// Each coroutine counts its own instructions, so one that must stop at once has to be told.
void Vm::switch_to(lua_State* coroutine) {
  running_ = coroutine;
  if (is_ending() || used_bytes_ > collect_at_) interrupt_after(1);
}

Vm& Vm::of(lua_State* lua) {
  void* self = nullptr;
  lua_getallocf(lua, &self);
  return *static_cast<Vm*>(self);
}

void* Vm::allocate(void* self, void* block, size_t old_size, size_t new_size) {
  Vm& vm = *static_cast<Vm*>(self);
  const size_t wanted = vm.used_bytes_ - old_size + new_size;
  if (wanted > vm.collect_at_ && new_size > old_size) {
    // Garbage cannot be collected inside the allocator, so the hook is made to do it at the next instruction.
    vm.interrupt_after(1);
    if (wanted > vm.limit_ && wanted - vm.limit_ > kGraceBytes) {
      vm.ending_ = kOverLimit;
      return nullptr;
    }
  }
  void* result = nullptr;
  if (new_size > 0) {
    result = block == nullptr ? std::malloc(new_size) : std::realloc(block, new_size);
    if (result == nullptr) return nullptr;
  } else {
    std::free(block);
  }
  vm.used_bytes_ = wanted;
  return result;
}

void Vm::interrupt_after(int instructions) { lua_sethook(running_, on_instructions, LUA_MASKCOUNT, instructions); }

void Vm::on_instructions(lua_State* lua, lua_Debug* /*event*/) {
  Vm& vm = of(lua);
  if (vm.is_ending()) vm.end_with(lua, vm.ending_);
  if (vm.used_bytes_ > vm.collect_at_) vm.make_room(lua, 0);
  if (const char* error = vm.task_->poll()) vm.end_with(lua, error);
  vm.interrupt_after(kInstructionsPerPoll);
}

// Whatever catches this error gets it again at its next instruction.
void Vm::end_with(lua_State* lua, const char* error) {
  ending_ = error;
  interrupt_after(1);
  raise_reply(lua, error);
}

// Garbage may take half of the room that is left.
void Vm::set_limit(size_t bytes) {
  limit_ = bytes;
  collect_at_ = live_bytes_ + std::max((bytes - std::min(bytes, live_bytes_)) / 2, kToleratedGarbageBytes);
}

// This repeats because each cycle only halves Lua's own buffers, stacks and table of strings.
void Vm::collect(lua_State* lua) {
  do {
    live_bytes_ = used_bytes_;
    lua_gc(lua, LUA_GCCOLLECT, 0);
  } while (used_bytes_ < live_bytes_ - live_bytes_ / 4);
  live_bytes_ = used_bytes_;
  set_limit(limit_);
}

void Vm::make_room(lua_State* lua, size_t bytes) {
  collect(lua);
  if (used_bytes_ + bytes > limit_) end_with(lua, kOverLimit);
}

void Vm::tidy() {
  if (used_bytes_ > 2 * live_bytes_ + kToleratedGarbageBytes || used_bytes_ < live_bytes_ / 2) collect(lua_);
}

bool Vm::is_crowded(size_t memory_limit) {
  if (used_bytes_ > memory_limit / 2) collect(lua_);
  return used_bytes_ > memory_limit / 2;
}

bool Vm::has_stack_room() const { return stack_start_ - stack_position() < kMaxStackBytes; }

void Vm::expect_stack_room(lua_State* lua) const {
  if (!has_stack_room()) raise(lua, "C stack overflow");
}

std::optional<Failure> Vm::run(Task& task, FunctionRef<void(lua_State*)> work) {
  task_ = &task;
  work_ = &work;
  stack_start_ = stack_position();
  ending_ = nullptr;
  place_.clear();
  set_limit(task.memory_limit);
  interrupt_after(kInstructionsPerPoll);
  const size_t live_bytes = live_bytes_;
  lua_pushvalue(lua_, kDoWork);
  const int status = lua_pcall(lua_, 0, 0, kNotePlace);
  // What was alive in the middle of the run says nothing of what is alive now.
  live_bytes_ = std::min(live_bytes_, live_bytes);
  set_limit(SIZE_MAX);
  task_ = nullptr;
  work_ = nullptr;
  if (status == 0) return std::nullopt;
  return take_failure(status);
}

int Vm::do_work(lua_State* lua) {
  Vm& vm = of(lua);
  std::string refusal;
  try {
    (*vm.work_)(lua);
  } catch (const CommandError& error) {
    refusal = error.what();
  }
  if (vm.is_ending()) refusal = vm.ending_;
  if (!refusal.empty()) raise_reply(lua, refusal);
  return 0;
}

// The place is the function that raised the error or, if that is written in C, its caller.
int Vm::note_place(lua_State* lua) {
  lua_Debug frame;
  for (int level = 1; level <= 2 && lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (level == 1 && Bytes(frame.what) == "C") continue;
    of(lua).place_ = fmt::format("{}:{}", frame.source, frame.currentline);
    break;
  }
  return 1;
}

Failure Vm::take_failure(int status) {
  Failure failure = {.place = std::move(place_)};
  if (is_ending() || status == LUA_ERRMEM) {
    failure.message = is_ending() ? ending_ : kOverLimit;
  } else if (lua_istable(lua_, -1)) {
    push_field(lua_, "ignore_error_stats_update");
    failure.counted = lua_toboolean(lua_, -1) != 0;
    lua_pop(lua_, 1);
    push_field(lua_, "err");
    failure.message = lua_isstring(lua_, -1) != 0 ? lua_tostring(lua_, -1) : "ERR unknown error";
  } else if (lua_isboolean(lua_, -1)) {
    failure.message = fmt::format("ERR {}", lua_toboolean(lua_, -1) != 0);
  } else {
    failure.message =
        fmt::format("ERR {}", lua_isstring(lua_, -1) != 0 ? lua_tostring(lua_, -1) : luaL_typename(lua_, -1));
  }
  lua_settop(lua_, kDoWork);
  return failure;
}

}  // namespace sardine::script
