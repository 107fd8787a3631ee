// A small hash is stored as one payload, called a row, with its fields in the order that they were added. A row is
// loose or compact. Any row can be loose:
//
//   row:    lead::kHash + the flags below, [varint ModelId, with kHasModel], field*
//   field:  [jump], [kDeadline, 6 bytes], and then one of
//             a header and payload of the expected column    (see Column)
//             kGeneralValue, cell                            in the expected column, which cannot code the value
//             kExtra + n, the name's cell, the value's cell  not in any column; n is the name cell's size, or 0
//   cell:   a size byte and a String's cell. A name's cell has no size byte if n is above 0.
//
// The expected column is at first column 0, and after that the one that follows the last column used. A jump is a byte
// that selects a different column. So a row that has the model's fields in the model's order spends nothing on names,
// and any other row spends a byte wherever it departs from that order. An extra is a field that is in no column. A row
// without a model has only extras.
//
// A row can be compact if its columns are in order, any extras come last, and it has no deadlines. The headers of the
// model's predictable columns then move to a string of bits in front, which also says if they are absent:
//
//   row:    lead::kHash + kHasModel + kIsCompact, gamma ModelId, a codeword for each predictable column, field*
//
// A column's value may repeat that of its sibling column. So before a sibling's value changes, the values that may
// repeat it are coded again without it.
#pragma once

#include "codec/lead.h"
#include "codec/learning/model_registry.h"
#include "codec/rows/row_model.h"
#include "store/cell.h"

namespace sardine::row {

// The flags are added to the row's lead.
inline constexpr uint8_t kHasModel = 1;
// This flag may stay set after the last deadline has been removed.
inline constexpr uint8_t kHasDeadlines = 2;
inline constexpr uint8_t kIsCompact = 4;

// These bytes start the parts of a field.
inline constexpr uint8_t kExtra = RowModel::kHeaders;
inline constexpr uint8_t kGeneralValue = RowModel::kGeneralValue;
inline constexpr uint8_t kDeadline = 255;
inline constexpr size_t kDeadlineBytes = 6;

// Returns the byte that jumps to a column. Jumps count down from just below kExtra, so this function also turns a jump
// byte back into its column.
constexpr uint8_t jump_to(size_t column) { return static_cast<uint8_t>(kExtra - 1 - column); }

// Marks the start of a field: its offset in the payload, the column that is expected there, and how many come before.
struct Position {
  size_t offset = 0;
  size_t expected = 0;
  size_t index = 0;
};

// Holds one parsed field. Its views point into the payload.
struct Field {
  // Returns whether the field is in no column, and so stores its own name.
  bool is_extra() const { return header >= kExtra && header < kGeneralValue; }
  // Returns whether `value` is a String cell.
  bool has_general_value() const { return header >= kExtra; }

  Position start;
  // These are offsets in the payload. The body starts after any jump.
  size_t body = 0;
  size_t end = 0;

  size_t column = 0;  // The field's column, or for an extra the column that was expected.
  Deadline deadline = kNoDeadline;
  // This byte says how the field is coded. It is a column's header, kGeneralValue or kExtra + n.
  uint8_t header = 0;
  Bytes name_cell;
  Bytes value;  // A cell, or the column's payload.
};

// Reads the fields of a row's payload. It is good until the row changes.
class Fields {
 public:
  Fields(Bytes row, const ModelRegistry& models) : payload(row) {
    if (row.empty()) return;
    ByteReader reader(row);
    flags = reader.byte() - lead::kHash;
    if (is_compact()) {
      read_header_bits(models);
      return;
    }
    if ((flags & kHasModel) != 0) {
      model_id = static_cast<ModelId>(reader.varint());
      model = &models.get<RowModel>(model_id);
    }
    first.offset = row.size() - reader.remaining().size();
  }

  bool is_compact() const { return (flags & kIsCompact) != 0; }
  // Returns whether the column's header is among the bits in front.
  bool has_header_in_bits(size_t column) const { return column < compact_columns_ && headers_[column] != kInPlace; }

  bool has_more(const Position& at) const { return at.offset < payload.size() || at.expected < compact_columns_; }
  // Returns the field at `at`, and moves `at` past it. has_more(at) must be true.
  Field read(Position& at) const {
    Field field{.start = at, .body = at.offset, .column = at.expected};
    ByteReader reader(Bytes(payload.data() + at.offset, payload.size() - at.offset));
    uint8_t header = has_header_in_bits(at.expected) ? headers_[at.expected] : reader.byte();
    if (model != nullptr && jump_to(header) < model->size()) [[unlikely]] {
      field.column = jump_to(header);
      ++field.body;
      header = reader.byte();
    }
    if (header == kDeadline) [[unlikely]] {
      field.deadline = static_cast<Deadline>(read_trimmed(reader.take(kDeadlineBytes)));
      header = reader.byte();
    }
    field.header = header;
    if (field.is_extra()) field.name_cell = reader.take(header == kExtra ? reader.byte() : header - kExtra);
    field.value =
        field.has_general_value() ? reader.take(reader.byte()) : column_of(field).take_payload(header, reader);
    field.end = static_cast<size_t>(reader.position() - payload.data());
    at = {field.end, next_present(field.column + (field.is_extra() ? 0 : 1)), at.index + 1};
    return field;
  }
  // Returns the field's column in the model. The field must not be an extra.
  const Column& column_of(const Field& field) const { return (*model)[field.column]; }
  // Returns the first field that is in this column, if there is one.
  std::optional<Field> find_column(size_t column) const;

  template <class Visitor>
  void for_each(Visitor visit) const {
    for (Position at = first; has_more(at);) visit(read(at));
  }

  Field at_index(size_t index) const {
    Position at = first;
    while (at.index < index) read(at);
    return read(at);
  }

  // Appends what precedes the fields of this compact row, with another header for one column. Returns false if the
  // header has no codeword.
  bool write_header_bits(size_t column, uint8_t header, Buffer& out) const {
    Headers changed = headers_;
    changed[column] = header;
    return write_header_bits(changed, out);
  }
  // Appends the loose form of a compact row.
  void write_loose(Buffer& out) const;
  // Appends the compact form of a loose row. Returns false if it has none.
  bool write_compact(Buffer& out) const;

  Bytes payload;
  uint8_t flags = 0;
  ModelId model_id = kNoModel;
  const RowModel* model = nullptr;
  // This is the position of the first field.
  Position first;

 private:
  static constexpr uint8_t kInPlace = kDeadline;

  using Headers = std::array<uint8_t, RowModel::kMaxColumns>;

  bool write_header_bits(const Headers& headers, Buffer& out) const;
  void read_header_bits(const ModelRegistry& models);
  size_t next_present(size_t column) const {
    while (column < compact_columns_ && headers_[column] == RowModel::kAbsent) ++column;
    return column;
  }

  size_t compact_columns_ = 0;  // This is the model's size for a compact row, and 0 for a loose one.
  Headers headers_;
};

// Appends what precedes the fields of a loose row.
inline void append_start(Buffer& out, ModelId model, bool has_deadlines) {
  out.append_byte(lead::kHash + (model == kNoModel ? 0 : kHasModel) + (has_deadlines ? kHasDeadlines : 0));
  if (model != kNoModel) out.append_varint(model);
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
