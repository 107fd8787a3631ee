#include "commands/info/info.h"

namespace sardine {

void write_compression_info(const Call& c, InfoText& out) {
  Codec& codec = c.keyspace.storage.codec;
  out.field("compression_logical_bytes", codec.totals().logical_bytes);
  out.field("compression_stored_bytes", codec.totals().stored_bytes);
  out.field("models", codec.models().size());
  out.field("model_bytes", codec.models().memory_bytes());
  out.field("templates", codec.templates().size());
  out.field("template_bytes", codec.templates().memory_bytes());
  out.field("recode_pending", c.keyspace.housekeeper.recode_pending());
}

}  // namespace sardine
