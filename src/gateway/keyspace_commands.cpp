#include "gateway/keyspace_commands.h"

#include <absl/container/flat_hash_set.h>

namespace sardine::gateway {
namespace {

constexpr size_t kPageKeys = 4096;
// A cursor among the plain keys holds the primary's number in its low bits.
constexpr uint64_t kMaxPrimaries = 1024;

}  // namespace

void KeyspaceCommands::run(const CommandPlan& plan, Words words, resp::Writer& out) {
  Args args(words.subspan(1));
  switch (plan.keyspace_action) {
    case KeyspaceAction::kScan: return scan(args, out);
    case KeyspaceAction::kListKeys: return list_keys(args.next(), out);
    case KeyspaceAction::kCountKeys: return out.count(count_keys());
    case KeyspaceAction::kRandomKey: return random_key(out);
    case KeyspaceAction::kFlush:
    case KeyspaceAction::kFlushAll:
      if (!args.take("sync")) args.take("async");
      args.expect_end();
      flush(words, plan.keyspace_action == KeyspaceAction::kFlushAll);
      return out.ok();
    case KeyspaceAction::kNone: break;
  }
}

uint64_t KeyspaceCommands::next_page(uint64_t cursor, size_t count, const Filter& filter,
                                     std::vector<std::string>& keys) {
  keys.clear();
  if (!job_.backend.passes_through()) return next_packed_page(cursor, count, filter, keys);
  // A page goes on past the end of a primary's keys, so that a small database takes one call, as in Redis.
  while (cursor % 2 == 0) {
    const uint64_t next = next_plain_page(cursor / 2, count, filter, keys);
    cursor = next == 0 ? 1 : 2 * next;
    if (next >= kMaxPrimaries || keys.size() >= count) return cursor;
  }
  std::vector<std::string> packed;
  const uint64_t next = next_packed_page(cursor / 2, count, filter, packed);
  std::ranges::move(packed, std::back_inserter(keys));
  return next == 0 ? 0 : 2 * next + 1;
}

uint64_t KeyspaceCommands::next_packed_page(uint64_t cursor, size_t count, const Filter& filter,
                                            std::vector<std::string>& keys) {
  const bool wants_strings = !filter.type || equals_ignoring_case(*filter.type, "string");
  if (!wants_strings && !equals_ignoring_case(*filter.type, "hash")) return 0;
  const uint64_t next = job_.layout().scan(cursor, count, keys);
  const NamePattern pattern(filter.pattern);
  std::erase_if(keys, [&](const std::string& key) { return !pattern.matches(key); });
  if (!filter.type) return next;

  pack::KeyAccesses accesses(keys);
  job_.layout().read(accesses.pointers);
  accesses.check();
  std::vector<std::string> kept;
  for (const pack::Access& access : accesses.all) {
    const bool is_wanted =
        access.is_plain ? equals_ignoring_case(*filter.type, job_.plain_keys().types_of(std::array{access.key})[0])
                        : access.item.kind != pack::Item::Kind::kAbsent && access.item.is_string() == wants_strings;
    if (is_wanted) kept.emplace_back(access.key);
  }
  keys = std::move(kept);
  return next;
}

uint64_t KeyspaceCommands::next_plain_page(uint64_t cursor, size_t count, const Filter& filter,
                                           std::vector<std::string>& keys) {
  const std::vector<Slot> primaries = job_.backend.client().one_slot_each();
  const size_t primary = cursor % kMaxPrimaries;
  if (primary >= primaries.size()) return 0;
  std::vector<Bytes> options = {"MATCH", filter.pattern};
  if (filter.type) options.insert(options.end(), {"TYPE", *filter.type});
  job_.new_batch().add({primaries[primary]},
                       {"SCAN", std::to_string(cursor / kMaxPrimaries), "COUNT", std::to_string(count)}, options);
  job_.run_batch();
  const std::vector<resp::Reply> page = job_.worker.batch[0].elements();
  std::vector<Bytes> matching;
  for (const resp::Reply key : page.at(1).elements()) {
    if (key.text().starts_with(job_.backend.own_prefix())) continue;
    if (job_.backend.packs(key.text())) {
      matching.push_back(key.text());
    } else {
      keys.emplace_back(key.text());
    }
  }
  make_distinct(matching);
  const std::vector<Bytes> erased = job_.plain_keys().erase_leftovers(matching);
  for (const Bytes key : matching) {
    if (!std::ranges::binary_search(erased, key)) keys.emplace_back(key);
  }
  const auto next = static_cast<uint64_t>(page[0].integer());
  return next != 0 ? next * kMaxPrimaries + primary : (primary + 1) % primaries.size();
}

void KeyspaceCommands::for_each_page(const Filter& filter, FunctionRef<void(std::vector<std::string>& keys)> visit) {
  std::vector<std::string> keys;
  uint64_t cursor = 0;
  do {
    cursor = next_page(cursor, kPageKeys, filter, keys);
    visit(keys);
  } while (cursor != 0);
}

void KeyspaceCommands::scan(Args& args, resp::Writer& out) {
  const uint64_t cursor = to_cursor(args.next());
  ScanOptions options;
  Filter filter;
  while (!args.empty()) {
    if (args.take("type", 1)) {
      filter.type = args.next();
    } else if (args.take("match", 1)) {
      filter.pattern = args.next();
    } else if (!options.take(args)) {
      throw_syntax_error();
    }
  }
  std::vector<std::string> keys;
  const uint64_t next = next_page(cursor, options.count, filter, keys);
  out.array(2);
  out.bulk(std::to_string(next));
  out.array(keys.size());
  for (const std::string& key : keys) out.bulk(key);
}

// A scan may find a key twice, if it is packed meanwhile or the backend's table shrinks.
void KeyspaceCommands::list_keys(Bytes pattern, resp::Writer& out) {
  std::vector<std::string> all;
  for_each_page({pattern}, [&](std::vector<std::string>& keys) { std::ranges::move(keys, std::back_inserter(all)); });
  std::ranges::sort(all);
  all.erase(std::ranges::unique(all).begin(), all.end());
  out.array(all.size());
  for (const std::string& key : all) out.bulk(key);
}

// A name that matches the patterns may be found among the plain keys, and again among the packed ones.
size_t KeyspaceCommands::count_keys() {
  size_t count = 0;
  absl::flat_hash_set<std::string> matching;
  std::vector<std::string> keys;
  for (uint64_t cursor = 0; job_.backend.passes_through(); keys.clear()) {
    cursor = next_plain_page(cursor, kPageKeys, {}, keys);
    for (const std::string& key : keys) count += size_t{!job_.backend.packs(key) || matching.insert(key).second};
    if (cursor == 0) break;
  }
  uint64_t cursor = 0;
  do {
    keys.clear();
    cursor = next_packed_page(cursor, kPageKeys, {}, keys);
    for (const std::string& key : keys) count += size_t{!matching.contains(key)};
  } while (cursor != 0);
  return count;
}

void KeyspaceCommands::flush(Words words, bool covers_all_databases) {
  if (job_.backend.passes_through()) return job_.plain_keys().flush(words, covers_all_databases);
  // An open layout has no namespace, and cannot tell its buckets from other programs' hashes.
  if (job_.layout().stores_rows_as_text()) {
    throw CommandError("ERR The gateway cannot flush the segment and crc32 layouts");
  }
  for_each_page({}, [&](const std::vector<std::string>& keys) {
    pack::KeyAccesses accesses(keys);
    job_.layout().write(accesses.pointers);
    accesses.check();
  });
}

// Scans from a random cursor, and from the start if that finds no key. The cursor picks a random tag or, in a layout
// whose cursors have no such meaning, a random primary.
void KeyspaceCommands::random_key(resp::Writer& out) {
  constexpr uint64_t kStarts = 4096;
  constexpr size_t kKeysAtOnce = 8;
  Random& random = job_.scratch_engine.keyspace().random;
  uint64_t start = random.below(kStarts);
  if (job_.backend.passes_through()) {
    const uint64_t primary = random.below(job_.backend.client().one_slot_each().size());
    start = random.below(2) == 0 ? 2 * start + 1 : 2 * (random.below(UINT32_MAX) * kMaxPrimaries + primary);
  }
  std::vector<std::string> keys;
  for (uint64_t cursor : {start, uint64_t{0}}) {
    for (size_t count = kKeysAtOnce; keys.empty(); count = std::min(2 * count, kPageKeys)) {
      cursor = next_page(cursor, count, {}, keys);
      if (cursor == 0) break;
    }
  }
  if (keys.empty()) {
    out.null();
  } else {
    out.bulk(keys[random.below(keys.size())]);
  }
}

}  // namespace sardine::gateway
