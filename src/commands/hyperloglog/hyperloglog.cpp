#include "types/hyperloglog/hyperloglog.h"

#include <fmt/core.h>

#include <cmath>

#include "commands/common/detached.h"
#include "commands/families.h"
#include "types/hyperloglog/sparse.h"

namespace sardine {
namespace {

void expect_intact(bool intact) {
  if (!intact) throw CommandError("INVALIDOBJ Corrupted HLL object detected");
}

// Throws CommandError if the sketch exists and lacks a valid header. A dense sketch may have been compressed when it
// was set or loaded, which would slow every access, so it is unpacked if memory is plentiful.
void expect_header(Call& c, HyperLogLog& sketch) {
  if (!sketch) return;
  if (!sketch.has_header()) throw CommandError("WRONGTYPE Key is not a valid HyperLogLog string value.");
  if (sketch.is_dense() && c.keyspace.memory.has_plenty(sketch.size())) sketch.expect_small_edits();
}

// Merges the keys' sketches into `registers`, and returns whether any of them was dense.
bool merge_all(Call& c, Words keys, hll::Registers& registers) {
  bool any_dense = false;
  for (const Bytes key : keys) {
    auto sketch = c.db.find<HyperLogLog>(key);
    expect_header(c, sketch);
    if (!sketch) continue;
    expect_intact(sketch.merge_into(registers));
    any_dense = any_dense || sketch.is_dense();
  }
  return any_dense;
}

void pfadd(Call& c) {
  auto sketch = c.db.edit<HyperLogLog>(c.args.next());
  expect_header(c, *sketch);
  std::vector<hll::Observation> observed;
  observed.reserve(c.args.size());
  for (const Bytes element : c.args.rest()) observed.push_back(hll::observe(element));
  const bool is_new = !sketch;
  if (is_new) sketch->make_empty();
  const auto raised = sketch->raise(observed);
  expect_intact(raised.has_value());
  const size_t changes = *raised + (is_new ? 1 : 0);
  if (changes > 0) {
    sketch->forget_estimate();
    sketch.changed(event::kPfadd, changes);
  }
  c.reply.flag(changes > 0);
}

uint64_t count_one(Call& c, Bytes key) {
  auto found = c.db.find<HyperLogLog>(key);
  expect_header(c, found);
  if (!found) return 0;
  if (const auto remembered = found.remembered_estimate()) return *remembered;
  hll::Registers registers{};
  expect_intact(found.merge_into(registers));
  const uint64_t estimate = hll::estimate(registers);
  // The estimate is part of the string, so remembering it is a write, and one that may unpack the string.
  const bool has_room =
      c.keyspace.memory.has_plenty(found.size()) || !found.is_dense() || found.memory_bytes() >= found.size();
  if (c.session.replays || (has_room && c.engine.write_refusal().empty())) {
    auto sketch = c.db.edit<HyperLogLog>(key);
    sketch->remember_estimate(estimate);
    sketch.changed(event::kUnpublished);
    c.effect({"PFCOUNT", key});
  }
  return estimate;
}

void pfcount(Call& c) {
  if (c.args.size() == 1) return c.reply.count(count_one(c, c.args.next()));
  hll::Registers registers{};
  merge_all(c, c.args.rest(), registers);
  c.reply.count(hll::estimate(registers));
}

void pfmerge(Call& c) {
  const Words keys = c.args.rest();
  hll::Registers registers{};
  const bool any_dense = merge_all(c, keys, registers);
  auto sketch = c.db.edit<HyperLogLog>(keys.front());
  if (!sketch) sketch->make_empty();
  if (any_dense) {
    sketch->assign_dense(registers);
  } else {
    std::vector<hll::Observation> observed;
    for (uint16_t index = 0; index < hll::kRegisterCount; ++index) {
      if (registers[index] > 0) observed.push_back({index, registers[index]});
    }
    sketch->raise(observed);
  }
  sketch->forget_estimate();
  sketch.changed(event::kPfadd);
  c.reply.ok();
}

std::string spell_runs(Bytes sparse) {
  std::string text;
  hll::for_each_opcode(sparse, [&](const hll::Opcode& run) {
    if (!text.empty()) text += ' ';
    if (run.value > 0) {
      text += fmt::format("v:{},{}", run.value, run.length);
    } else {
      text += fmt::format("{}:{}", run.bytes == 1 ? 'z' : 'Z', run.length);
    }
  });
  return text;
}

void pfdebug(Call& c) {
  const Bytes action = c.args.next();
  auto sketch = c.db.edit<HyperLogLog>(c.args.next());
  if (!sketch) return c.fail("ERR The specified key does not exist");
  expect_header(c, *sketch);
  const bool was_dense = sketch->is_dense();
  const auto make_dense = [&] {
    expect_intact(sketch->make_dense());
    if (!was_dense) sketch.changed_unwatched(event::kUnpublished);
  };
  if (equals_ignoring_case(action, "encoding")) {
    c.reply.status(was_dense ? "dense" : "sparse");
  } else if (equals_ignoring_case(action, "decode")) {
    if (was_dense) return c.fail("ERR HLL encoding is not sparse");
    Scratch scratch;
    c.reply.bulk(spell_runs(sketch->body(scratch)));
  } else if (equals_ignoring_case(action, "todense")) {
    make_dense();
    c.reply.flag(!was_dense);
  } else if (equals_ignoring_case(action, "getreg")) {
    make_dense();
    hll::Registers registers{};
    sketch->merge_into(registers);
    c.reply.array(registers.size());
    for (const uint8_t rank : registers) c.reply.integer(rank);
  } else {
    return c.fail(fmt::format("ERR Unknown PFDEBUG subcommand '{}'", quotable(action)));
  }
}

// Counts up to a million in plain registers and in a string, which must agree, and be near the truth.
void pfselftest(Call& c) {
  constexpr double kMaxError = 6 * 1.04 / 128;  // Six standard errors.
  constexpr int64_t kElements = 1'000'000;
  Detached<HyperLogLog> sketch(c, {});
  sketch->make_empty();
  hll::Registers expected{};
  for (int64_t count = 1, checkpoint = 1; count <= kElements; ++count) {
    const hll::Observation observed = hll::observe(NumberText(count).view());
    expected[observed.index] = std::max(expected[observed.index], observed.rank);
    sketch->raise({&observed, 1});
    if (count < checkpoint) continue;
    checkpoint *= 10;
    hll::Registers stored{};
    if (!sketch->merge_into(stored) || stored != expected) {
      return c.fail(fmt::format("TESTFAILED The registers are wrong after {} elements", count));
    }
    const auto truth = static_cast<double>(count);
    if (std::abs(static_cast<double>(hll::estimate(stored)) - truth) > std::ceil(truth * kMaxError)) {
      return c.fail(fmt::format("TESTFAILED {} elements were estimated as {}", count, hll::estimate(stored)));
    }
  }
  c.reply.ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "pfadd", .run = pfadd, .arity = -2, .flags = kWrite | kDenyOom | kFast, .keys = {key_at(1, kInserts)},
     .doc = {"key [element...]", "Counts elements in a HyperLogLog, and tells whether that changed it."}},
    {.name = "pfcount", .run = pfcount, .arity = -2, .flags = kReadOnly | kMayWrite,
     .keys = {keys_from(1, kKeyRW | kKeyAccess)},
     .doc = {"key...", "Estimates how many different elements some HyperLogLogs have seen."}},
    {.name = "pfmerge", .run = pfmerge, .arity = -2, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kInserts | kKeyAccess), keys_from(2, kReads)},
     .doc = {"destination [source...]", "Adds to one HyperLogLog all that others have seen."}},
    {.name = "pfdebug", .run = pfdebug, .arity = 3, .flags = kWrite | kDenyOom | kAdmin,
     .keys = {key_at(2, kKeyRW | kKeyAccess)},
     .doc = {"(ENCODING | DECODE | TODENSE | GETREG) key", "Shows or converts a HyperLogLog's form."}},
    {.name = "pfselftest", .run = pfselftest, .arity = 1, .flags = kAdmin,
     .doc = {"", "Checks HyperLogLog's two forms and its accuracy."}},
};
// clang-format on

}  // namespace

CommandFamily hyperloglog_commands() { return {"hyperloglog", kCommands}; }

}  // namespace sardine
