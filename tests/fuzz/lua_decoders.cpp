// Any bytes must be refused or taken by the compiler and by our libraries. What cjson and cmsgpack decode must encode
// to a fixed point.
#include <cstdlib>

#include "script/compile.h"
#include "script/interpreter.h"

namespace {

constexpr const char* kCheck = R"(
  local input = ...
  for _, codec in ipairs({{cjson.decode, cjson.encode}, {cmsgpack.unpack, cmsgpack.pack}}) do
    local function again(text) return codec[2]((codec[1](text))) end
    -- Rounding can make two keys one, so the first pass proves nothing.
    local decoded, text = pcall(again, input)
    local settled, stable = pcall(again, text)
    if decoded and settled then assert(#again(stable) == #stable) end
  end
  pcall(struct.unpack, input, input)
  pcall(struct.pack, input, 1, input, -1)
  pcall(bit.tohex, input, #input - 2^31)
  pcall(unpack, {}, tonumber(input), #input)
  local pieces = {input:sub(1, 3), input:sub(4)}
  assert((loadstring(input) == nil) == (load(function() return table.remove(pieces, 1) end) == nil))
)";

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sardine::script;
  static Interpreter interpreter(1);
  Task task;
  const auto failure = interpreter.vm.run(task, [&](lua_State* lua) {
    compile(lua, kCheck, "@check");
    push(lua, {reinterpret_cast<const char*>(data), size});
    lua_call(lua, 1, 0);
  });
  if (failure) std::abort();
  return 0;
}
