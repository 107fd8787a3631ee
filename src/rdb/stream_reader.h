#pragma once

#include "rdb/value_reader.h"

namespace sardine::rdb {

// Reads a stream of any of the types, and checks that its parts agree. `active_times` is what a note gave, if any.
void read_stream(Input& input, ValueType type, Bytes active_times, ValueSink& sink, Buffer& scratch);

}  // namespace sardine::rdb
