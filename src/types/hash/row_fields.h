#pragma once

#include "types/hash/row.h"

namespace sardine {

// Reads the fields of a row's payload. It is good until the row changes.
class Row::Fields {
 public:
  Fields(Bytes row, const ModelRegistry& models) : payload(row) {
    if (row.empty()) return;
    ByteReader reader(row);
    flags = reader.byte() - lead::kHash;
    if ((flags & row::kHasModel) != 0) {
      model_id = static_cast<ModelId>(reader.varint());
      model = &models.get<RowModel>(model_id);
    }
    first.offset = row.size() - reader.remaining().size();
  }

  bool has_more(const row::Position& at) const { return at.offset < payload.size(); }
  // Returns the field at `at`, and moves `at` past it. has_more(at) must be true.
  row::Field read(row::Position& at) const { return row::read_field(payload, model, at); }
  // Returns the field's column in the model. The field must not be an extra.
  const Column& column_of(const row::Field& field) const { return (*model)[field.column]; }

  template <class Visitor>
  void for_each(Visitor visit) const {
    for (row::Position at = first; has_more(at);) visit(read(at));
  }

  Bytes payload;
  uint8_t flags = 0;
  ModelId model_id = kNoModel;
  const RowModel* model = nullptr;
  // This is the position of the first field.
  row::Position first;
};

inline Row::Fields Row::fields() const { return {payload(), codec().models()}; }

}  // namespace sardine
