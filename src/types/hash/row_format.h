// A small hash is stored as one payload, called a row, with its fields in the order that they were added:
//
//   row:    lead::kHash + the flags below, [varint ModelId, with kHasModel], field*
//   field:  [jump], [kDeadline, 6 bytes], and then one of
//             a header and payload of the expected column    (see Column)
//             kRepeat                                        in the expected column, with the value of the field before
//             kGeneralValue, cell                            in the expected column, which cannot code the value
//             kExtra + n, the name's cell, the value's cell  not in any column; n is the name cell's size, or 0
//   cell:   a size byte and a String's cell. A name's cell has no size byte if n is above 0.
//
// The expected column is at first column 0, and after that the one that follows the last column used. A jump is a byte
// that selects a different column. So a row that has the model's fields in the model's order spends nothing on names,
// and any other row spends a byte wherever it departs from that order. An extra is a field that is in no column. A row
// without a model has only extras.
#pragma once

#include "codec/lead.h"
#include "codec/rows/row_model.h"
#include "store/cell.h"

namespace sardine::row {

// The flags are added to the row's lead.
inline constexpr uint8_t kHasModel = 1;
// This flag may stay set after the last deadline has been removed.
inline constexpr uint8_t kHasDeadlines = 2;

// These bytes start the parts of a field. kRepeat stands for the same value as the field before. It may only follow a
// field whose value was coded by its column.
inline constexpr uint8_t kExtra = RowModel::kHeaders;
inline constexpr uint8_t kGeneralValue = 253;
inline constexpr uint8_t kRepeat = 254;
inline constexpr uint8_t kDeadline = 255;
inline constexpr size_t kDeadlineBytes = 6;

// Returns the byte that jumps to a column. Jumps count down from just below kExtra, so this function also turns a jump
// byte back into its column.
constexpr uint8_t jump_to(size_t column) { return static_cast<uint8_t>(kExtra - 1 - column); }

// Marks the start of a field: its offset in the payload, and the column that is expected there.
struct Place {
  size_t offset = 0;
  size_t expected = 0;
};

// Marks the next field to read. It also remembers the field before, which a kRepeat refers to.
struct Position : Place {
  Place previous;
};

// Holds one parsed field. Its views point into the payload.
struct Field {
  // Returns whether the field is in no column, and so stores its own name.
  bool is_extra() const { return header >= kExtra && header < kGeneralValue; }
  // Returns whether `value` is a String cell.
  bool has_general_value() const { return header >= kExtra && header <= kGeneralValue; }
  bool is_coded_by_column() const { return header < kExtra; }

  Position start;
  // These are offsets in the payload. The body starts after any jump.
  size_t body = 0;
  size_t end = 0;

  size_t column = 0;  // The field's column, or for an extra the column that was expected.
  Deadline deadline = kNoDeadline;
  // This byte says how the field is coded. It is a column's header, kRepeat, kGeneralValue or kExtra + n.
  uint8_t header = 0;
  Bytes name_cell;
  Bytes value;  // A cell, or the column's payload.
};

// Returns the field at `at`, and moves `at` past it. `model` is null for a row without one.
inline Field read_field(Bytes payload, const RowModel* model, Position& at) {
  Field field{.start = at, .body = at.offset, .column = at.expected};
  ByteReader reader(Bytes(payload.data() + at.offset, payload.size() - at.offset));
  uint8_t header = reader.byte();
  if (model != nullptr && jump_to(header) < model->size()) {
    field.column = jump_to(header);
    ++field.body;
    header = reader.byte();
  }
  if (header == kDeadline) {
    field.deadline = static_cast<Deadline>(read_trimmed(reader.take(kDeadlineBytes)));
    header = reader.byte();
  }
  field.header = header;
  if (field.is_extra()) field.name_cell = reader.take(header == kExtra ? reader.byte() : header - kExtra);
  if (field.is_coded_by_column()) {
    field.value = (*model)[field.column].take_payload(header, reader);
  } else if (header != kRepeat) {
    field.value = reader.take(reader.byte());
  }
  field.end = static_cast<size_t>(reader.position() - payload.data());
  at = {{field.end, field.column + (field.is_extra() ? 0 : 1)}, at};
  return field;
}

// Appends a field's deadline, or nothing for kNoDeadline.
inline void append_deadline(Buffer& out, Deadline deadline) {
  if (deadline == kNoDeadline) return;
  out.append_byte(kDeadline);
  out.append_fixed(deadline);
  out.truncate(out.size() - (sizeof deadline - kDeadlineBytes));
}

// Appends a size byte and the cell.
inline void append_cell(Buffer& out, Bytes cell) {
  out.append_byte(static_cast<uint8_t>(cell.size()));
  out.append(cell);
}

// Appends the header of an extra, and the cell of its name.
inline void append_extra_name(Buffer& out, Bytes cell) {
  if (cell.size() < kGeneralValue - kExtra) {
    out.append_byte(static_cast<uint8_t>(kExtra + cell.size()));
    out.append(cell);
  } else {
    out.append_byte(kExtra);
    append_cell(out, cell);
  }
}

}  // namespace sardine::row
