#pragma once

#include "rdb/input.h"
#include "rdb/value_sink.h"

namespace sardine::rdb {

// Reads a stream of any of the stream types into the sink, and throws Error if its parts contradict each other.
// `active_times` is the value of the kActiveTimesNote before the key, or is empty.
void read_stream(Input& input, ValueType type, Bytes active_times, ValueSink& sink, Buffer& scratch);

}  // namespace sardine::rdb
