// A small hash as one payload: its fields in the order that they were added.
//
//   row:    lead::kHash + flags, [varint ModelId], field*
//   field:  [jump], [kDeadline, 6 bytes], and then one of
//             a header and payload of the expected column    (see Column)
//             kRepeat                                        in the expected column, with the value of the field before
//             kGeneralValue, cell                            in the expected column, which has no coding for it
//             kExtra + n, the name's cell, the value's cell  not in any column; n is the name's size, or 0
//   cell:   a size byte, unless n gave it, and a String's cell
//
// The expected column is the first, and then the one after the last used. A jump names another, so a row that has the
// model's fields in the model's order spends nothing on names, and any other row a byte at each departure. A row
// without a model has only extras.
#pragma once

#include "codec/lead.h"
#include "codec/row_model.h"
#include "store/cell.h"

namespace sardine::row {

inline constexpr uint8_t kHasModel = 1;
inline constexpr uint8_t kHasDeadlines = 2;  // Or had, since it was last checked.

inline constexpr uint8_t kExtra = RowModel::kHeaders;
inline constexpr uint8_t kGeneralValue = 253;
inline constexpr uint8_t kRepeat = 254;  // Only after a value that its column has coded.
inline constexpr uint8_t kDeadline = 255;
inline constexpr size_t kDeadlineBytes = 6;

// Jumps count down from just below kExtra. The same function takes a jump back to its column.
constexpr uint8_t jump_to(size_t column) { return static_cast<uint8_t>(kExtra - 1 - column); }

// The start of a field.
struct Place {
  size_t offset = 0;
  size_t expected = 0;
};

// Where reading has got to.
struct Position : Place {
  Place previous;
};

struct Field {
  bool is_extra() const { return header >= kExtra && header < kGeneralValue; }
  bool has_general_value() const { return header >= kExtra && header <= kGeneralValue; }
  bool is_coded_by_column() const { return header < kExtra; }

  Position start;
  // Offsets in the payload.
  size_t body = 0;  // After the jump.
  size_t end = 0;

  size_t column = 0;  // For an extra, only the expected one.
  Deadline deadline = kNoDeadline;
  uint8_t header = 0;
  Bytes name_cell;
  Bytes value;  // A cell, or the column's payload.
};

// Reads the field at `at`, and steps over it.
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

inline void append_deadline(Buffer& out, Deadline deadline) {
  if (deadline == kNoDeadline) return;
  out.append_byte(kDeadline);
  out.append_fixed(deadline);
  out.truncate(out.size() - (sizeof deadline - kDeadlineBytes));
}

inline void append_cell(Buffer& out, Bytes cell) {
  out.append_byte(static_cast<uint8_t>(cell.size()));
  out.append(cell);
}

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
