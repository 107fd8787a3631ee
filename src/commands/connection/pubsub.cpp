#include "cluster/member.h"
#include "commands/common/help.h"
#include "commands/families.h"
#include "commands/services.h"
#include "engine/call.h"
#include "engine/clients.h"

namespace sardine {
namespace {

PubSub& pubsub_of(Call& c) { return c.clients.notifier.pubsub(); }

// Confirms a change of subscription. The confirmation takes the place of the reply, but it is a push, so CLIENT REPLY
// does not silence it.
void confirm(Call& c, Topic topic, std::optional<Bytes> name) {
  const auto count = [&](Topic each) { return pubsub_of(c).names(c.session, each).size(); };
  resp::Writer& out = c.session.replies == Replies::kOn ? c.reply : c.session.begin_push();
  out.set_capped(false);
  out.push(3);
  out.bulk(c.command.name);
  if (name) {
    out.bulk(*name);
  } else {
    out.null();
  }
  out.count(topic == Topic::kShard ? count(Topic::kShard) : count(Topic::kChannel) + count(Topic::kPattern));
}

template <Topic topic>
void subscribe(Call& c) {
  if (topic == Topic::kShard && !c.may_block) {
    return c.fail("ERR SSUBSCRIBE isn't allowed for a DENY BLOCKING client");
  }
  const Words names = c.args.rest();
  if (topic == Topic::kPattern) {
    for (const Bytes pattern : names) const Glob refuses_if_too_complex(pattern);
  }
  for (const Bytes name : names) {
    pubsub_of(c).subscribe(c.session, topic, name);
    confirm(c, topic, name);
  }
  c.clients.notifier.refresh();
}

template <Topic topic>
void unsubscribe(Call& c) {
  const auto leave = [&](Bytes name) {
    pubsub_of(c).unsubscribe(c.session, topic, name);
    confirm(c, topic, name);
  };
  if (c.args.empty()) {
    const PubSub::Names all = pubsub_of(c).names(c.session, topic);
    for (const Bytes name : all) leave(name);
    if (all.empty()) confirm(c, topic, std::nullopt);
  }
  for (const Bytes name : c.args.rest()) leave(name);
  c.clients.notifier.refresh();
}

// A message is passed on to replicas, which have subscribers of their own, but is not written to the log. In a Cluster,
// the bus carries it instead.
template <Topic topic>
void publish(Call& c) {
  const Words words = c.args.rest();
  PubSub& pubsub = pubsub_of(c);
  c.reply.count(topic == Topic::kShard ? pubsub.publish_to_shard(words[0], words[1])
                                       : pubsub.publish(words[0], words[1]));
  if (!c.settings().cluster_enabled) {
    c.keyspace.effects.record(c.db.index(), {c.command.name}, words, Audience(c.session.audience & kToReplicas));
  } else if (!c.session.replays) {
    c.services->member->bus().messenger().publish(words[0], words[1], topic == Topic::kShard);
  }
}

template <Topic topic>
void channels(Call& c) {
  expect_at_most(c, 1);
  const std::optional pattern = c.args.empty() ? std::nullopt : std::optional(Glob(c.args.peek()));
  const size_t mark = c.reply.mark();
  size_t written = 0;
  for (const auto& [name, subscribers] : pubsub_of(c).all(topic)) {
    if (pattern && !(name.empty() ? c.args.peek().empty() : pattern->matches(name))) continue;
    c.reply.bulk(name);
    ++written;
  }
  c.reply.array_at(mark, written);
}

template <Topic topic>
void numsub(Call& c) {
  const PubSub::ByName& all = pubsub_of(c).all(topic);
  c.reply.array(2 * c.args.size());
  for (const Bytes name : c.args.rest()) {
    const auto found = all.find(name);
    c.reply.bulk(name);
    c.reply.count(found == all.end() ? 0 : found->second.by_id.size());
  }
}

void numpat(Call& c) { c.reply.count(pubsub_of(c).all(Topic::kPattern).size()); }

using enum Topic;

constexpr CommandFlags kInquires = kPubSub | kLoading | kStale;
constexpr CommandFlags kListens = kInquires | kNoScript;
constexpr CommandFlags kSends = kInquires | kFast | kMayWrite;

// clang-format off
constexpr Command kSubcommands[] = {
    {.name = "pubsub|channels", .run = channels<kChannel>, .arity = -2, .flags = kInquires,
     .doc = {"[pattern]", "Lists the channels that have subscribers."}},
    {.name = "pubsub|numsub", .run = numsub<kChannel>, .arity = -2, .flags = kInquires,
     .doc = {"[channel...]", "Counts each channel's subscribers, leaving out those to patterns."}},
    {.name = "pubsub|numpat", .run = numpat, .arity = 2, .flags = kInquires,
     .doc = {"", "Counts the different patterns that are subscribed to."}},
    {.name = "pubsub|shardchannels", .run = channels<kShard>, .arity = -2, .flags = kInquires,
     .doc = {"[pattern]", "Lists the shard channels that have subscribers."}},
    {.name = "pubsub|shardnumsub", .run = numsub<kShard>, .arity = -2, .flags = kInquires,
     .doc = {"[shardchannel...]", "Counts each shard channel's subscribers."}},
    {.name = "pubsub|help", .run = help, .arity = 2, .flags = kLoading | kStale,
     .doc = {"", "Lists these subcommands."}},
};

constexpr Command kCommands[] = {
    {.name = "subscribe", .run = subscribe<kChannel>, .arity = -2,
     .flags = kListens | kAllowSubscribed | kNamesChannels,
     .doc = {"channel...", "Starts receiving the messages of channels."}},
    {.name = "psubscribe", .run = subscribe<kPattern>, .arity = -2,
     .flags = kListens | kAllowSubscribed | kNamesChannels | kNamesPatterns,
     .doc = {"pattern...", "Starts receiving the messages of all channels that match."}},
    {.name = "ssubscribe", .run = subscribe<kShard>, .arity = -2, .flags = kListens | kAllowSubscribed | kNamesChannels,
     .keys = {keys_from(1, kNotKey)}, .doc = {"shardchannel...", "Starts receiving the messages of shard channels."}},
    {.name = "unsubscribe", .run = unsubscribe<kChannel>, .arity = -1, .flags = kListens | kAllowSubscribed,
     .doc = {"[channel...]", "Leaves some channels, or all."}},
    {.name = "punsubscribe", .run = unsubscribe<kPattern>, .arity = -1, .flags = kListens | kAllowSubscribed,
     .doc = {"[pattern...]", "Leaves some patterns, or all."}},
    {.name = "sunsubscribe", .run = unsubscribe<kShard>, .arity = -1, .flags = kListens | kAllowSubscribed,
     .keys = {keys_from(1, kNotKey)}, .doc = {"[shardchannel...]", "Leaves some shard channels, or all."}},
    {.name = "publish", .run = publish<kChannel>, .arity = 3, .flags = kSends | kPublishes,
     .doc = {"channel message", "Sends a message to a channel's subscribers, and counts them."}},
    {.name = "spublish", .run = publish<kShard>, .arity = 3, .flags = kSends | kPublishes,
     .keys = {key_at(1, kNotKey)}, .doc = {"shardchannel message", "As PUBLISH, for a shard channel."}},
    {.name = "pubsub", .arity = -2, .doc = {"", "Reports on subscriptions."}, .subcommands = kSubcommands},
};
// clang-format on

}  // namespace

CommandFamily pubsub_commands() { return {"pubsub", kCommands}; }

}  // namespace sardine
