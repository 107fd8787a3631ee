// This is the `cjson` library, with the interface and the errors of Lua CJSON 2.1.0.
#pragma once

#include "script/lua.h"

namespace sardine::script {

// Holds the options that a script can set on one instance of the library.
struct JsonOptions {
  enum InvalidNumbers : int { kRefused, kAllowed, kNull };

  // An array is too sparse if its highest index is above both `sparse_safe_size` and `sparse_ratio` times its count of
  // elements. It is then encoded as an object if `sparse_as_object` is set, and is otherwise an error. A ratio of 0
  // turns the check off.
  int sparse_as_object = 0;
  int sparse_ratio = 2;
  int sparse_safe_size = 10;
  int encode_max_depth = 1000;
  int decode_max_depth = 1000;
  int number_precision = 14;
  int keep_buffer = 1;  // Has no effect.
  int encode_invalid_numbers = kRefused;
  int decode_invalid_numbers = kAllowed;
};

// Pushes the JSON text of the value on top of the stack. Raises a Lua error if the value cannot be encoded.
void encode_json(lua_State* lua, const JsonOptions& options);
// Pushes the value of the JSON text, or raises a Lua error. A zero byte must follow the text, as one does every Lua
// string.
void decode_json(lua_State* lua, const JsonOptions& options, Bytes text);

// Pushes a new instance of the library, with options of its own.
int open_cjson(lua_State* lua);

}  // namespace sardine::script
