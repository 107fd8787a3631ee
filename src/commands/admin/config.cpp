#include <fmt/core.h>

#include <set>

#include "base/glob.h"
#include "base/log.h"
#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/services.h"
#include "config/directive.h"
#include "config/rewriter.h"
#include "engine/call.h"
#include "engine/clients.h"
#include "engine/core.h"
#include "engine/redaction.h"
#include "engine/stats/profiler.h"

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
    c.reply.bulk(directive.get(c.settings()));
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
  const std::string& who = c.settings().enable_protected_configs;
  return who == "yes" || (who == "local" && c.session.link_report().from_this_machine);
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

// Swaps `other` with the settings in force, and applies the new ones. Returns the reason if applying them failed.
std::optional<std::string> swap_settings(const Call& c, Settings& other) {
  std::swap(c.services->changeable_settings, other);
  c.keyspace.memory.apply_settings();
  c.clients.notifier.apply_settings();
  c.services->profiler.apply_settings();
  try {
    check_load_skip(c.settings(), c.engine.commands());
    c.services->host.apply_settings(other);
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
  Settings changed = c.settings();
  for (size_t i = 0; i < pairs.size(); i += 2) {
    try {
      find_visible(pairs[i])->set(changed, pairs[i + 1]);
    } catch (const config::Error& error) {
      throw_set_failed(lowercase(pairs[i]), error.what());
    }
  }
  if (const auto failure = swap_settings(c, changed)) {
    if (const auto lasting = swap_settings(c, changed)) log::warning("Cannot undo CONFIG SET: " + *lasting);
    throw_set_failed(lowercase(pairs[0]), *failure);
  }
  // This drops the default user's other passwords, so it waits until nothing will be undone.
  if (c.settings().requirepass != changed.requirepass) c.clients.users.apply_requirepass();
  c.reply.ok();
}

void rewrite(Call& c) {
  const Settings& settings = c.settings();
  if (settings.config_file.empty()) throw CommandError("ERR The server is running without a config file");
  try {
    config::rewrite(settings, c.clients.users.config_lines());
  } catch (const config::Error& error) {
    log::warning(fmt::format("CONFIG REWRITE failed: {}", error.what()));
    throw CommandError(fmt::format("ERR Rewriting config file: {}", error.what()));
  }
  log::notice("Rewrote " + settings.config_file);
  c.reply.ok();
}

void resetstat(Call& c) {
  c.clients.stats = {};
  c.keyspace.stats = {};
  c.services->profiler.reset_stats();
  c.reply.ok();
}

constexpr CommandFlags kFlags = kAdmin | kNoScript | kLoading | kStale;

// A name that is not known could be a misspelling of one that takes a secret.
bool may_name_a_secret(Bytes name) {
  constexpr Bytes kSecretDirectives[] = {"requirepass", "masterauth", "masteruser", "tls-key-file-pass",
                                         "tls-client-key-file-pass"};
  const config::Directive* directive = config::find_directive(name);
  return directive == nullptr || std::ranges::count(kSecretDirectives, directive->name()) > 0;
}

void redact_set(std::span<Bytes> request) {
  // If the words are not in pairs, there is no telling which of them are values.
  if (request.size() % 2 != 0) redact_words(request, 3);
  for (size_t at = 2; at < request.size(); at += 2) {
    if (may_name_a_secret(request[at])) redact_words(request, at + 1, 1);
  }
}

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "config|get", .run = get, .arity = -3, .flags = kFlags,
     .doc = {"pattern...", "Returns the directives whose names match, with their values."}},
    {.name = "config|set", .run = set, .arity = -4, .flags = kFlags,
     .doc = {"(directive value)...", "Changes directives: all of them, or on an error none."},
     .redact = redact_set},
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
