#include "commands/info/memory_usage.h"

#include "commands/services.h"

namespace sardine {

MemoryUsage::MemoryUsage(const Call& c) : host(c.services->host.report()) {
  const Storage& storage = c.keyspace.storage;
  c.keyspace.memory.measure();
  clients = c.keyspace.memory.buffer_budget().heap_bytes;
  spilled = c.keyspace.memory.buffer_budget().spilled_bytes;
  learned = storage.codec.memory_bytes();
  dataset = storage.arena.used_bytes() + learned;
  pointers = storage.arena.pointer_bytes();
  for (Database& database : c.keyspace.databases) {
    keys += database.table().size();
    dataset += database.table().directory_bytes();
    pointers += database.table().page_count() * sizeof(BlockId);
  }
  used = c.keyspace.memory.used_bytes() + clients;
  peak = std::max(used, c.keyspace.memory.peak_bytes());
}

}  // namespace sardine
