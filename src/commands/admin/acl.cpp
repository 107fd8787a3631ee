#include <fmt/core.h>
#include <sys/random.h>

#include "commands/common/help.h"
#include "commands/families.h"
#include "config/syntax.h"
#include "engine/acl/categories.h"
#include "engine/acl/guard.h"
#include "engine/call.h"
#include "engine/clients.h"
#include "engine/redaction.h"

namespace sardine {
namespace {

resp::Writer& field(Call& c, Bytes name) {
  c.reply.bulk(name);
  return c.reply;
}

template <class Texts>
void reply_texts(Call& c, const Texts& texts) {
  c.reply.array(texts.size());
  for (const Bytes text : texts) c.reply.bulk(text);
}

bool may_keep_subscriptions(Call& c, const Session& session) {
  return std::ranges::all_of(std::array{Topic::kChannel, Topic::kPattern, Topic::kShard}, [&](Topic topic) {
    return std::ranges::all_of(c.clients.notifier.pubsub().names(session, topic), [&](Bytes name) {
      return session.user->may_use_channel(name, topic == Topic::kPattern);
    });
  });
}

// Closes the connections whose user has been removed, or may no longer use a channel that they are subscribed to.
void enforce(Call& c) {
  for (const auto& [id, session] : c.clients.sessions.by_id) {
    const bool is_gone = c.clients.users.find(session->user->name()) != session->user;
    if (is_gone || !may_keep_subscriptions(c, *session)) c.clients.disconnect(*session);
  }
}

void setuser(Call& c) {
  const Bytes name = c.args.next();
  c.clients.users.change(name, c.args.rest());
  enforce(c);
  c.reply.ok();
}

void deluser(Call& c) {
  const Words names = c.args.rest();
  if (std::ranges::count(names, acl::kDefaultUser) > 0) return c.fail("ERR The 'default' user cannot be removed");
  c.reply.integer(std::ranges::count_if(names, [&](Bytes name) { return c.clients.users.remove(name); }));
  enforce(c);
}

void write_selector_fields(Call& c, const acl::Selector& selector) {
  field(c, "commands").bulk(selector.describe_commands());
  field(c, "keys").bulk(selector.describe_keys());
  field(c, "channels").bulk(selector.describe_channels());
}

void getuser(Call& c) {
  const auto user = c.clients.users.find(c.args.next());
  if (!user) {
    c.reply.null();
    return;
  }
  c.reply.map(6);
  field(c, "flags").set(user->flags().size());
  for (const Bytes flag : user->flags()) c.reply.bulk(flag);
  field(c, "passwords");
  reply_texts(c, user->password_hashes());
  write_selector_fields(c, user->selectors().front());
  field(c, "selectors").array(user->selectors().size() - 1);
  for (const acl::Selector& selector : user->selectors().subspan(1)) {
    c.reply.map(3);
    write_selector_fields(c, selector);
  }
}

template <bool with_rules>
void list(Call& c) {
  c.reply.array(c.clients.users.all().size());
  for (const auto& [name, user] : c.clients.users.all()) c.reply.bulk(with_rules ? user->describe() : name);
}

void whoami(Call& c) {
  if (c.session.user) {
    c.reply.bulk(c.session.user->name());
  } else {
    c.reply.null();
  }
}

void cat(Call& c) {
  expect_at_most(c, 1);
  if (c.args.empty()) {
    reply_texts(c, acl::category_names());
    return;
  }
  const std::string category = lowercase(c.args.peek());
  if (!acl::is_category(category)) {
    return c.fail(fmt::format("ERR Unknown category '{}'", c.args.peek().substr(0, 128)));
  }
  std::vector<Bytes> names;
  for (const ListedCommand& listed : c.engine.commands().all()) {
    if (acl::is_in_category(listed, category)) names.push_back(listed.command->name);
  }
  reply_texts(c, names);
}

void dryrun(Call& c) {
  const Bytes name = c.args.next();
  const auto user = c.clients.users.find(name);
  if (!user) return c.fail(fmt::format("ERR User '{}' not found", name));
  const Words request = c.args.rest();
  const Command* command = c.engine.commands().resolve(request);
  if (command == nullptr) return c.fail(fmt::format("ERR Command '{}' not found", request[0]));
  if (!command->takes(request.size())) return c.fail(wrong_arity_message(command->name));
  const auto denial = user->check(*command, request, c.session.database);
  if (denial) {
    c.reply.bulk(acl::explain(*denial, *user, /*names_object=*/true));
  } else {
    c.reply.ok();
  }
}

void genpass(Call& c) {
  expect_at_most(c, 1);
  constexpr int64_t kMaxBits = 4096;
  const int64_t bits = c.args.empty() ? 256 : c.args.next_integer();
  if (bits < 1 || bits > kMaxBits) {
    return c.fail(
        "ERR ACL GENPASS argument must be the number of bits for the output password, a positive number up to 4096");
  }
  std::string password(static_cast<size_t>(bits + 3) / 4, '\0');
  if (getrandom(password.data(), password.size(), 0) != std::ssize(password)) {
    return c.fail("ERR The system gave no random bytes");
  }
  for (char& digit : password) digit = "0123456789abcdef"[digit & 15];
  c.reply.bulk(password);
}

void log(Call& c) {
  expect_at_most(c, 1);
  acl::DenialLog& denials = c.clients.denial_log;
  if (c.args.take("reset")) {
    denials.clear();
    c.reply.ok();
    return;
  }
  constexpr Bytes kReasons[] = {"auth", "command", "key", "channel", "database"};
  const int64_t wanted = c.args.empty() ? 10 : c.args.next_integer();
  const auto count = static_cast<size_t>(std::clamp<int64_t>(wanted, 0, std::ssize(denials.entries())));
  c.reply.array(count);
  for (size_t i = 0; i < count; ++i) {
    const acl::DenialLog::Entry& entry = denials.entries()[i];
    c.reply.map(10);
    field(c, "count").count(entry.count);
    field(c, "reason").bulk(kReasons[static_cast<size_t>(entry.reason)]);
    field(c, "context").bulk(entry.context);
    field(c, "object").bulk(entry.object);
    field(c, "username").bulk(entry.username);
    field(c, "age-seconds").real(static_cast<double>(c.now_ms() - entry.updated_ms) / 1000);
    field(c, "client-info").bulk(entry.client_info);
    field(c, "entry-id").count(entry.id);
    field(c, "timestamp-created").integer(entry.created_ms);
    field(c, "timestamp-last-updated").integer(entry.updated_ms);
  }
}

template <auto action>
void use_file(Call& c) {
  if (c.settings().aclfile.empty()) {
    throw CommandError(
        "ERR This Redis instance is not configured to use an ACL file. Set 'aclfile', or keep users in the config "
        "file with CONFIG REWRITE.");
  }
  try {
    (c.clients.users.*action)();
  } catch (const config::Error& error) {
    throw CommandError(fmt::format("ERR {}. Nothing has changed.", error.what()));
  }
  enforce(c);
  c.reply.ok();
}

constexpr CommandFlags kAnyone = kNoScript | kLoading | kStale;
constexpr CommandFlags kAdmins = kAnyone | kAdmin;

void redact_setuser(std::span<Bytes> request) { redact_words(request, 2); }

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "acl|setuser", .run = setuser, .arity = -3, .flags = kAdmins,
     .doc = {"username [rule...]", "Makes or changes a user: by all of the rules, or on an error by none."},
     .redact = redact_setuser},
    {.name = "acl|deluser", .run = deluser, .arity = -3, .flags = kAdmins,
     .doc = {"username...", "Removes users, and closes their connections."}},
    {.name = "acl|getuser", .run = getuser, .arity = 3, .flags = kAdmins,
     .doc = {"username", "Describes a user."}},
    {.name = "acl|list", .run = list<true>, .arity = 2, .flags = kAdmins,
     .doc = {"", "Gives each user as a line of an ACL file."}},
    {.name = "acl|users", .run = list<false>, .arity = 2, .flags = kAdmins,
     .doc = {"", "Names the users."}},
    {.name = "acl|whoami", .run = whoami, .arity = 2, .flags = kAnyone,
     .doc = {"", "Names this connection's user."}},
    {.name = "acl|cat", .run = cat, .arity = -2, .flags = kAnyone,
     .doc = {"[category]", "Names the categories, or the commands in one."}},
    {.name = "acl|dryrun", .run = dryrun, .arity = -4, .flags = kAdmins,
     .doc = {"username command [argument...]", "Says whether a user would be allowed a request."}},
    {.name = "acl|genpass", .run = genpass, .arity = -2, .flags = kAnyone,
     .doc = {"[bits]", "Returns a random password in hexadecimal, of 256 bits unless told otherwise."}},
    {.name = "acl|log", .run = log, .arity = -2, .flags = kAdmins,
     .doc = {"[count | RESET]", "Returns or forgets the latest refusals."}},
    {.name = "acl|load", .run = use_file<&acl::Users::load_file>, .arity = 2, .flags = kAdmins,
     .doc = {"", "Replaces the users with those of the ACL file."}},
    {.name = "acl|save", .run = use_file<&acl::Users::save_file>, .arity = 2, .flags = kAdmins,
     .doc = {"", "Writes the users to the ACL file."}},
    {.name = "acl|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "acl", .arity = -2, .doc = {"", "Manages users and their permissions."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily acl_commands() { return {"server", kCommands}; }

}  // namespace sardine
