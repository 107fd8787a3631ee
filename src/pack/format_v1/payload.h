// This file is part of stored format version 1, which is frozen: no byte that it writes may change.
//
// It defines a record's payload, which depends on the record's form:
//
//   text, row:  the item's bytes
//   integer:    the number in zigzag form, without its high zero bytes
//   zstd:       a frame of the item's bytes
//   modelled:   the model's name, and then each field
//   large row:  8 random bytes, since such a row is too large for a record and has a hash of its own
//
// A modelled field first says which field it is. That takes no bytes if its column is the next one in the model. It
// takes the byte 253 and the column's number for any other column, and the byte 254 and the name for a field without a
// column. The value follows, either as the column's header and payload, or as the byte 255 and the value in full.
//
// A name or value that is written out in full is preceded by its size as a varint. A model codes a string as a row with
// one nameless field.
#pragma once

#include "base/function_ref.h"
#include "pack/format_v1/record_format.h"
#include "pack/format_v1/stored_model.h"

namespace sardine::pack {

// Returns whether a model could code the item, and so should learn from it.
bool suits_a_model(const Item& item);
// These return whether a row has too many fields or bytes to be stored in a record, so that it needs a hash of its own.
bool is_large_row(const Item& item);
bool is_large_row(size_t field_count, size_t bytes);

// Writes the smallest payload for the item to `out`, which must be empty, and returns its form. `model` may be null.
// For a large row nothing is written, and the caller adds the random bytes.
Form encode_payload(const Item& item, const StoredModel* model, Buffer& out);

// Returns the model of that name, or throws Error.
using ModelFinder = FunctionRef<const StoredModel&(ModelName)>;
// Fills in the item from a record. Throws Error if the record is damaged, or its model cannot be had.
void decode_payload(const Record& record, ModelFinder find_model, Item& item);

}  // namespace sardine::pack
