#include "commands/info.h"

namespace sardine {

void write_compression_info(Engine& engine, InfoText& out) {
  const TemplateBook& templates = engine.storage().codec.templates();
  out.field("recode_pending", engine.housekeeper().recode_pending());
  out.field("templates", templates.size());
  out.field("template_bytes", templates.memory_bytes());
}

}  // namespace sardine
