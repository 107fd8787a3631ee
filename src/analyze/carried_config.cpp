#include "analyze/carried_config.h"

#include <fmt/format.h>

#include <filesystem>

#include "base/log.h"
#include "base/random_access_file.h"
#include "commands/families.h"
#include "config/rewriter.h"
#include "engine/acl/user.h"

namespace sardine::analyze {
namespace {

constexpr Bytes kHeading = "# Written by sardine analyze";

using Values = std::map<std::string, std::string>;

// These name the old server's own places, or its role. Another server must not take them over unasked.
bool is_local(Bytes name) {
  constexpr std::array<Bytes, 13> kNames = {"bind",      "port",       "dir",         "logfile",        "pidfile",
                                            "daemonize", "supervised", "unixsocket",  "unixsocketperm", "aclfile",
                                            "replicaof", "io-threads", "cluster-port"};
  return std::ranges::count(kNames, name) > 0 || name.find("-announce-") != Bytes::npos;
}

// Returns the reply, which may be an error. It is good until the batch is used again.
resp::Reply ask(client::Client& server, client::Batch& batch, std::initializer_list<Bytes> words) {
  batch.clear();
  batch.add({}, words);
  server.run(batch);
  return batch[0];
}

// A managed server hides CONFIG, but its INFO has a few settings.
Values values_in_info(Bytes info) {
  Values values = {{"maxmemory", std::string(resp::info_field(info, "maxmemory"))},
                   {"maxmemory-policy", std::string(resp::info_field(info, "maxmemory_policy"))},
                   {"maxclients", std::string(resp::info_field(info, "maxclients"))}};
  std::erase_if(values, [](const auto& value) { return value.second.empty(); });
  return values;
}

std::string setting_lines(const Values& values) {
  const Settings defaults;
  std::string carried;
  std::string local;
  std::string refused;
  for (const config::Directive& directive : config::directives()) {
    const auto given = values.find(std::string(directive.name()));
    const bool has_effect = directive.field.index() != 0 || !directive.lacking_feature.empty();
    if (given == values.end() || !has_effect) continue;
    const auto& [name, value] = *given;
    // Without a limit of its own, Sardine is better off with its default one.
    if (name == "maxmemory" && value == "0") continue;
    try {
      Settings settings;
      directive.set(settings, value);
      if (directive.get(settings) == directive.get(defaults)) continue;
      // A server that takes only TLS must stay that way.
      const bool is_kept = !is_local(name) || (name == "port" && value == "0");
      (is_kept ? carried : local) += fmt::format("{}{}\n", is_kept ? "" : "# ", config::as_line(directive, value));
    } catch (const config::Error& error) {
      refused += fmt::format("# {}: {}\n", config::as_line(directive, value), log::printable(error.what()));
    }
  }
  if (!local.empty()) carried += "\n# These belong to the old server's machine. Set those that apply.\n" + local;
  if (!refused.empty()) carried += "\n# These could not be carried over.\n" + refused;
  return carried;
}

// A rule for a command that Sardine lacks is left out, as is a selector that has one. Any other rule that Sardine does
// not understand may be a restriction, so its user is turned off.
std::string user_line(Bytes listed, const CommandTable& commands) {
  const std::vector<Bytes> words = config::split_at_spaces(listed);
  if (words.size() < 2) return {};
  acl::User user(words[1], commands, false);
  std::string notes;
  bool is_unsafe = false;
  for (const std::string& rule : acl::group_rules(Words(words).subspan(2))) {
    try {
      user.apply(rule, false);
    } catch (const acl::RuleError&) {
      is_unsafe = is_unsafe || Bytes("+-(").find(rule[0]) == Bytes::npos;
      notes += fmt::format("# Sardine does not know this user's rule {}\n", log::printable(rule));
    }
  }
  if (is_unsafe) user.apply("off", false);
  // This is how the default user starts anyway, and the line would overrule a requirepass that is added later.
  if (user.name() == "default" && user.is_open_to_all() && user.may_do_everything())
    return "# The source has no password.\n";
  return notes + config::as_words(user.describe()) + "\n";
}

// If the users cannot be listed, the one that is known stands for them, so that the new server is not left open.
std::string user_lines(resp::Reply listed, const client::Login& login) {
  const CommandTable commands(all_command_families());
  std::string lines;
  for (const resp::Reply user : listed.elements()) lines += user_line(user.text(), commands);
  if (!listed.is_error()) return lines;
  lines = "# The source refused ACL LIST. Add its other users.\n";
  if (!login.password) return lines;
  acl::User user(login.user.empty() ? "default" : login.user, commands, true);
  for (const std::string& rule : {std::string("on"), ">" + *login.password, std::string("~*"), std::string("+@all")}) {
    user.apply(rule, true);
  }
  if (user.name() != "default") lines += "user default off\n";
  return lines + config::as_words(user.describe()) + "\n";
}

}  // namespace

void check_config_path(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return;
  std::string start(kHeading.size(), '\0');
  if (RandomAccessFile(path).read_at(0, start) > 0 && start != kHeading) {
    throw std::runtime_error(fmt::format("--config names the file to write, and {} is there already", path));
  }
}

void write_config(client::Client& server, std::span<const std::string> skipped, const std::string& path) {
  std::string text =
      fmt::format("{} from {}. What is not here has Sardine's default.\n", kHeading, log::printable(server.name()));
  text += "# A server does not tell its rename-command lines, so copy those from its own file.\n\n";
  client::Batch batch;
  Values values;
  const std::vector<resp::Reply> words = ask(server, batch, {"CONFIG", "GET", "*"}).elements();
  for (size_t i = 0; i + 1 < words.size(); i += 2) {
    const config::Directive* directive = config::find_directive(words[i].text());
    if (directive != nullptr) values[std::string(directive->name())] = words[i + 1].text();
  }
  if (values.empty()) {
    values = values_in_info(server.first_info());
    text +=
        "# The source refused CONFIG. Look up its other settings, above all notify-keyspace-events and databases.\n";
  }
  if (!skipped.empty()) values["load-skip"] = fmt::format("{}", fmt::join(skipped, " "));
  const resp::Reply users = ask(server, batch, {"ACL", "LIST"});
  // The default user's line has the hash of this password.
  if (!users.is_error()) values.erase("requirepass");
  text += setting_lines(values) + "\n" + user_lines(users, server.login());

  const RandomAccessFile file(path);
  std::filesystem::permissions(path, std::filesystem::perms::owner_read | std::filesystem::perms::owner_write);
  file.resize(0);
  file.write_at(0, text);
}

}  // namespace sardine::analyze
