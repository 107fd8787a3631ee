// A small hash whose names are data, such as ids or hours, is stored as one payload in the manner of a run:
//
//   kLead + row::kHasDeadlines if it has had any, a byte that says if it is outgrown, NumberedNames, CellArray
//
// The cells are String cells, by the ranks of their names, and each may repeat its name. The hash is outgrown once it
// has had more fields than hash-max-listpack-entries.
#pragma once

#include "store/cells/cell_array.h"
#include "types/hash/field.h"
#include "types/hash/numbered_names.h"
#include "types/hash/row_format.h"

namespace sardine {

// Reads and changes a numbered row. It is good until the row changes, and so for at most one change. Functions that
// share a name with one of Hash's are described in hash.h. Those that change the row are given the cell that holds it.
class NumberedRow {
 public:
  // No loose or compact row has this lead, since a compact one always has a model.
  static constexpr uint8_t kLead = lead::kHash + row::kIsCompact;
  static bool is_numbered(Bytes payload) {
    return !payload.empty() && (lead::of(payload) & ~row::kHasDeadlines) == kLead;
  }

  // Calls a FieldVisitor with each field, in order.
  using FieldSource = FunctionRef<void(FieldVisitor)>;
  // Returns the cell of a new row, or an empty one if a name is repeated. `names` must be those that `fields` visits,
  // and `naming` must be Naming::of() them.
  static Cell make(Storage& storage, Bytes key, const NumberedNames::Naming& naming, std::span<const Bytes> names,
                   FieldSource fields);

  // `key` is the hash's key.
  NumberedRow(Storage& storage, Bytes payload, Bytes key)
      : NumberedRow(storage, payload, key, ByteReader(payload.substr(kHeaderBytes))) {}

  const char* data() const { return payload_.data(); }
  size_t size() const { return cells_.size(); }
  bool is_outgrown() const { return payload_[1] != 0; }

  // Calls `use` with the field's TimedCell and returns its result, or returns false if there is no such field.
  template <class Use>
  bool use_cell(Bytes name, Use use) const {
    const auto [rank, found] = names_.find(name);
    Cell space;
    return found && use(cells_.at(rank, space));
  }
  void for_each(FieldVisitor visit) const;
  void visit_at(size_t rank, FieldVisitor visit) const;

  // Returns kFull if the field is new and the row has as many fields or as many strays as it may.
  SetOutcome set(Cell& row, Bytes name, Bytes value, Deadline deadline) const;
  void set_deadline(Cell& row, Bytes name, Deadline deadline) const;
  bool has_room_for(Bytes name, Deadline deadline) const {
    const auto [rank, found] = names_.find(name);
    return !found || cells_.has_room_for(rank, deadline);
  }
  bool erase(Cell& row, Bytes name) const;

  Deadline earliest_deadline() const;
  void discard(Cell& row) const;
  Cell duplicate() const;
  void recode(Cell& row) const;
  void outline(Buffer& out) const;
  // Returns the memory that the values take outside their cells.
  size_t value_bytes() const;

  // Returns the most fields that a row may have. A table would cost more than a few hundred fields do, so a row may
  // outgrow hash-max-listpack-entries.
  static size_t max_fields(const Storage& storage);

 private:
  static constexpr size_t kHeaderBytes = 2;

  NumberedRow(Storage& storage, Bytes payload, Bytes key, ByteReader reader)
      : storage_(&storage),
        key_(key),
        payload_(payload),
        names_(reader),
        cells_(reader.rest(), names_.size(), storage.options.start_ms) {}

  String string(Bytes cell, Bytes name = {}) const { return {*storage_, cell, key_, name}; }
  // Returns all that comes before the cells.
  Bytes front() const { return {payload_.data(), cells_.bytes().data()}; }
  void replace(Cell& row, size_t rank, const TimedCell& timed) const;
  // Makes the change. Any `deadline` but kNoDeadline also sets row::kHasDeadlines.
  void apply(Cell& row, CellPatch& patch, Deadline deadline) const;

  Storage* storage_;
  Bytes key_;
  Bytes payload_;
  NumberedNames names_;
  CellArray cells_;
};

}  // namespace sardine
