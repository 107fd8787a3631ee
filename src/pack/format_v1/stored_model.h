// This file is part of stored format version 1, which is frozen: no byte that it writes may change.
#pragma once

#include "pack/format_v1/row_model.h"

namespace sardine::pack {

// A model is named by its contents. A serial number would not do: after a flush or a failover it could be given to a
// new model, while a process still remembers the old model by it.
using ModelName = uint32_t;

// Returns the first four bytes of the SHA-1 of a stored model.
ModelName model_name_of(Bytes bytes);

// Holds a model together with its name and the bytes that the backend stores for it.
struct StoredModel {
  ModelName name;
  std::string bytes;
  std::unique_ptr<RowModel> model;
};

}  // namespace sardine::pack
