#include <fmt/core.h>

#include "commands/common/help.h"
#include "commands/connection/client_filter.h"
#include "commands/connection/client_tracking.h"
#include "commands/connection/connection.h"
#include "commands/families.h"
#include "engine/client_description.h"
#include "engine/clients.h"

namespace sardine {
namespace {

bool next_switch(Args& args, Bytes on, Bytes off) {
  if (args.take(on)) return true;
  if (!args.take(off)) throw_syntax_error();
  return false;
}

void id(Call& c) { c.reply.count(c.session.id); }

void getname(Call& c) {
  if (c.session.name.empty()) {
    c.reply.null();
  } else {
    c.reply.bulk(c.session.name);
  }
}

void setname(Call& c) {
  check_client_label(c.args.peek());
  c.session.name = c.args.next();
  c.reply.ok();
}

void setinfo(Call& c) {
  const Bytes attribute = c.args.peek();
  const bool is_name = c.args.take("lib-name");
  if (!is_name && !c.args.take("lib-ver")) return c.fail(fmt::format("ERR Unrecognized option '{}'", attribute));
  check_client_label(c.args.peek(), attribute);
  if (is_name) {
    c.session.library_name = c.args.next();
  } else {
    c.session.library_version = c.args.next();
  }
  c.reply.ok();
}

void info(Call& c) { c.reply.verbatim(describe_client(c.clients.notifier, c.session, c.now_ms()) + '\n'); }

void capa(Call& c) {
  for (const Bytes name : c.args.rest()) {
    if (equals_ignoring_case(name, "redirect")) c.session.follows_redirects = true;
  }
  c.reply.ok();
}

void list(Call& c) {
  const auto& sessions = c.clients.sessions.by_id;
  std::string text;
  const auto is_id = [](Bytes word) { return parse_integer(word).has_value(); };
  if (c.args.size() > 1 && equals_ignoring_case(c.args.peek(), "id") && !is_id(c.request[3])) {
    return c.fail("ERR Invalid client ID");
  }
  // If the request has only ids, the clients are listed in the order given.
  if (std::ranges::all_of(c.request.subspan(std::min<size_t>(3, c.request.size())), is_id) && c.args.take("id", 1)) {
    for (const Bytes word : c.args.rest()) {
      const auto found = sessions.find(static_cast<uint64_t>(to_integer(word)));
      if (found != sessions.end() && is_connected(*found->second)) {
        text += describe_client(c.clients.notifier, *found->second, c.now_ms()) + '\n';
      }
    }
    return c.reply.verbatim(text);
  }
  const ClientFilter filter(c, /*skips_caller=*/false);
  for (const auto& [id, session] : sessions) {
    if (filter.matches(*session)) text += describe_client(c.clients.notifier, *session, c.now_ms()) + '\n';
  }
  c.reply.verbatim(text);
}

size_t kill_matching(Call& c, FunctionRef<bool(const Session&)> is_wanted) {
  size_t killed = 0;
  for (const auto& [id, session] : c.clients.sessions.by_id) {
    if (!is_wanted(*session)) continue;
    ++killed;
    c.clients.disconnect(*session);
  }
  return killed;
}

void kill(Call& c) {
  if (c.args.size() > 1) {
    const ClientFilter filter(c, /*skips_caller=*/true);
    c.reply.count(kill_matching(c, [&](const Session& session) { return filter.matches(session); }));
    return;
  }
  const Bytes address = c.args.next();
  const auto is_there = [&](const Session& session) {
    return is_connected(session) && session.link_report().address == address;
  };
  if (kill_matching(c, is_there) == 0) return c.fail("ERR No such client");
  c.reply.ok();
}

void unblock(Call& c) {
  expect_at_most(c, 2);
  const Bytes id = c.args.next();
  const bool with_error = c.args.take("error");
  if (!with_error && !c.args.empty() && !c.args.take("timeout")) {
    return c.fail("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
  }
  const auto found = c.clients.sessions.by_id.find(static_cast<uint64_t>(to_integer(id)));
  const bool blocked = found != c.clients.sessions.by_id.end() && found->second->blocked && !found->second->closing;
  if (blocked) c.engine.unblock(*found->second, with_error ? "UNBLOCKED client unblocked via CLIENT UNBLOCK" : "");
  c.reply.flag(blocked);
}

void reply(Call& c) {
  Replies& replies = c.session.replies;
  if (c.args.take("skip")) {
    if (replies != Replies::kOff) replies = Replies::kSkipTwo;
  } else {
    replies = next_switch(c.args, "on", "off") ? Replies::kOn : Replies::kOff;
  }
  c.reply.ok();
}

void pause(Call& c) {
  expect_at_most(c, 2);
  const Bytes timeout = c.args.next();
  const Pause::Scope scope = c.args.take("write") ? Pause::Scope::kWrites : Pause::Scope::kAll;
  if (!c.args.empty() && !c.args.take("all")) return c.fail("ERR CLIENT PAUSE mode must be WRITE or ALL");
  const int64_t duration_ms = to_integer(timeout, "ERR timeout is not an integer or out of range");
  if (duration_ms < 0) return c.fail("ERR timeout is negative");
  if (duration_ms > INT64_MAX - c.now_ms()) return c.fail("ERR timeout is out of range");
  c.clients.pause.extend(scope, c.keyspace.clock.steady_us() / 1000 + duration_ms);
  c.reply.ok();
}

void unpause(Call& c) {
  c.clients.pause.end();
  c.reply.ok();
}

template <bool Session::* flag>
void set_flag(Call& c) {
  c.session.*flag = next_switch(c.args, "on", "off");
  c.reply.ok();
}

constexpr CommandFlags kOwn = kNoScript | kLoading | kStale;
constexpr CommandFlags kOthers = kOwn | kAdmin;

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "client|id", .run = id, .arity = 2, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"", "Returns this connection's id."}},
    {.name = "client|getname", .run = getname, .arity = 2, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"", "Returns this connection's name."}},
    {.name = "client|setname", .run = setname, .arity = 3, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"name", "Names this connection."}},
    {.name = "client|setinfo", .run = setinfo, .arity = 4, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"(LIB-NAME name | LIB-VER version)", "Records which library this connection uses."}},
    {.name = "client|capa", .run = capa, .arity = -3, .flags = kOwn | kAllowBusy | kKeepsCachingChoice,
     .doc = {"capability...", "With REDIRECT, has a replica name its primary in place of serving this connection."}},
    {.name = "client|info", .run = info, .arity = 2, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"", "Describes this connection."}},
    {.name = "client|list", .run = list, .arity = -2, .flags = kOthers | kKeepsCachingChoice,
     .doc = {"[ID id...] [filter value]...", "Describes the connections that match every filter, one to a line."}},
    {.name = "client|kill", .run = kill, .arity = -3, .flags = kOthers | kKeepsCachingChoice,
     .doc = {"(address | [ID id...] [filter value]...)",
             "Closes the connections that match every filter."}},
    {.name = "client|unblock", .run = unblock, .arity = -3, .flags = kOthers | kKeepsCachingChoice,
     .doc = {"id [TIMEOUT | ERROR]", "Ends another connection's blocked command."}},
    {.name = "client|reply", .run = reply, .arity = 3, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"(ON | OFF | SKIP)", "Turns this connection's replies on or off, or drops the next one."}},
    {.name = "client|pause", .run = pause, .arity = -3, .flags = kOthers | kKeepsCachingChoice,
     .doc = {"milliseconds [WRITE | ALL]", "Makes all commands, or only writes, wait."}},
    {.name = "client|unpause", .run = unpause, .arity = 2, .flags = kOthers | kKeepsCachingChoice,
     .doc = {"", "Ends a pause of writes early."}},
    {.name = "client|no-evict", .run = set_flag<&Session::no_evict>, .arity = 3, .flags = kOthers | kKeepsCachingChoice,
     .doc = {"(ON | OFF)", "Marks this connection as one never to close for memory's sake."}},
    {.name = "client|no-touch", .run = set_flag<&Session::no_touch>, .arity = 3, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"(ON | OFF)", "Stops this connection's commands, but for TOUCH, from resetting keys' idle times."}},
    {.name = "client|tracking", .run = client_tracking, .arity = -3, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"(ON | OFF) [REDIRECT id] [PREFIX prefix]... [BCAST] [OPTIN] [OPTOUT] [NOLOOP]",
             "Has the server say when keys that this connection may have cached change."}},
    {.name = "client|caching", .run = client_caching, .arity = 3, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"(YES | NO)", "Opts the next command's keys in to tracking, or out of it."}},
    {.name = "client|getredir", .run = client_getredir, .arity = 2, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"", "Returns the id of the connection that gets this one's invalidations."}},
    {.name = "client|trackinginfo", .run = client_trackinginfo, .arity = 2, .flags = kOwn | kKeepsCachingChoice,
     .doc = {"", "Describes this connection's tracking."}},
    {.name = "client|help", .run = help, .arity = 2, .flags = kLoading | kStale | kKeepsCachingChoice,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "client", .arity = -2, .doc = {"", "Inspects and controls connections."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily client_commands() { return {"connection", kCommands}; }

}  // namespace sardine
