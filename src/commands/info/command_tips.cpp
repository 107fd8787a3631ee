#include "commands/info/command_tips.h"

#include <algorithm>

#include "config/syntax.h"

namespace sardine {
namespace {

struct Tip {
  Bytes text;
  Bytes commands;
};

constexpr Tip kTips[] = {
    {"request_policy:all_nodes",
     "acl|deluser acl|save acl|setuser client|setinfo client|setname config|resetstat config|rewrite config|set "
     "latency|doctor latency|graph latency|histogram latency|history latency|latest latency|reset script|flush "
     "script|load "
     "slowlog|get slowlog|len slowlog|reset"},
    {"request_policy:all_shards",
     "dbsize flushall flushdb function|delete function|flush function|kill function|load function|restore "
     "function|stats "
     "info keys memory|doctor memory|malloc-stats memory|patterns memory|purge memory|stats ping randomkey "
     "script|exists "
     "script|kill wait waitaof"},
    {"request_policy:multi_shard", "del exists mget mset msetex touch unlink"},
    {"request_policy:special", "scan"},
    {"response_policy:all_succeeded",
     "acl|deluser acl|save acl|setuser client|setinfo client|setname config|resetstat config|rewrite config|set "
     "flushall "
     "flushdb function|delete function|flush function|load function|restore memory|purge mset msetex ping script|flush "
     "script|load slowlog|reset"},
    {"response_policy:one_succeeded", "function|kill script|kill"},
    {"response_policy:agg_sum", "dbsize del exists latency|reset slowlog|len touch unlink"},
    {"response_policy:agg_min", "wait waitaof"},
    {"response_policy:agg_logical_and", "script|exists"},
    {"response_policy:special",
     "function|stats info latency|doctor latency|graph latency|histogram latency|history latency|latest memory|doctor "
     "memory|malloc-stats memory|patterns memory|stats randomkey scan"},
    {"nondeterministic_output",
     "client|info client|list cluster|bumpepoch cluster|count-failure-reports cluster|getkeysinslot cluster|info "
     "cluster|links cluster|myshardid cluster|nodes cluster|replicas cluster|shards cluster|slaves cluster|slots "
     "cluster|syncslots dump function|stats hpttl hrandfield hscan httl info lastsave latency|doctor latency|graph "
     "latency|histogram latency|history latency|latest memory|doctor memory|malloc-stats memory|patterns memory|stats "
     "migrate object|encoding object|freq object|idletime object|refcount pttl randomkey scan slowlog|get slowlog|len "
     "spop "
     "srandmember sscan time ttl xadd xautoclaim xclaim xinfo|consumers xpending xtrim zrandmember zscan"},
    {"nondeterministic_output_order",
     "command command|docs command|info command|list function|list hgetall hkeys hvals keys module|list sdiff sinter "
     "smembers sunion"},
};

}  // namespace

std::vector<Bytes> tips_of(const Command& command) {
  std::vector<Bytes> tips;
  for (const Tip& tip : kTips) {
    if (std::ranges::count(config::split_at_spaces(tip.commands), command.name) > 0) tips.push_back(tip.text);
  }
  return tips;
}

}  // namespace sardine
