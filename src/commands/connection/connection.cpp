#include "commands/connection/connection.h"

#include <fmt/core.h>

#include "base/version.h"
#include "commands/families.h"
#include "engine/acl/guard.h"
#include "engine/clients.h"
#include "engine/redaction.h"

namespace sardine {
namespace {

void authenticate(Call& c, Bytes name, Bytes password) {
  std::shared_ptr<const acl::User> user = c.clients.users.find(name);
  if (!user || !user->accepts(password)) {
    c.clients.log_denial(c.session, {acl::Denial::Reason::kAuth, c.request[0]}, name, /*in_transaction=*/!c.may_block);
    throw CommandError("WRONGPASS invalid username-password pair or user is disabled.");
  }
  c.session.user = std::move(user);
  c.session.authenticated = true;
}

void auth(Call& c) {
  if (c.args.size() > 2) return c.fail(kSyntaxError);
  if (c.args.size() == 1 && c.clients.users.default_user().has_no_password()) {
    return c.fail(
        "ERR AUTH <password> called without any password configured for the default user. Are you sure your "
        "configuration is correct?");
  }
  const Bytes user = c.args.size() == 2 ? c.args.next() : acl::kDefaultUser;
  authenticate(c, user, c.args.next());
  c.reply.ok();
}

void reply_greeting(Call& c) {
  const auto field = [&](Bytes name) -> resp::Writer& {
    c.reply.bulk(name);
    return c.reply;
  };
  c.reply.map(7);
  field("server").bulk("redis");
  field("version").bulk(kRedisVersion);
  field("proto").integer(c.reply.resp3() ? 3 : 2);
  field("id").count(c.session.id);
  field("mode").bulk(c.settings().cluster_enabled ? "cluster" : "standalone");
  field("role").bulk(c.settings().replicaof.empty() ? "master" : "replica");
  field("modules").array(0);
}

void hello(Call& c) {
  int64_t protocol = c.reply.resp3() ? 3 : 2;
  if (!c.args.empty()) protocol = c.args.next_integer("ERR Protocol version is not an integer or out of range");
  if (protocol != 2 && protocol != 3) return c.fail("NOPROTO unsupported protocol version");
  Words credentials;
  std::optional<Bytes> name;
  while (!c.args.empty()) {
    if (c.args.take("auth", 2)) {
      credentials = c.args.next(2);
    } else if (c.args.take("setname", 1)) {
      check_client_label(name.emplace(c.args.next()));
    } else {
      return c.fail(fmt::format("ERR Syntax error in HELLO option '{}'", c.args.next()));
    }
  }

  if (!credentials.empty()) authenticate(c, credentials[0], credentials[1]);
  if (!c.session.authenticated) {
    return c.fail(
        "NOAUTH HELLO must be called with the client already authenticated, otherwise the HELLO <proto> AUTH <user> "
        "<pass> option can be used to authenticate the client and select the RESP protocol version at the same time");
  }
  if (name) c.session.name = *name;
  c.reply.use_resp3(protocol == 3);
  reply_greeting(c);
}

void ping(Call& c) {
  if (c.args.size() > 1) return c.fail(wrong_arity_message(c.command.name));
  if (c.session.kind == ClientKind::kSubscriber && !c.reply.resp3()) {
    c.reply.array(2);
    c.reply.bulk("pong");
    c.reply.bulk(c.args.empty() ? "" : c.args.next());
  } else if (c.args.empty()) {
    c.reply.status("PONG");
  } else {
    c.reply.bulk(c.args.next());
  }
}

void echo(Call& c) { c.reply.bulk(c.args.next()); }

void select(Call& c) {
  const int64_t index = c.args.next_integer_in(INT32_MIN, INT32_MAX);
  if (c.settings().cluster_enabled && index != 0) return c.fail("ERR SELECT is not allowed in cluster mode");
  c.session.database = checked_database_index(c, index);
  c.reply.ok();
}

void reset(Call& c) {
  Session& session = c.session;
  if (session.replays || session.kind == ClientKind::kReplica) {
    return c.fail("ERR can only reset normal client connections");
  }
  c.clients.reset(session);
  session.database = 0;
  if (session.replies == Replies::kOff) session.replies = Replies::kOn;
  session.no_touch = session.no_evict = session.reads_from_replica = false;
  session.name.clear();
  c.reply.use_resp3(false);
  c.reply.status("RESET");
}

void quit(Call& c) {
  c.session.closing = true;
  c.reply.ok();
}

constexpr CommandFlags kHandshake = kNoScript | kLoading | kStale | kFast | kNoAuth | kAllowBusy;

void redact_auth(std::span<Bytes> request) { redact_words(request, 1); }

void redact_hello(std::span<Bytes> request) { redact_after(request, "auth", 2); }

// clang-format off
constexpr Command kCommands[] = {
    {.name = "ping", .run = ping, .arity = -1, .flags = kFast | kAllowSubscribed,
     .doc = {"[message]", "Replies PONG, or with the message."}},
    {.name = "echo", .run = echo, .arity = 2, .flags = kLoading | kStale | kFast,
     .doc = {"message", "Replies with the message."}},
    {.name = "hello", .run = hello, .arity = -1, .flags = kHandshake,
     .doc = {"[protocol [AUTH username password] [SETNAME name]]", "Chooses RESP2 or RESP3, and describes the server."},
     .redact = redact_hello},
    {.name = "auth", .run = auth, .arity = -2, .flags = kHandshake,
     .doc = {"[username] password", "Logs in, as the default user if no other is named."},
     .redact = redact_auth},
    {.name = "select", .run = select, .arity = 2, .flags = kLoading | kStale | kFast | kNamesOnlyDatabases,
     .doc = {"index", "Moves this connection to another database."},
     .find_databases = all_arguments},
    {.name = "reset", .run = reset, .arity = 1, .flags = kHandshake | kNotQueued | kAllowSubscribed,
     .doc = {"", "Puts this connection back as it was when it opened."}},
    {.name = "quit", .run = quit, .arity = -1, .flags = kHandshake | kNotQueued | kAllowSubscribed,
     .doc = {"", "Closes this connection once its replies are sent."}},
};
// clang-format on

}  // namespace

void check_client_label(Bytes text, Bytes what) {
  if (std::ranges::all_of(text, [](char c) { return c >= '!' && c <= '~'; })) return;
  throw CommandError(fmt::format("ERR {} cannot contain spaces, newlines or special characters.", what));
}

size_t checked_database_index(Call& c, int64_t index) {
  if (index < 0 || index >= std::ssize(c.keyspace.databases)) throw CommandError("ERR DB index is out of range");
  return static_cast<size_t>(index);
}

CommandFamily connection_commands() { return {"connection", kCommands}; }

}  // namespace sardine
