#include <fmt/core.h>

#include "codec/templates/pattern_census.h"
#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/info/memory_diagnosis.h"
#include "commands/info/memory_usage.h"
#include "engine/acl/guard.h"
#include "engine/call.h"

namespace sardine {
namespace {

void usage(Call& c) {
  const Bytes name = c.args.next();
  // Values know their own size, so there is nothing to sample.
  while (c.args.take("samples", 1)) {
    if (c.args.next_integer() < 0) return c.fail(kSyntaxError);
  }
  c.args.expect_end();
  const auto key = c.db.inspect(name);
  if (key.value) {
    c.reply.count(key.entry_bytes + key.value.memory_bytes());
  } else {
    c.reply.null();
  }
}

void stats(Call& c) {
  const MemoryUsage memory(c);
  const size_t mark = c.reply.mark();
  size_t fields = 0;
  const auto name = [&](Bytes text) -> resp::Writer& {
    ++fields;
    c.reply.bulk(text);
    return c.reply;
  };
  const size_t grown = memory.used - std::min(memory.used, memory.host.startup_bytes);
  name("peak.allocated").count(memory.peak);
  name("total.allocated").count(memory.used);
  name("startup.allocated").count(memory.host.startup_bytes);
  name("clients.normal").count(memory.clients);
  name("clients.spilled").count(memory.spilled);
  for (Database& database : c.keyspace.databases) {
    const Table& table = database.table();
    if (table.size() == 0) continue;
    name(fmt::format("db.{}", database.index())).map(2);
    c.reply.bulk("overhead.hashtable.main");
    c.reply.count(table.directory_bytes() - table.deadline_index_bytes());
    c.reply.bulk("overhead.hashtable.expires");
    c.reply.count(table.deadline_index_bytes());
  }
  name("overhead.total").count(memory.overhead());
  name("keys.count").count(memory.keys);
  name("keys.bytes-per-key").count(memory.keys == 0 ? 0 : grown / memory.keys);
  name("dataset.bytes").count(memory.dataset);
  name("dataset.percentage").real(100 * MemoryUsage::share(memory.dataset, std::max(grown, memory.dataset)));
  name("peak.percentage").real(100 * MemoryUsage::share(memory.used, memory.peak));
  name("models.bytes").count(memory.learned);
  name("pointers.bytes").count(memory.pointers);
  name("pointers.bytes-per-key").real(MemoryUsage::share(memory.pointers, memory.keys));
  name("fragmentation").real(MemoryUsage::share(memory.host.resident_bytes, memory.used));
  name("fragmentation.bytes").integer(static_cast<int64_t>(memory.host.resident_bytes - memory.used));
  c.reply.map_at(mark, fields);
}

void purge(Call& c) {
  c.keyspace.storage.arena.trim();
  c.reply.ok();
}

constexpr const char* kMayNotSeeAllKeys = "NOPERM MEMORY PATTERNS needs permission to read every key";

struct PatternTotals {
  void operator+=(const PatternTotals& other) {
    if (other.keys > keys) {
      example_database = other.example_database;
      example_key = other.example_key;
    }
    keys += other.keys;
    keys_with_deadline += other.keys_with_deadline;
    stored_bytes += other.stored_bytes;
    logical_bytes += other.logical_bytes;
  }

  size_t keys = 0;
  size_t keys_with_deadline = 0;
  size_t stored_bytes = 0;
  size_t logical_bytes = 0;
  // These name one of the keys, whose coding stands for them all.
  size_t example_database = 0;
  std::string example_key;
};

// Scans every database for MEMORY PATTERNS, one page at each step.
class PatternScan final : public SlicedCommand {
 public:
  PatternScan(const Call& c, size_t count)
      : keyspace_(c.keyspace), session_(c.session), command_(c.command), count_(count) {}

  bool step() override {
    cursor_ = keyspace_.databases[database_].table().scan(cursor_, [&](const Table::Item& item) {
      if (has_expired(item.deadline, keyspace_.now.unix_ms())) return;
      const Any value(keyspace_.storage, item.value, item.key);
      PatternTotals& totals = census_.add(item.key);
      totals += {.keys = 1,
                 .keys_with_deadline = item.deadline == kNoDeadline ? 0U : 1U,
                 .stored_bytes = item.footprint + value.memory_bytes(),
                 .logical_bytes = item.key.size() + value.logical_bytes()};
      if (totals.keys == 1 && item.key.size() <= Example::kMaxKeyBytes) {
        totals.example_database = database_;
        totals.example_key = item.key;
      }
    });
    if (cursor_ != 0) return true;
    ++database_;
    return database_ < keyspace_.databases.size();
  }

  void reply(resp::Writer& out) override {
    // Permissions may have changed during the scan.
    if (!acl::may_read_every_key(session_, command_, {})) {
      out.error(kMayNotSeeAllKeys);
      return;
    }
    auto lines = census_.lines();
    std::ranges::stable_sort(lines, std::greater(), [](const auto& line) { return line.totals->stored_bytes; });
    lines.resize(std::min(count_, lines.size()));
    out.array(lines.size());
    for (const auto& [pattern, totals] : lines) {
      out.map(6);
      out.bulk("pattern");
      out.bulk(pattern);
      out.bulk("keys");
      out.count(totals->keys);
      out.bulk("stored_bytes");
      out.count(totals->stored_bytes);
      out.bulk("logical_bytes");
      out.count(totals->logical_bytes);
      out.bulk("ttl_share");
      out.real(MemoryUsage::share(totals->keys_with_deadline, totals->keys));
      out.bulk("coding");
      out.bulk(coding_of(*totals));
    }
  }

 private:
  // Returns nothing if the example has gone since the scan.
  std::string coding_of(const PatternTotals& totals) const {
    constexpr size_t kMaxBytes = 2048;
    const Bytes key = totals.example_key;
    const Table::Lookup found = keyspace_.databases[totals.example_database].table().find(keyspace_.storage.hash(key));
    Scratch outline;
    if (found.found) Any(keyspace_.storage, found.value(), key).outline(outline);
    return std::string(outline.view().substr(0, kMaxBytes));
  }

  Keyspace& keyspace_;
  const Session& session_;
  const Command& command_;
  size_t count_;
  size_t database_ = 0;
  uint64_t cursor_ = 0;
  PatternCensus<PatternTotals> census_;
};

void patterns(Call& c) {
  constexpr int64_t kDefaultCount = 20;
  const int64_t count = c.args.take("count", 1) ? c.args.next_integer_in(1, INT64_MAX) : kDefaultCount;
  c.args.expect_end();
  if (!acl::may_read_every_key(c.session, c.command, c.request)) return c.fail(kMayNotSeeAllKeys);
  c.engine.run_sliced(c, std::make_unique<PatternScan>(c, count));
}

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "memory|usage", .run = usage, .arity = -3, .flags = kReadOnly,
     .keys = {key_at(2, kInspects)},
     .doc = {"key [SAMPLES count]", "Returns the bytes that a key and its value take."}},
    {.name = "memory|stats", .run = stats, .arity = 2, .doc = {"", "Says where the server's memory is."}},
    {.name = "memory|patterns", .run = patterns, .arity = -2, .flags = kAclKeyspace | kAclDangerous | kUsesAllDatabases,
     .doc = {"[COUNT count]", "Adds up the keys by pattern, the largest first, while other clients are served."}},
    {.name = "memory|doctor", .run = memory_doctor, .arity = 2,
     .doc = {"", "Points out anything odd in the use of memory."}},
    {.name = "memory|malloc-stats", .run = memory_malloc_stats, .arity = 2,
     .doc = {"", "Returns the figures of the arena and of the general heap."}},
    {.name = "memory|purge", .run = purge, .arity = 2,
     .doc = {"", "Gives free memory back now, not in the next lull."}},
    {.name = "memory|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "memory", .arity = -2, .doc = {"", "Reports on the use of memory."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily memory_commands() { return {"server", kCommands}; }

}  // namespace sardine
