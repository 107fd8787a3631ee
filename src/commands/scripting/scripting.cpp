#include "commands/scripting/scripting.h"

#include "commands/common/help.h"
#include "commands/families.h"
#include "script/sha1.h"

namespace sardine {
namespace {

constexpr const char* kNoSuchScript = "NOSCRIPT No matching script. Please use EVAL.";

template <bool by_name>
void eval(Call& c) {
  script::Scripts& scripts = scripts_of(c);
  const Bytes script = c.args.next();
  if (by_name && script.size() != script::Sha1::kSize) return c.fail(kNoSuchScript);
  const Words keys = take_script_keys(c.args, kNotAnInteger);
  // An old log may name a script long after it gave the source.
  const script::Program* program = by_name ? scripts.cache.find(script) : &scripts.cache.add(script, c.session.replays);
  if (program == nullptr) return c.fail(kNoSuchScript);
  script::Run run(c, scripts.workspace, script::Kind::kScript, *program);
  scripts.cache.run(run, keys, c.args.rest());
}

void load(Call& c) { c.reply.bulk(scripts_of(c).cache.add(c.args.next(), /*permanent=*/true).name); }

void exists(Call& c) {
  c.reply.array(c.args.size());
  for (const Bytes name : c.args.rest()) c.reply.flag(scripts_of(c).cache.find(name) != nullptr);
}

void show(Call& c) {
  const auto source = scripts_of(c).cache.source_of(c.args.next());
  if (!source) return c.fail("NOSCRIPT No matching script.");
  c.reply.bulk(*source);
}

void flush(Call& c) {
  if (!c.args.take("sync")) c.args.take("async");
  if (!c.args.empty()) return c.fail("ERR SCRIPT FLUSH only support SYNC|ASYNC option");
  scripts_of(c).cache.clear();
  c.reply.ok();
}

void kill(Call& c) { kill_script(c, script::Kind::kScript); }

void debug(Call& c) {
  if (c.args.take("yes") || c.args.take("sync")) return c.fail("ERR Sardine has no script debugger");
  if (!c.args.take("no")) return c.fail("ERR Use SCRIPT DEBUG YES/SYNC/NO");
  c.reply.ok();
}

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "script|load", .run = load, .arity = 3, .flags = kNoScript | kStale,
     .doc = {"script", "Compiles a script, keeps it, and returns its SHA-1."}},
    {.name = "script|exists", .run = exists, .arity = -3, .flags = kNoScript,
     .doc = {"sha1...", "Says which of the scripts are kept."}},
    {.name = "script|show", .run = show, .arity = 3, .flags = kNoScript | kStale,
     .doc = {"sha1", "Returns the source of a script that is kept."}},
    {.name = "script|flush", .run = flush, .arity = -2, .flags = kNoScript,
     .doc = {"[ASYNC | SYNC]", "Forgets every script."}},
    {.name = "script|kill", .run = kill, .arity = 2, .flags = kNoScript | kAllowBusy,
     .doc = {"", "Ends the running script, unless it has written."}},
    {.name = "script|debug", .run = debug, .arity = 3, .flags = kNoScript,
     .doc = {"NO", "Does nothing: there is no debugger to turn off."}},
    {.name = "script|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "eval", .run = eval<false>, .arity = -3, .flags = kRunsScript | kMayWrite,
     .keys = {keys_counted_at(2, kReadsAndUpdates)},
     .doc = {"script numkeys [key...] [argument...]", "Runs a Lua script."}},
    {.name = "evalsha", .run = eval<true>, .arity = -3, .flags = kRunsScript | kMayWrite,
     .keys = {keys_counted_at(2, kReadsAndUpdates)},
     .doc = {"sha1 numkeys [key...] [argument...]", "Runs a script that the server has kept."}},
    {.name = "eval_ro", .run = eval<false>, .arity = -3, .flags = kRunsScript | kReadOnly,
     .keys = {keys_counted_at(2, kReads)},
     .doc = {"script numkeys [key...] [argument...]", "Runs a Lua script, which may not write."}},
    {.name = "evalsha_ro", .run = eval<true>, .arity = -3, .flags = kRunsScript | kReadOnly,
     .keys = {keys_counted_at(2, kReads)},
     .doc = {"sha1 numkeys [key...] [argument...]", "Runs a script that the server has kept, which may not write."}},
    {.name = "script", .arity = -2, .doc = {"", "Manages Lua scripts."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

Words take_script_keys(Args& args, const char* bad_count_error) {
  const int64_t count = args.next_integer(bad_count_error);
  if (count < 0) throw CommandError("ERR Number of keys can't be negative");
  if (std::cmp_greater(count, args.size())) {
    throw CommandError("ERR Number of keys can't be greater than number of args");
  }
  return args.next(static_cast<size_t>(count));
}

void kill_script(Call& c, script::Kind kind) {
  script::Run* running = scripts_of(c).workspace.running;
  if (running == nullptr) throw CommandError("NOTBUSY No scripts in execution right now.");
  running->kill(kind);
  c.reply.ok();
}

CommandFamily scripting_commands() { return {"scripting", kCommands}; }

}  // namespace sardine
