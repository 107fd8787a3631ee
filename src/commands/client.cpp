#include <fmt/core.h>

#include "commands/connection.h"
#include "commands/families.h"
#include "commands/help.h"

namespace sardine {
namespace {

std::string flag_letters(const Session& session, const LinkReport& link) {
  const std::pair<char, bool> flags[] = {{'x', session.transaction.has_value()},
                                         {'b', session.held || session.blocked},
                                         {'d', session.watched_key_changed},
                                         {'c', session.closing},
                                         {'U', link.unix_socket},
                                         {'e', session.no_evict},
                                         {'T', session.no_touch}};
  std::string letters;
  for (const auto& [letter, raised] : flags) {
    if (raised) letters += letter;
  }
  return letters.empty() ? "N" : letters;
}

std::string describe(const Session& session, int64_t now_ms) {
  const LinkReport link = session.link->report();
  const auto seconds_since = [&](int64_t then_ms) { return std::max<int64_t>(0, now_ms - then_ms) / 1000; };
  const auto& transaction = session.transaction;
  return fmt::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} db={} sub=0 psub=0 ssub=0 multi={} qbuf={} "
      "qbuf-free=0 argv-mem=0 multi-mem={} rbs=0 rbp=0 obl=0 oll=0 omem={} tot-mem={} events={} cmd={} user=default "
      "redir=-1 resp={} lib-name={} lib-ver={}\n",
      session.id, link.address, link.local_address, link.descriptor, session.name, seconds_since(session.created_ms),
      seconds_since(session.active_ms), flag_letters(session, link), session.database,
      transaction ? std::ssize(transaction->commands) : -1, link.unrun_bytes,
      transaction ? transaction->queued_bytes : 0, link.unsent_bytes, link.memory_bytes,
      link.unsent_bytes > 0 ? "rw" : "r", session.last_command != nullptr ? session.last_command->name : "NULL",
      session.reply.resp3() ? 3 : 2, session.library_name, session.library_version);
}

// One that was killed lingers until the event loop's next turn.
bool is_connected(const Session& session) { return session.link->report().descriptor >= 0; }

// Every client here is of the type "normal".
bool is_normal_type(Bytes type) {
  for (const Bytes known : {"normal", "master", "replica", "slave", "pubsub"}) {
    if (equals_ignoring_case(type, known)) return known == "normal";
  }
  throw CommandError(fmt::format("ERR Unknown client type '{}'", type));
}

[[noreturn]] void throw_wrong_subcommand_arity(Bytes name) {
  throw CommandError(
      fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Try CLIENT HELP.", name));
}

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
  if (!is_name && !c.args.take("lib-ver")) throw CommandError(fmt::format("ERR Unrecognized option '{}'", attribute));
  check_client_label(c.args.peek(), attribute);
  (is_name ? c.session.library_name : c.session.library_version) = c.args.next();
  c.reply.ok();
}

void info(Call& c) { c.reply.verbatim(describe(c.session, c.now_ms())); }

void list(Call& c) {
  const auto& sessions = c.engine.sessions();
  std::string text;
  const auto add = [&](const Session& session) {
    if (is_connected(session)) text += describe(session, c.now_ms());
  };
  if (c.args.take("id", 1)) {
    for (const Bytes word : c.args.rest()) {
      const auto found = sessions.find(static_cast<uint64_t>(to_integer(word, "ERR Invalid client ID")));
      if (found != sessions.end()) add(*found->second);
    }
  } else {
    const bool wanted = c.args.size() != 2 || !c.args.take("type") || is_normal_type(c.args.next());
    c.args.expect_end();
    for (const auto& [id, session] : sessions) {
      if (wanted) add(*session);
    }
  }
  c.reply.verbatim(text);
}

struct KillFilter {
  std::optional<int64_t> id;
  std::optional<Bytes> address;
  std::optional<Bytes> local_address;
  bool normal_type = true;
  bool skip_caller = true;

  bool matches(const Session& session) const {
    if (!normal_type || (id && std::cmp_not_equal(*id, session.id)) || !is_connected(session)) return false;
    const LinkReport link = session.link->report();
    return (!address || link.address == *address) && (!local_address || link.local_address == *local_address);
  }
};

KillFilter parse_kill_filter(Args& args) {
  KillFilter filter;
  while (!args.empty()) {
    if (args.take("id", 1)) {
      filter.id = to_integer_in(args.next(), 1, INT64_MAX, "ERR client-id should be greater than 0");
    } else if (args.take("type", 1)) {
      filter.normal_type = is_normal_type(args.next());
    } else if (args.take("addr", 1)) {
      filter.address = args.next();
    } else if (args.take("laddr", 1)) {
      filter.local_address = args.next();
    } else if (args.take("user", 1)) {
      if (const Bytes user = args.next(); user != "default") {
        throw CommandError(fmt::format("ERR No such user '{}'", user));
      }
    } else if (args.take("skipme", 1)) {
      filter.skip_caller = next_switch(args, "yes", "no");
    } else {
      throw_syntax_error();
    }
  }
  return filter;
}

size_t kill_matching(Call& c, const KillFilter& filter) {
  size_t killed = 0;
  for (const auto& [id, session] : c.engine.sessions()) {
    const bool is_caller = session == &c.session;
    if ((is_caller && filter.skip_caller) || !filter.matches(*session)) continue;
    ++killed;
    // The caller gets its reply first.
    session->closing = true;
    if (!is_caller) session->link->close();
  }
  return killed;
}

void kill(Call& c) {
  if (c.args.size() > 1) {
    c.reply.count(kill_matching(c, parse_kill_filter(c.args)));
    return;
  }
  if (kill_matching(c, {.address = c.args.next(), .skip_caller = false}) == 0) throw CommandError("ERR No such client");
  c.reply.ok();
}

void unblock(Call& c) {
  if (c.args.size() > 2) throw_wrong_subcommand_arity("unblock");
  const Bytes id = c.args.next();
  const bool with_error = c.args.take("error");
  if (!with_error && !c.args.empty() && !c.args.take("timeout")) {
    throw CommandError("ERR CLIENT UNBLOCK reason should be TIMEOUT or ERROR");
  }
  const auto found = c.engine.sessions().find(static_cast<uint64_t>(to_integer(id)));
  const bool blocked = found != c.engine.sessions().end() && found->second->blocked && !found->second->closing;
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
  if (c.args.size() > 2) throw_wrong_subcommand_arity("pause");
  const Bytes timeout = c.args.next();
  const Pause::Scope scope = c.args.take("write") ? Pause::Scope::kWrites : Pause::Scope::kAll;
  if (!c.args.empty() && !c.args.take("all")) throw CommandError("ERR CLIENT PAUSE mode must be WRITE or ALL");
  const int64_t duration_ms = to_integer(timeout, "ERR timeout is not an integer or out of range");
  if (duration_ms < 0) throw CommandError("ERR timeout is negative");
  if (duration_ms > INT64_MAX - c.now_ms()) throw CommandError("ERR timeout is out of range");
  c.engine.pause().extend(scope, c.engine.clock().steady_us() / 1000 + duration_ms);
  c.reply.ok();
}

void unpause(Call& c) {
  c.engine.pause().end();
  c.reply.ok();
}

template <bool Session::* flag>
void set_flag(Call& c) {
  c.session.*flag = next_switch(c.args, "on", "off");
  c.reply.ok();
}

constexpr uint32_t kOwn = kNoScript | kLoading | kStale;
constexpr uint32_t kOthers = kOwn | kAdmin;

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "client|id", .run = id, .arity = 2, .flags = kOwn,
     .doc = {"", "Returns this connection's id."}},
    {.name = "client|getname", .run = getname, .arity = 2, .flags = kOwn,
     .doc = {"", "Returns this connection's name."}},
    {.name = "client|setname", .run = setname, .arity = 3, .flags = kOwn,
     .doc = {"name", "Names this connection."}},
    {.name = "client|setinfo", .run = setinfo, .arity = 4, .flags = kOwn,
     .doc = {"(LIB-NAME name | LIB-VER version)", "Records which library this connection uses."}},
    {.name = "client|info", .run = info, .arity = 2, .flags = kOwn,
     .doc = {"", "Describes this connection."}},
    {.name = "client|list", .run = list, .arity = -2, .flags = kOthers,
     .doc = {"[TYPE type | ID id...]", "Describes connections, one to a line."}},
    {.name = "client|kill", .run = kill, .arity = -3, .flags = kOthers,
     .doc = {"(address | (ID id | TYPE type | USER user | ADDR address | LADDR address | SKIPME (YES | NO))...)",
             "Closes the connections that match every filter."}},
    {.name = "client|unblock", .run = unblock, .arity = -3, .flags = kOthers,
     .doc = {"id [TIMEOUT | ERROR]", "Ends another connection's blocked command."}},
    {.name = "client|reply", .run = reply, .arity = 3, .flags = kOwn,
     .doc = {"(ON | OFF | SKIP)", "Turns this connection's replies on or off, or drops the next one."}},
    {.name = "client|pause", .run = pause, .arity = -3, .flags = kOthers,
     .doc = {"milliseconds [WRITE | ALL]", "Makes all commands, or only writes, wait."}},
    {.name = "client|unpause", .run = unpause, .arity = 2, .flags = kOthers,
     .doc = {"", "Ends a pause of writes early."}},
    {.name = "client|no-evict", .run = set_flag<&Session::no_evict>, .arity = 3, .flags = kOthers,
     .doc = {"(ON | OFF)", "Marks this connection as one never to close for memory's sake."}},
    {.name = "client|no-touch", .run = set_flag<&Session::no_touch>, .arity = 3, .flags = kOwn,
     .doc = {"(ON | OFF)", "Stops this connection's commands, but for TOUCH, from resetting keys' idle times."}},
    {.name = "client|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "client", .arity = -2, .doc = {"", "Inspects and controls connections."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily client_commands() { return {"connection", kCommands}; }

}  // namespace sardine
