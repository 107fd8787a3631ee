#include <fmt/core.h>

#include "base/glob.h"
#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/scripting/scripting.h"
#include "rdb/input.h"
#include "rdb/output.h"

namespace sardine {
namespace {

using Policy = script::FunctionRegistry::Policy;

script::FunctionRegistry& registry_of(Call& c) { return scripts_of(c).functions; }

void count_change(Call& c) { c.keyspace.note_write(); }

void fcall(Call& c) {
  const script::Function& function = registry_of(c).find(c.args.next());
  const Words keys = take_script_keys(c.args, "ERR Bad number of keys provided");
  script::Run run(c, scripts_of(c).workspace, script::Kind::kFunction, function);
  registry_of(c).run(run, keys, c.args.rest());
}

void load(Call& c) {
  bool replace = false;
  while (c.args.take("replace", 1)) replace = true;
  if (c.args.size() > 1) return c.fail(fmt::format("ERR Unknown option given: {}", c.args.next()));
  const std::string name = script::library_name(c.args.peek());
  if (!replace && registry_of(c).libraries().contains(name)) {
    return c.fail(fmt::format("ERR Library '{}' already exists", name));
  }
  registry_of(c).add(c.args.rest(), Policy::kReplace, c.session.replays);
  count_change(c);
  c.reply.bulk(name);
}

void remove(Call& c) {
  if (!registry_of(c).remove(c.args.next())) return c.fail("ERR Library not found");
  count_change(c);
  c.reply.ok();
}

void flush(Call& c) {
  expect_at_most(c, 1);
  if (!c.args.empty() && !c.args.take("sync") && !c.args.take("async")) {
    return c.fail("ERR FUNCTION FLUSH only supports SYNC|ASYNC option");
  }
  registry_of(c).clear();
  count_change(c);
  c.reply.ok();
}

void dump(Call& c) {
  rdb::Output out(c.settings().rdbcompression);
  for (const auto& [name, library] : registry_of(c).libraries()) {
    out.opcode(rdb::Opcode::kLibrary);
    out.string(library.source);
  }
  out.end_payload(rdb::kCommonVersion);
  c.reply.bulk(out.buffer().view());
}

std::vector<std::string> read_sources(Bytes body, size_t max_bytes) {
  std::vector<std::string> sources;
  rdb::Input input(body);
  Buffer source;
  try {
    while (!input.at_end()) {
      const auto opcode = static_cast<rdb::Opcode>(input.byte());
      if (opcode == rdb::Opcode::kPrereleaseLibrary) throw CommandError("ERR Pre-GA function format not supported");
      if (opcode != rdb::Opcode::kLibrary) throw CommandError("ERR given type is not a function");
      input.limit_strings(max_bytes);
      max_bytes -= std::min(max_bytes, sizeof(std::string) + sources.emplace_back(input.string(source)).size());
    }
  } catch (const rdb::Error&) {
    throw CommandError("ERR Failed loading library payload");
  }
  return sources;
}

Policy take_policy(Args& args) {
  if (args.empty() || args.take("append")) return Policy::kAppend;
  if (args.take("replace")) return Policy::kReplace;
  if (args.take("flush")) return Policy::kFlush;
  throw CommandError("ERR Wrong restore policy given, value should be either FLUSH, APPEND or REPLACE.");
}

void restore(Call& c) {
  expect_at_most(c, 2);
  const auto payload = rdb::open_payload(c.args.next());
  const Policy policy = take_policy(c.args);
  if (!payload) return c.fail("ERR DUMP payload version or checksum are wrong");
  const auto sources = read_sources(payload->body, c.session.replays ? SIZE_MAX : script::memory_limit(c.settings()));
  registry_of(c).add(std::vector<Bytes>(sources.begin(), sources.end()), policy, c.session.replays);
  count_change(c);
  c.reply.ok();
  // Whoever reads the effect may not know the payload's version.
  rdb::Output rewritten(/*compresses=*/false);
  rewritten.raw(payload->body);
  rewritten.end_payload(rdb::kCommonVersion);
  c.effect({"FUNCTION", "RESTORE", rewritten.buffer().view()}, c.request.subspan(3));
}

void describe(resp::Writer& out, const script::Function& function) {
  out.map(3);
  out.bulk("name");
  out.bulk(function.name);
  out.bulk("description");
  if (function.description) {
    out.bulk(*function.description);
  } else {
    out.null();
  }
  out.bulk("flags");
  out.set(static_cast<size_t>(std::popcount(function.flags)));
  for (const auto& [flag, name] : script::kFlagNames) {
    if ((function.flags & flag) != 0) out.status(name);
  }
}

void describe(resp::Writer& out, const script::Library& library, bool with_code) {
  out.map(with_code ? 4 : 3);
  out.bulk("library_name");
  out.bulk(library.name);
  out.bulk("engine");
  out.bulk("LUA");
  out.bulk("functions");
  out.array(library.functions.size());
  for (const auto& [name, function] : library.functions) describe(out, function);
  if (!with_code) return;
  out.bulk("library_code");
  out.bulk(library.source);
}

void list(Call& c) {
  bool with_code = false;
  std::optional<Glob> pattern;
  while (!c.args.empty()) {
    if (!with_code && c.args.take_flag("withcode", with_code)) continue;
    if (pattern || !c.args.take("libraryname")) {
      return c.fail(fmt::format("ERR Unknown argument {}", c.args.next()));
    }
    if (c.args.empty()) return c.fail("ERR library name argument was not given");
    pattern.emplace(lowercase(c.args.next()));
  }
  const size_t mark = c.reply.mark();
  size_t count = 0;
  for (const auto& [name, library] : registry_of(c).libraries()) {
    if (pattern && !pattern->matches(lowercase(name))) continue;
    describe(c.reply, library, with_code);
    ++count;
  }
  c.reply.array_at(mark, count);
}

void describe(resp::Writer& out, script::Run& run) {
  out.map(3);
  out.bulk("name");
  out.bulk(run.program().name);
  out.bulk("command");
  out.array(run.call().request.size());
  for (const Bytes word : run.call().request) out.bulk(word);
  out.bulk("duration_ms");
  out.integer(run.elapsed_ms());
}

void stats(Call& c) {
  script::Run* running = scripts_of(c).workspace.running;
  c.reply.map(2);
  c.reply.bulk("running_script");
  if (running != nullptr) {
    running->expect_kind(script::Kind::kFunction);
    describe(c.reply, *running);
  } else {
    c.reply.null();
  }
  c.reply.bulk("engines");
  c.reply.map(1);
  c.reply.bulk("LUA");
  c.reply.map(2);
  c.reply.bulk("libraries_count");
  c.reply.count(registry_of(c).libraries().size());
  c.reply.bulk("functions_count");
  c.reply.count(registry_of(c).function_count());
}

void kill(Call& c) { kill_script(c, script::Kind::kFunction); }

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "function|load", .run = load, .arity = -3, .flags = kWrite | kDenyOom | kNoScript,
     .doc = {"[REPLACE] source", "Adds a library of functions, and returns its name."}},
    {.name = "function|delete", .run = remove, .arity = 3, .flags = kWrite | kNoScript,
     .doc = {"library", "Removes a library."}},
    {.name = "function|flush", .run = flush, .arity = -2, .flags = kWrite | kNoScript,
     .doc = {"[ASYNC | SYNC]", "Removes every library."}},
    {.name = "function|list", .run = list, .arity = -2, .flags = kNoScript,
     .doc = {"[LIBRARYNAME pattern] [WITHCODE]", "Describes libraries and their functions."}},
    {.name = "function|dump", .run = dump, .arity = 2, .flags = kNoScript,
     .doc = {"", "Returns all the libraries, as a payload for FUNCTION RESTORE."}},
    {.name = "function|restore", .run = restore, .arity = -3, .flags = kWrite | kDenyOom | kNoScript,
     .doc = {"payload [FLUSH | APPEND | REPLACE]", "Adds all the libraries of a payload, or none."}},
    {.name = "function|stats", .run = stats, .arity = 2, .flags = kNoScript | kAllowBusy,
     .doc = {"", "Describes the running function, and counts the libraries."}},
    {.name = "function|kill", .run = kill, .arity = 2, .flags = kNoScript | kAllowBusy,
     .doc = {"", "Ends the running function, unless it has written."}},
    {.name = "function|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "fcall", .run = fcall, .arity = -3, .flags = kRunsScript | kMayWrite,
     .keys = {keys_counted_at(2, kReadsAndUpdates)},
     .doc = {"function numkeys [key...] [argument...]", "Calls a function."}},
    {.name = "fcall_ro", .run = fcall, .arity = -3, .flags = kRunsScript | kReadOnly,
     .keys = {keys_counted_at(2, kReads)},
     .doc = {"function numkeys [key...] [argument...]", "Calls a function that has the no-writes flag."}},
    {.name = "function", .arity = -2, .doc = {"", "Manages libraries of Lua functions."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily function_commands() { return {"scripting", kCommands}; }

}  // namespace sardine
