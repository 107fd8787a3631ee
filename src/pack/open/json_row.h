// These functions read a row that is written as a JSON object.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "base/function_ref.h"

namespace sardine::pack {

bool is_utf8(Bytes text);

// Receives one member of an object. A string value comes without its quotes and escapes, null comes as nullopt, and any
// other value comes as it is written. The views are good only during the call.
using MemberVisitor = FunctionRef<void(Bytes name, std::optional<Bytes> value)>;
// Calls `visit` for each member of a JSON object, and returns an empty string. If the text is not a JSON object, it
// visits no member and returns the reason. `visit` must not call this function.
Bytes read_json_object(Bytes text, MemberVisitor visit);

// Returns whether the value of every member is a string. The text must be one that read_json_object() has accepted.
bool has_only_strings(Bytes object);

}  // namespace sardine::pack
