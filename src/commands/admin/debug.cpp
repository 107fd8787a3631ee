#include <thread>

#include "commands/admin/data_digest.h"
#include "commands/cluster/cluster.h"
#include "commands/families.h"
#include "persist/paths.h"
#include "types/string/string.h"

namespace sardine {
namespace {

void reload(Call& c) {
  Persistence& persistence = *c.services->persistence;
  const bool saves = !c.args.take("nosave");
  if (!c.args.empty()) throw CommandError("ERR DEBUG RELOAD only supports the NOSAVE option.");
  if (!c.may_block || c.engine.is_serving_others()) throw CommandError("ERR DEBUG RELOAD cannot run now");
  if (saves && !persistence.save()) throw CommandError("ERR Error trying to save the DB");
  const std::string path = Paths(c.settings()).dump;
  try {
    persistence.reload(path, Persistence::Source::kOwnDump);
    if (!saves) c.services->replication->start_new_history();
  } catch (const std::runtime_error& error) {
    throw CommandError(fmt::format("ERR Error trying to load the RDB dump: {}", error.what()));
  }
}

// As in Redis, it adds the keys that are missing, whatever their slots. Unlike there, the log and the replicas get them
// too.
void populate(Call& c) {
  const size_t count = c.args.next_count();
  const Bytes prefix = c.args.empty() ? "key" : c.args.next();
  const auto size = c.args.empty() ? 0 : static_cast<size_t>(c.args.next_integer_in(0, c.max_string_bytes()));
  c.args.expect_end();
  if (const Bytes refusal = c.engine.write_refusal(); !refusal.empty()) throw CommandError(std::string(refusal));
  if (c.engine.is_serving_others() || c.clients.pause.is_on() || c.keyspace.is_dropping_slots()) {
    throw CommandError("ERR DEBUG POPULATE cannot run now");
  }
  for (size_t i = 0; i < count; ++i) {
    const std::string key = fmt::format("{}:{}", prefix, i);
    std::string text = fmt::format("value:{}", i);
    if (size > 0) text.resize(size);
    if (!c.keyspace.memory.admits(key.size() + text.size())) throw CommandError(kOutOfMemory);
    if (c.db.peek(key)) continue;
    auto value = c.db.edit<String>(key);
    value->assign(text);
    value.changed(event::kUnpublished);
    c.effect({"SET", key, text});
  }
}

void kill_cluster_links(Call& c) {
  bus::Bus& bus = cluster::member_of(c).bus();
  const std::string direction = lowercase(c.args.next());
  if (direction != "to" && direction != "from" && direction != "all")
    throw CommandError("ERR Unknown direction " + direction);
  const std::vector<bus::Node*> nodes =
      c.args.take("all") ? bus.topology().nodes() : std::vector{&cluster::next_node(c)};
  for (bus::Node* node : nodes) {
    if (direction != "from") bus.links().close(node->outbound);
    if (direction != "to") bus.links().close(node->inbound);
  }
}

void drop_cluster_messages(Call& c) {
  const int64_t type = c.args.next_integer_in(-1, UINT16_MAX);
  if (!c.services->member) return;
  c.services->member->bus().links().dropped_type =
      type < 0 ? std::nullopt : std::optional(static_cast<bus::MessageType>(type));
}

void debug(Call& c) {
  const std::string& who = c.settings().enable_debug_command;
  if (who != "yes" && (who != "local" || c.session.link == nullptr || !c.session.link->report().from_this_machine)) {
    return c.fail(
        "ERR DEBUG command not allowed. If the enable-debug-command option is set to \"local\", you can run it from a "
        "local connection, otherwise you need to set this option in the configuration file, and then restart the "
        "server.");
  }
  if (c.args.size() == 1 && c.args.take("digest")) return reply_data_digest(c);
  if (c.args.take("digest-value")) return reply_value_digests(c);
  if (c.args.take("reload")) {
    reload(c);
  } else if (c.args.take("populate", 1)) {
    populate(c);
  } else if (c.args.size() == 2 && c.args.take("sleep")) {
    std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(c.args.next_double(), 0.0, 1e6)));
  } else if (c.args.size() == 2 && c.args.take("set-active-expire")) {
    c.keyspace.expires_actively = c.args.next_integer() != 0;
  } else if (c.args.size() == 2 && c.args.take("drop-cluster-packet-filter")) {
    drop_cluster_messages(c);
  } else if (c.args.size() == 4 && c.args.take("clusterlink") && c.args.take("kill")) {
    kill_cluster_links(c);
  } else {
    return c.fail(fmt::format("ERR unknown subcommand or wrong number of arguments for '{}'. Sardine has DEBUG {}",
                              c.request[1].substr(0, 128), c.command.doc.syntax));
  }
  c.reply.ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "debug", .run = debug, .arity = -2, .flags = kAdmin | kNoScript | kLoading | kStale | kRunsLong,
     .doc = {"DIGEST | DIGEST-VALUE [key...] | RELOAD [NOSAVE] | SLEEP seconds | POPULATE count [prefix [size]] | "
             "SET-ACTIVE-EXPIRE flag | CLUSTERLINK KILL direction node-id | DROP-CLUSTER-PACKET-FILTER type",
             "Hashes the data, reloads it, or sets up a test."}},
};
// clang-format on

}  // namespace

CommandFamily debug_commands() { return {"server", kCommands}; }

}  // namespace sardine
