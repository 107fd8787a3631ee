#include "commands/info/info.h"
#include "commands/scripting/scripting.h"
#include "commands/services.h"

namespace sardine {

void write_scripting_info(const Call& c, InfoText& out) {
  const auto& [cache, functions, workspace] = *c.services->scripts;
  out.field("used_memory_lua", cache.vm_bytes());
  out.field("used_memory_vm_eval", cache.vm_bytes());
  out.field("used_memory_vm_functions", functions.vm_bytes());
  out.field("used_memory_vm_total", cache.vm_bytes() + functions.vm_bytes());
  out.field("used_memory_functions", functions.text_bytes());
  out.field("used_memory_scripts", functions.text_bytes());
  out.field("number_of_cached_scripts", cache.size());
  out.field("number_of_functions", functions.function_count());
  out.field("number_of_libraries", functions.libraries().size());
}

}  // namespace sardine
