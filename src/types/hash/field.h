#pragma once

#include "base/function_ref.h"
#include "store/cell.h"
#include "types/stored_text.h"

namespace sardine {

using FieldValue = StoredText;
// It must not change the hash.
using FieldVisitor = FunctionRef<void(Bytes name, FieldValue value, Deadline deadline)>;

using NameVisitor = FunctionRef<void(Bytes name)>;

// For writing a field's value and leaving its deadline, if it has one.
inline constexpr Deadline kKeepDeadline = -2;
inline constexpr Deadline kMaxFieldDeadline = (int64_t{1} << 46) - 1;  // Redis's limit, in the year 4199.

}  // namespace sardine
