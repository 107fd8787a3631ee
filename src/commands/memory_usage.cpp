#include "commands/memory_usage.h"

namespace sardine {

MemoryUsage::MemoryUsage(Engine& engine) : host(engine.host().report()) {
  const Storage& storage = engine.storage();
  engine.memory().measure();
  clients = engine.memory().clients().heap_bytes;
  spilled = engine.memory().clients().spilled_bytes;
  learned = storage.codec.memory_bytes();
  dataset = storage.arena.used_bytes() + learned;
  pointers = storage.arena.pointer_bytes();
  for (Database& database : engine.databases()) {
    keys += database.table().size();
    dataset += database.table().directory_bytes();
    pointers += database.table().page_count() * sizeof(BlockId);
  }
  used = engine.memory().used_bytes() + clients;
  peak = std::max(used, engine.memory().peak_bytes());
}

}  // namespace sardine
