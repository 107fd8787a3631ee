#include "commands/info/memory_diagnosis.h"

#include <fmt/core.h>
#include <malloc.h>

#include "commands/info/memory_usage.h"
#include "engine/call.h"

namespace sardine {

void memory_doctor(Call& c) {
  constexpr size_t kMegabyte = size_t{1} << 20;
  constexpr size_t kWorthMentioning = 16 * kMegabyte;
  const MemoryUsage memory(c);
  const Settings& settings = c.settings();
  const auto limit = static_cast<size_t>(settings.maxmemory);
  std::string text;
  const size_t nearly_full_bytes = limit / 10 * 9;
  if (limit > 0 && memory.used > nearly_full_bytes && settings.maxmemory_policy == "noeviction") {
    text += fmt::format("{} of the {} MB that maxmemory allows are in use. At the limit, writes are refused.\n",
                        memory.used / kMegabyte, limit / kMegabyte);
  }
  const size_t max_normal_resident_bytes = memory.used + memory.used / 2 + kWorthMentioning;
  if (memory.host.resident_bytes > max_normal_resident_bytes) {
    text += fmt::format("{} MB are resident but not in use. MEMORY PURGE gives back what it can.\n",
                        (memory.host.resident_bytes - memory.used) / kMegabyte);
  }
  if (memory.clients + memory.spilled > kWorthMentioning) {
    text += fmt::format("Clients' buffers take {} MB of memory and {} MB of disk. CLIENT LIST shows whose they are.\n",
                        memory.clients / kMegabyte, memory.spilled / kMegabyte);
  }
  if (!settings.compression && memory.dataset > kWorthMentioning) {
    text += "Compression is off, so text takes more memory than it has to.\n";
  }
  c.reply.verbatim(text.empty() ? "Nothing is amiss. MEMORY PATTERNS shows which keys take the most.\n" : text);
}

void memory_malloc_stats(Call& c) {
  const Arena& arena = c.keyspace.storage.arena;
  const auto heap = mallinfo2();
  c.reply.verbatim(fmt::format("Arena: {} bytes in use, {} in gaps\nHeap: {} bytes in use, {} free, {} mapped apart\n",
                               arena.used_bytes(), arena.gap_bytes(), heap.uordblks, heap.fordblks, heap.hblkhd));
}

}  // namespace sardine
