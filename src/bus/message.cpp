// Numbers are big-endian, and texts are padded with zeros. Each field's size in bytes follows its name.
//
//   header     "RCmb" | size 4 | version 2 | port 2 | type 2 | gossip count 2 | current epoch 8 | claim's epoch 8 |
//              offset 8 | sender 40 | claim's slots 2048 | primary 40 | IP 46 | extension count 2 | unused 30 |
//              other port 2 | bus port 2 | flags 2 | is down 1 | message flags 1 | unused 2
//   heartbeat  header | gossip... | extension...
//   gossip     id 40 | ping sent 4 | pong received 4 | IP 46 | port 2 | bus port 2 | flags 2 | other port 2 | unused 2
//   extension  size 4, a multiple of 8 | type 2 | unused 2 | contents
//   FAIL       header | id 40
//   UPDATE     header | epoch 8 | id 40 | slots 2048
//   PUBLISH    header | channel's size 4 | payload's size 4 | channel | payload
#include "bus/message.h"

#include "config/node_names.h"

namespace sardine::bus {
namespace {

constexpr Bytes kSignature = "RCmb";
constexpr uint16_t kVersion = 1;
constexpr size_t kPrefixBytes = 16;
constexpr size_t kHeaderBytes = 2256;
constexpr size_t kUnusedHeaderBytes = 30;
constexpr size_t kExtensionHeaderBytes = 8;
// Gossip about every node of the largest possible Cluster takes less than a quarter of this.
constexpr size_t kMaxControlBytes = size_t{8} << 20;

enum MessageFlag : uint8_t { kPaused = 1, kForcesVote = 2, kTakesExtensions = 4 };
// Redis 8 and Valkey give the later numbers different meanings, so those are neither sent nor read.
enum class ExtensionType : uint16_t { kHostName, kNodeName, kBan, kShardId };

class FieldWriter {
 public:
  template <class T>
  void number(T value) {
    for (size_t left = sizeof value; left > 0; --left) {
      bytes.push_back(static_cast<char>(static_cast<uint64_t>(value) >> (8 * (left - 1))));
    }
  }
  void padded(Bytes text, size_t size) { bytes.append(text).append(size - text.size(), '\0'); }

  std::string bytes;
};

class FieldReader {
 public:
  explicit FieldReader(Bytes bytes) : rest_(bytes) {}

  bool done() const { return rest_.empty(); }
  Bytes take(size_t size) {
    if (size > rest_.size()) throw MalformedMessage("it is shorter than its contents");
    const Bytes taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }
  template <class T>
  T number() {
    uint64_t value = 0;
    for (const char byte : take(sizeof(T))) value = value << 8 | static_cast<uint8_t>(byte);
    return static_cast<T>(value);
  }
  // An epoch must have room to rise, and still fit nodes.conf.
  uint64_t epoch() {
    const auto value = number<uint64_t>();
    if (value > INT64_MAX / 2) throw MalformedMessage("an epoch is too large");
    return value;
  }
  Bytes text(size_t size) {
    const Bytes field = take(size);
    return field.substr(0, field.find('\0'));
  }
  NodeId id(bool may_be_empty = false) {
    const Bytes found = text(kIdBytes);
    if (!is_id(found) && !(may_be_empty && found.empty())) throw MalformedMessage("it has a bad node id");
    return NodeId(found);
  }
  std::string ip() {
    const Bytes found = text(kIpBytes);
    if (!config::is_announced_ip(found)) throw MalformedMessage("it has a bad address");
    return std::string(found);
  }

 private:
  Bytes rest_;
};

bool publishes(MessageType type) { return type == MessageType::kPublish || type == MessageType::kShardPublish; }

void write_gossip(FieldWriter& out, const Gossip& gossip, bool uses_tls) {
  out.padded(gossip.id, kIdBytes);
  out.number(gossip.ping_sent_s);
  out.number(gossip.pong_received_s);
  out.padded(gossip.address.ip, kIpBytes);
  out.number(gossip.address.client_port(uses_tls));
  out.number(gossip.address.bus_port);
  out.number(gossip.flags);
  out.number(gossip.address.client_port(!uses_tls));
  out.number(uint16_t{0});
}

Gossip read_gossip(FieldReader& in, bool uses_tls) {
  Gossip gossip;
  gossip.id = in.id();
  gossip.ping_sent_s = in.number<uint32_t>();
  gossip.pong_received_s = in.number<uint32_t>();
  gossip.address.ip = in.ip();
  const auto port = in.number<uint16_t>();
  gossip.address.bus_port = in.number<uint16_t>();
  gossip.flags = in.number<uint16_t>();
  gossip.address.set_ports(uses_tls, port, in.number<uint16_t>());
  in.number<uint16_t>();
  return gossip;
}

// Returns how many it wrote.
uint16_t write_extensions(FieldWriter& out, const Extensions& extensions) {
  uint16_t count = 0;
  const auto write = [&](ExtensionType type, Bytes contents) {
    const size_t size = (contents.size() + 7) / 8 * 8;
    out.number(static_cast<uint32_t>(kExtensionHeaderBytes + size));
    out.number(type);
    out.number(uint16_t{0});
    out.padded(contents, size);
    ++count;
  };
  if (!extensions.host_name.empty()) write(ExtensionType::kHostName, extensions.host_name + '\0');
  if (!extensions.node_name.empty()) write(ExtensionType::kNodeName, extensions.node_name + '\0');
  for (const Ban& ban : extensions.bans) {
    FieldWriter contents = {ban.id};
    contents.number(ban.seconds);
    write(ExtensionType::kBan, contents.bytes);
  }
  if (!extensions.shard_id.empty()) write(ExtensionType::kShardId, extensions.shard_id);
  return count;
}

// Peers allow names that Sardine could not write to nodes.conf. Such a node is still a member, without its name.
void read_extension(FieldReader& in, Extensions& extensions) {
  const auto whole_size = in.number<uint32_t>();
  if (whole_size < kExtensionHeaderBytes || whole_size % 8 != 0) throw MalformedMessage("an extension has a bad size");
  const auto type = in.number<ExtensionType>();
  in.number<uint16_t>();
  const size_t size = whole_size - kExtensionHeaderBytes;
  FieldReader contents(in.take(size));
  if (type == ExtensionType::kHostName) {
    if (const Bytes name = contents.text(size); config::is_host_name(name)) extensions.host_name = name;
  } else if (type == ExtensionType::kNodeName) {
    if (const Bytes name = contents.text(size); config::is_node_name(name)) extensions.node_name = name;
  } else if (type == ExtensionType::kBan) {
    extensions.bans.push_back({contents.id(), contents.number<uint64_t>()});
  } else if (type == ExtensionType::kShardId) {
    extensions.shard_id = contents.id();
  }
}

// Returns how many extensions it wrote.
uint16_t write_body(FieldWriter& out, const Message& message, bool uses_tls) {
  for (const Gossip& gossip : message.gossip) write_gossip(out, gossip, uses_tls);
  if (message.type == MessageType::kFail) {
    out.padded(message.subject, kIdBytes);
  } else if (message.type == MessageType::kUpdate) {
    out.number(message.subject_claim->epoch);
    out.padded(message.subject, kIdBytes);
    out.bytes += message.subject_claim->slots.bitmap();
  } else if (publishes(message.type)) {
    out.number(static_cast<uint32_t>(message.channel.size()));
    out.number(static_cast<uint32_t>(message.payload.size()));
    out.bytes.append(message.channel).append(message.payload);
  }
  return message.extensions ? write_extensions(out, *message.extensions) : 0;
}

void read_body(FieldReader& in, Message& message, size_t gossip_count, size_t extension_count, bool uses_tls) {
  if (message.is_heartbeat()) {
    for (size_t i = 0; i < gossip_count; ++i) message.gossip.push_back(read_gossip(in, uses_tls));
    if (message.takes_extensions && extension_count > 0) message.extensions.emplace();
    for (size_t i = 0; message.extensions && i < extension_count; ++i) read_extension(in, *message.extensions);
  } else if (message.type == MessageType::kFail) {
    message.subject = in.id();
  } else if (message.type == MessageType::kUpdate) {
    message.subject_claim.emplace().epoch = in.epoch();
    message.subject = in.id();
    message.subject_claim->slots = SlotSet(in.take(SlotSet::kBytes));
  } else if (publishes(message.type)) {
    const auto channel_bytes = in.number<uint32_t>();
    const auto payload_bytes = in.number<uint32_t>();
    message.channel = in.take(channel_bytes);
    message.payload = in.take(payload_bytes);
  }
}

}  // namespace

std::string encode(const Message& message, bool uses_tls) {
  FieldWriter whole;
  whole.padded({}, kHeaderBytes);
  const uint16_t extension_count = write_body(whole, message, uses_tls);

  FieldWriter out = {std::string(kSignature)};
  out.number(static_cast<uint32_t>(whole.bytes.size()));
  out.number(kVersion);
  out.number(message.address.client_port(uses_tls));
  out.number(message.type);
  out.number(static_cast<uint16_t>(message.gossip.size()));
  out.number(message.current_epoch);
  out.number(message.claim.epoch);
  out.number(message.offset);
  out.padded(message.sender, kIdBytes);
  out.bytes += message.claim.slots.bitmap();
  out.padded(message.primary, kIdBytes);
  out.padded(message.address.ip, kIpBytes);
  out.number(extension_count);
  out.padded({}, kUnusedHeaderBytes);
  out.number(message.address.client_port(!uses_tls));
  out.number(message.address.bus_port);
  out.number(message.flags);
  out.number(!message.is_cluster_up);
  out.number(static_cast<uint8_t>((message.is_paused ? kPaused : 0) | (message.forces_vote ? kForcesVote : 0) |
                                  (message.takes_extensions ? kTakesExtensions : 0)));
  copy_bytes(whole.bytes.data(), out.bytes);
  return std::move(whole.bytes);
}

std::optional<size_t> message_size(Bytes input, size_t max_word_bytes) {
  if (!kSignature.starts_with(input.substr(0, kSignature.size()))) {
    throw MalformedMessage("it does not start as a message of the Cluster bus does");
  }
  if (input.size() < kPrefixBytes) return std::nullopt;
  FieldReader in(input.substr(kSignature.size()));
  const auto size = in.number<uint32_t>();
  if (in.number<uint16_t>() != kVersion) throw MalformedMessage("it has an unknown version");
  in.number<uint16_t>();
  const size_t max_size = kMaxControlBytes + (publishes(in.number<MessageType>()) ? 2 * max_word_bytes : 0);
  if (size < kPrefixBytes || size > max_size) throw MalformedMessage("its size is impossible");
  return size;
}

std::optional<Message> decode(Bytes bytes, bool uses_tls) {
  FieldReader in(bytes);
  in.take(kSignature.size() + sizeof(uint32_t) + sizeof kVersion);
  Message message;
  const auto port = in.number<uint16_t>();
  message.type = in.number<MessageType>();
  if (message.type == MessageType::kModule || message.type > MessageType::kShardPublish) return std::nullopt;
  const auto gossip_count = in.number<uint16_t>();
  message.current_epoch = in.epoch();
  message.claim.epoch = in.epoch();
  message.offset = std::min<uint64_t>(in.number<uint64_t>(), INT64_MAX);
  message.sender = in.id();
  message.claim.slots = SlotSet(in.take(SlotSet::kBytes));
  message.primary = in.id(/*may_be_empty=*/true);
  if (message.primary == message.sender) throw MalformedMessage("its sender is its own replica");
  message.address.ip = in.ip();
  const auto extension_count = in.number<uint16_t>();
  in.take(kUnusedHeaderBytes);
  message.address.set_ports(uses_tls, port, in.number<uint16_t>());
  message.address.bus_port = in.number<uint16_t>();
  message.flags = in.number<uint16_t>();
  message.is_cluster_up = in.number<uint8_t>() == 0;
  const auto message_flags = in.number<uint8_t>();
  message.is_paused = (message_flags & kPaused) != 0;
  message.forces_vote = (message_flags & kForcesVote) != 0;
  message.takes_extensions = (message_flags & kTakesExtensions) != 0;
  in.number<uint16_t>();
  read_body(in, message, gossip_count, extension_count, uses_tls);
  if (!in.done()) throw MalformedMessage("it is longer than its contents");
  return message;
}

}  // namespace sardine::bus
