// Sardine has no cluster mode. Clients probe for one with these commands, and ACL files name them.
#include "commands/families.h"
#include "engine/call.h"

namespace sardine {
namespace {

constexpr CommandDoc kDoc = {"", "Fails: there is no cluster mode."};

void refuse(Call& /*c*/) { throw CommandError("ERR This instance has cluster support disabled"); }

constexpr Command refused(Bytes name, int arity, CommandFlags flags) {
  return {.name = name, .run = refuse, .arity = arity, .flags = flags, .doc = kDoc};
}

template <bool reads>
void read_from_replica(Call& c) {
  if (!c.session.follows_redirects) refuse(c);
  c.session.reads_from_replica = reads;
  c.reply.ok();
}

constexpr CommandFlags kOfConnection = kLoading | kStale | kFast | kAclConnection;
constexpr CommandFlags kReconfigures = kAdmin | kStale | kNoAsyncLoading;

constexpr Command kSubcommands[] = {
    refused("cluster|addslots", -3, kReconfigures),
    refused("cluster|addslotsrange", -4, kReconfigures),
    refused("cluster|bumpepoch", 2, kReconfigures),
    refused("cluster|count-failure-reports", 3, kAdmin | kStale),
    refused("cluster|countkeysinslot", 3, kStale),
    refused("cluster|delslots", -3, kReconfigures),
    refused("cluster|delslotsrange", -4, kReconfigures),
    refused("cluster|failover", -2, kReconfigures),
    refused("cluster|flushslots", 2, kReconfigures),
    refused("cluster|forget", 3, kReconfigures),
    refused("cluster|getkeysinslot", 4, kStale),
    refused("cluster|help", 2, kLoading | kStale),
    refused("cluster|info", 2, kStale),
    refused("cluster|keyslot", 3, kStale),
    refused("cluster|links", 2, kStale),
    refused("cluster|meet", -4, kReconfigures),
    refused("cluster|myid", 2, kStale),
    refused("cluster|myshardid", 2, kStale),
    refused("cluster|nodes", 2, kStale),
    refused("cluster|replicas", 3, kAdmin | kStale),
    refused("cluster|replicate", 3, kReconfigures),
    refused("cluster|reset", -2, kAdmin | kNoScript | kStale),
    refused("cluster|saveconfig", 2, kReconfigures),
    refused("cluster|set-config-epoch", 3, kReconfigures),
    refused("cluster|setslot", -4, kReconfigures),
    refused("cluster|shards", 2, kLoading | kStale),
    refused("cluster|slaves", 3, kAdmin | kStale),
    refused("cluster|slots", 2, kLoading | kStale),
};

constexpr Command kCommands[] = {
    {.name = "cluster", .arity = -2, .doc = kDoc, .subcommands = kSubcommands},
    refused("asking", 1, kFast | kAclConnection),
    {.name = "readonly",
     .run = read_from_replica<true>,
     .arity = 1,
     .flags = kOfConnection,
     .doc = {"", "After CLIENT CAPA REDIRECT, lets a replica serve this connection's reads."}},
    {.name = "readwrite",
     .run = read_from_replica<false>,
     .arity = 1,
     .flags = kOfConnection,
     .doc = {"", "Undoes READONLY."}},
};

}  // namespace

CommandFamily cluster_commands() { return {"cluster", kCommands}; }

}  // namespace sardine
