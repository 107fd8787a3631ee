#include "ingest/pruner.h"

#include <fmt/core.h>

namespace sardine::ingest {

Pruner::Pruner(Target& target, const RowMapper& mapper) : target_(target), mapper_(mapper) {
  target_.scan_rows([&](Bytes key) { return mapper_.could_make(key); },
                    [&](const std::vector<std::string>& keys) { count_before_ += keys.size(); });
}

void Pruner::note_loaded(const Rows& rows) {
  for (const std::string& key : std::span(rows.keys).first(rows.count)) loaded_.enter(0, key, 0);
}

void Pruner::for_each_stale(FunctionRef<void(std::vector<std::string>& keys)> visit) {
  target_.scan_rows([&](Bytes key) { return mapper_.could_make(key) && !loaded_.source_of(0, key); }, visit);
}

uint64_t Pruner::count(bool is_forced) {
  uint64_t stale_count = 0;
  for_each_stale([&](const std::vector<std::string>& keys) { stale_count += keys.size(); });
  if (is_forced || 2 * stale_count <= count_before_) return stale_count;
  throw std::runtime_error(fmt::format(
      "--prune would remove {} of the {} keys that were there, so it removed none. To allow more than half, "
      "give --force",
      stale_count, std::max(stale_count, count_before_)));
}

void Pruner::remove() {
  for_each_stale([&](std::vector<std::string>& keys) { target_.erase(std::move(keys)); });
}

}  // namespace sardine::ingest
