// Defines the callbacks and constants that both forms of a hash use for its fields.
#pragma once

#include "base/function_ref.h"
#include "store/cell.h"
#include "types/stored_text.h"

namespace sardine {

using FieldValue = StoredText;
// A FieldVisitor is called for each field. It must not change the hash.
using FieldVisitor = FunctionRef<void(Bytes name, FieldValue value, Deadline deadline)>;

using NameVisitor = FunctionRef<void(Bytes name)>;

// Pass this as the deadline to write a field's value and keep any deadline that the field has.
inline constexpr Deadline kKeepDeadline = -2;
inline constexpr Deadline kMaxFieldDeadline = (int64_t{1} << 46) - 1;  // Redis's limit, in the year 4199.

}  // namespace sardine
