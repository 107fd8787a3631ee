// Defines the callbacks, constants and helpers that all the forms of a hash use for its fields.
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

// Says what setting a field of a small hash did. kFull means that nothing changed, as the field needs another form.
enum class SetOutcome : uint8_t { kReplaced, kAdded, kFull };

// Calls `use` with the value of a field, given its String cell, which may repeat its name.
template <class Use>
void use_named_cell(Storage& storage, Bytes name, Bytes cell, Use use) {
  Scratch text;
  const auto decode = [&] { return String::read_cell(storage, cell, text, name); };
  use(FieldValue(decode, &storage, cell, name));
}

inline void visit_named_cell(Storage& storage, Bytes name, Bytes cell, Deadline deadline, FieldVisitor visit) {
  use_named_cell(storage, name, cell, [&](const FieldValue& value) { visit(name, value, deadline); });
}

// Returns the String cell to store in a small hash of `row_size` bytes. Once the hash is large, values that are not
// tiny get blocks of their own, so that no write moves very much.
inline Cell cell_for_row(Storage& storage, Bytes cell, size_t row_size) {
  constexpr size_t kLargeRowBytes = 4096;
  constexpr size_t kMaxCellInLargeRow = 40;
  Cell stored(cell);
  if (row_size > kLargeRowBytes && cell.size() > kMaxCellInLargeRow) {
    stored.assign_reference(lead::kBlock, storage.arena.allocate(cell));
  }
  return stored;
}

}  // namespace sardine
