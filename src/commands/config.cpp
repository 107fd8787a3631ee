#include <fmt/core.h>

#include <set>

#include "base/glob.h"
#include "base/log.h"
#include "commands/families.h"
#include "commands/help.h"
#include "config/directive.h"
#include "config/rewriter.h"
#include "engine/acl/users.h"
#include "engine/call.h"
#include "engine/followers.h"
#include "engine/profiler.h"

namespace sardine {
namespace {

using config::Access;
using config::Directive;

const Directive* find_visible(Bytes name) {
  const Directive* directive = config::find_directive(name);
  return directive != nullptr && directive->access != Access::kFileOnly ? directive : nullptr;
}

void get(Call& c) {
  std::set<std::string> replied;
  const size_t mark = c.reply.mark();
  const auto add = [&](Bytes name, const Directive& directive) {
    if (directive.access == Access::kFileOnly || !replied.insert(lowercase(name)).second) return;
    c.reply.bulk(name);
    c.reply.bulk(directive.get(c.engine.settings()));
  };
  for (const Bytes pattern : c.args.rest()) {
    // An exact name comes back as the client spelled it.
    if (const Directive* directive = config::find_directive(pattern)) {
      add(pattern, *directive);
      continue;
    }
    const Glob glob(lowercase(pattern));
    for (const Directive& directive : config::directives()) {
      for (const Bytes name : config::split_at_spaces(directive.names)) {
        if (glob.matches(name)) add(name, directive);
      }
    }
  }
  c.reply.map_at(mark, replied.size());
}

[[noreturn]] void throw_set_failed(Bytes name, Bytes reason) {
  throw CommandError(fmt::format("ERR CONFIG SET failed (possibly related to argument '{}') - {}", name, reason));
}

bool may_set_protected(Call& c) {
  const std::string& who = c.engine.settings().enable_protected_configs;
  return who == "yes" || (who == "local" && c.session.link->report().from_this_machine);
}

void check_names(Call& c, Words pairs) {
  std::set<std::string> seen;
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const Bytes name = pairs[i];
    const Directive* directive = find_visible(name);
    if (directive == nullptr) {
      throw CommandError(fmt::format("ERR Unknown option or number of arguments for CONFIG SET - '{}'", name));
    }
    if (directive->access == Access::kAtStart) throw_set_failed(name, "can't set immutable config");
    if (directive->access == Access::kProtected && !may_set_protected(c)) {
      throw_set_failed(name, "can't set protected config");
    }
    if (!seen.insert(lowercase(name)).second) throw_set_failed(name, "duplicate parameter");
  }
}

// Makes `other` the settings in force, and leaves in it those that were. Returns why that failed, if it did.
std::optional<std::string> swap_settings(Engine& engine, Settings& other) {
  std::swap(engine.settings(), other);
  engine.memory().apply_settings();
  engine.followers().apply_settings();
  engine.profiler().apply_settings();
  try {
    engine.check_load_skip();
    engine.host().apply_settings(other);
    return std::nullopt;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

// Either every value takes effect or none does.
void set(Call& c) {
  const Words pairs = c.args.rest();
  if (pairs.size() % 2 != 0) throw_syntax_error();
  check_names(c, pairs);
  Settings changed = c.engine.settings();
  for (size_t i = 0; i < pairs.size(); i += 2) {
    try {
      find_visible(pairs[i])->set(changed, pairs[i + 1]);
    } catch (const config::Error& error) {
      throw_set_failed(lowercase(pairs[i]), error.what());
    }
  }
  if (const auto failure = swap_settings(c.engine, changed)) {
    if (const auto lasting = swap_settings(c.engine, changed)) log::warning("Cannot undo CONFIG SET: " + *lasting);
    throw_set_failed(lowercase(pairs[0]), *failure);
  }
  // This drops the default user's other passwords, so it waits until nothing will be undone.
  if (c.engine.settings().requirepass != changed.requirepass) c.engine.users().apply_requirepass();
  c.reply.ok();
}

void rewrite(Call& c) {
  const Settings& settings = c.engine.settings();
  if (settings.config_file.empty()) throw CommandError("ERR The server is running without a config file");
  try {
    config::rewrite(settings, c.engine.users().config_lines());
  } catch (const config::Error& error) {
    log::warning(fmt::format("CONFIG REWRITE failed: {}", error.what()));
    throw CommandError(fmt::format("ERR Rewriting config file: {}", error.what()));
  }
  log::notice("Rewrote " + settings.config_file);
  c.reply.ok();
}

void resetstat(Call& c) {
  Stats& stats = c.engine.stats();
  stats = {.changes = stats.changes};
  c.engine.profiler().reset_stats();
  c.reply.ok();
}

constexpr uint32_t kFlags = kAdmin | kNoScript | kLoading | kStale;

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "config|get", .run = get, .arity = -3, .flags = kFlags,
     .doc = {"pattern...", "Returns the directives whose names match, with their values."}},
    {.name = "config|set", .run = set, .arity = -4, .flags = kFlags,
     .doc = {"(directive value)...", "Changes directives: all of them, or on an error none."}},
    {.name = "config|rewrite", .run = rewrite, .arity = 2, .flags = kFlags,
     .doc = {"", "Brings the config file up to date with the running server."}},
    {.name = "config|resetstat", .run = resetstat, .arity = 2, .flags = kFlags,
     .doc = {"", "Sets INFO's counters to zero."}},
    {.name = "config|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "config", .arity = -2, .doc = {"", "Reads and changes the configuration."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily config_commands() { return {"server", kCommands}; }

}  // namespace sardine
