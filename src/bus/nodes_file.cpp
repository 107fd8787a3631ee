// The file has a line for each node, and then one for the epochs:
//
//   id ip:port@bus-port,host-name[,name=value]... flag[,flag]... primary|- ping pong epoch link-state [slots]...
//   vars currentEpoch N lastVoteEpoch N
//
// Slots are "5", "5-9", "[5->-id]" while migrating, and "[5-<-id]" while importing.
#include "bus/nodes_file.h"

#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include "base/numbers.h"
#include "bus/links.h"
#include "config/node_names.h"
#include "config/text_file.h"

namespace sardine::bus {
namespace {

enum Column : uint8_t { kId, kAddress, kFlags, kPrimary, kPing, kPong, kEpoch, kLinkState, kFirstSlots };

constexpr Bytes kMigratingArrow = "->-";
constexpr Bytes kImportingArrow = "-<-";

std::vector<std::string> split_at_commas(Bytes text) { return absl::StrSplit(std::string(text), ','); }

// Holds the words of one line, and throws BadNodesFile for what is wrong with them.
class FileLine {
 public:
  FileLine(size_t number, Bytes text) : words(config::split_at_spaces(text)), number_(number) {}

  void require(bool holds, const char* reason) const {
    if (!holds) throw BadNodesFile(number_, reason);
  }
  uint64_t count(Bytes text) const {
    const int64_t number = parse_integer(text).value_or(-1);
    require(number >= 0, "an epoch or a time is not a number");
    return static_cast<uint64_t>(number);
  }
  uint16_t port(Bytes text) const {
    const int64_t number = parse_integer(text).value_or(-1);
    require(number >= 0 && number <= UINT16_MAX, "a port is not a number from 0 to 65535");
    return static_cast<uint16_t>(number);
  }
  Node& other_node(Topology& topology, Bytes id) const {
    Node* node = topology.find(id);
    require(node != nullptr && id != words[kId], "it names a node that no other line describes");
    return *node;
  }
  bool is_own() const { return std::ranges::count(split_at_commas(words[kFlags]), "myself") > 0; }

  std::vector<Bytes> words;

 private:
  size_t number_;
};

void read_address(const FileLine& line, Node& node, bool uses_tls) {
  const std::vector<std::string> parts = split_at_commas(line.words[kAddress]);
  const Bytes place = parts[0];
  const size_t colon = place.rfind(':');
  line.require(colon != Bytes::npos && config::is_announced_ip(place.substr(0, colon)), "the address is not ip:port");
  node.address.ip = place.substr(0, colon);
  const Bytes ports = place.substr(colon + 1);
  const size_t at = ports.find('@');
  const uint16_t main_port = line.port(ports.substr(0, at));
  node.address.bus_port =
      line.port(at == Bytes::npos ? std::to_string(main_port + kBusPortOffset) : ports.substr(at + 1));
  if (parts.size() > 1 && config::is_host_name(parts[1])) node.host_name = parts[1];
  node.address.set_ports(uses_tls, main_port, 0);
  for (size_t i = 2; i < parts.size(); ++i) {
    const size_t equals = parts[i].find('=');
    line.require(equals != Bytes::npos, "a field after the host name is not name=value");
    const Bytes name = Bytes(parts[i]).substr(0, equals);
    const Bytes value = Bytes(parts[i]).substr(equals + 1);
    // A field names the port that the address does not give, whatever tls-cluster is now.
    if (name == "tls-port" || name == "tcp-port")
      node.address.set_ports(name == "tcp-port", main_port, line.port(value));
    if (name == "nodename" && config::is_node_name(value)) node.name = value;
    if (name == "shard-id") {
      line.require(is_id(value), "the shard's id is not 40 letters and digits");
      node.shard_id = value;
    }
  }
}

// A suspicion is not kept, since the node will be pinged afresh.
void read_flags(const FileLine& line, Topology& topology, Node& node) {
  for (const std::string& flag : split_at_commas(line.words[kFlags])) {
    if (flag == "master") {
      topology.make_primary(node);
    } else if (flag == "slave") {
      topology.make_replica(node, nullptr);
    } else if (flag == "fail") {
      node.health = Health::kFailed;
    } else if (flag == "noaddr") {
      node.has_no_address = true;
    } else if (flag == "nofailover") {
      node.never_fails_over = true;
    } else {
      line.require(flag == "myself" || flag == "fail?" || flag == "handshake" || flag == "noflags",
                   "a flag is unknown");
    }
  }
}

void read_open_slot(const FileLine& line, Topology& topology, Bytes word) {
  const size_t arrow_at = word.find('-');
  line.require(word.ends_with(']') && arrow_at != Bytes::npos && word.size() > arrow_at + kMigratingArrow.size(),
               "a slot that is being moved is cut short");
  const Bytes arrow = word.substr(arrow_at, kMigratingArrow.size());
  const std::optional<Slot> slot = parse_slot(word.substr(1, arrow_at - 1));
  line.require(slot && (arrow == kMigratingArrow || arrow == kImportingArrow),
               "a slot that is being moved is misspelt");
  const size_t id_at = arrow_at + arrow.size();
  Topology::OpenSlots& open = arrow == kMigratingArrow ? topology.migrating : topology.importing;
  open[*slot] = &line.other_node(topology, word.substr(id_at, word.size() - 1 - id_at));
}

// This needs every node to exist already.
void read_relations(const FileLine& line, Topology& topology) {
  Node& node = *topology.find(line.words[kId]);
  if (line.words[kPrimary] != "-") topology.make_replica(node, &line.other_node(topology, line.words[kPrimary]));
  line.require(!line.is_own() || !node.is_replica() || node.primary != nullptr, "this node is a replica of nobody");
  for (const Bytes word : std::span(line.words).subspan(kFirstSlots)) {
    if (word.starts_with('[')) {
      read_open_slot(line, topology, word);
      continue;
    }
    const std::optional<SlotRange> range = parse_slot_range(word);
    line.require(range.has_value(), "a slot is not a number from 0 to 16383");
    line.require(!node.is_replica(), "a replica has slots");
    for (Slot slot = range->first; slot <= range->last; ++slot) {
      line.require(topology.owner(slot) == nullptr, "a slot has two owners");
      topology.assign(slot, &node);
    }
  }
}

void read_epochs(const FileLine& line, Topology& topology) {
  const auto value_of = [&](Bytes name) {
    const auto found = std::ranges::find(line.words, name);
    line.require(line.words.end() - found >= 2, "the vars line lacks currentEpoch or lastVoteEpoch");
    return line.count(found[1]);
  };
  topology.current_epoch = std::max(topology.current_epoch, value_of("currentEpoch"));
  topology.last_vote_epoch = value_of("lastVoteEpoch");
}

std::string flags_text(const Topology& topology, const Node& node) {
  std::vector<std::string> flags;
  if (topology.is_myself(node)) flags.emplace_back("myself");
  if (node.is_primary()) flags.emplace_back("master");
  if (node.is_replica()) flags.emplace_back("slave");
  if (node.health == Health::kSuspected) flags.emplace_back("fail?");
  if (node.health == Health::kFailed) flags.emplace_back("fail");
  if (node.is_in_handshake) flags.emplace_back("handshake");
  if (node.has_no_address) flags.emplace_back("noaddr");
  if (node.never_fails_over) flags.emplace_back("nofailover");
  return flags.empty() ? "noflags" : config::join(flags, ",");
}

// `names` follows the address.
std::string node_line(const Topology& topology, const Node& node, bool shows_tls_port, Bytes names) {
  const bool is_myself = topology.is_myself(node);
  const bool is_connected = is_myself || (node.outbound != nullptr && node.outbound->heard_ms != 0);
  std::string line =
      fmt::format("{} {}:{}@{}{} {} {} {} {} {} {}", node.id, node.address.ip, node.address.client_port(shows_tls_port),
                  node.address.bus_port, names, flags_text(topology, node),
                  node.primary != nullptr ? node.primary->id : "-", node.ping_sent_ms, node.pong_received_ms,
                  node.shard_primary().config_epoch, is_connected ? "connected" : "disconnected");
  for (const SlotRange& range : node.slots.ranges()) line.append(" ").append(range.text());
  if (!is_myself || !node.is_primary()) return line;
  for (const auto& [slot, target] : topology.migrating)
    line += fmt::format(" [{}{}{}]", slot, kMigratingArrow, target->id);
  for (const auto& [slot, source] : topology.importing)
    line += fmt::format(" [{}{}{}]", slot, kImportingArrow, source->id);
  return line;
}

}  // namespace

std::optional<Topology> parse_nodes_file(Bytes text, bool uses_tls) {
  std::vector<FileLine> node_lines;
  std::optional<FileLine> epochs_line;
  size_t number = 0;
  for (const Bytes line_text : config::split_lines(text)) {
    ++number;
    if (config::is_blank_or_comment(line_text)) continue;
    const FileLine line(number, line_text);
    if (line.words[kId] == "vars") {
      epochs_line = line;
      continue;
    }
    line.require(is_id(line.words[kId]), "it does not start with a node's id");
    line.require(line.words.size() >= kFirstSlots, "it has too few fields");
    node_lines.push_back(line);
  }
  if (node_lines.empty() && !epochs_line) return std::nullopt;
  if (!epochs_line) throw BadNodesFile(number, "the file ends without its vars line, so it has been cut short");
  const auto own_line = std::ranges::find_if(node_lines, &FileLine::is_own);
  if (own_line == node_lines.end()) throw BadNodesFile(number, "no line up to here has the flag myself");

  const NodeId own_id(own_line->words[kId]);
  Topology topology(own_id, own_id);
  for (const FileLine& line : node_lines) {
    const bool is_own = &line == &*own_line;
    line.require(is_own || !line.is_own(), "a second line has the flag myself");
    line.require(is_own || topology.find(line.words[kId]) == nullptr, "another line has the same id");
    Node& node = is_own ? topology.myself() : topology.add(NodeId(line.words[kId]));
    read_address(line, node, uses_tls);
    read_flags(line, topology, node);
    node.config_epoch = line.count(line.words[kEpoch]);
    topology.current_epoch = std::max(topology.current_epoch, node.config_epoch);
  }
  for (const FileLine& line : node_lines) read_relations(line, topology);
  read_epochs(*epochs_line, topology);
  return topology;
}

std::string print_nodes_file(const Topology& topology, bool uses_tls) {
  std::string text;
  for (const Node* node : topology.nodes()) {
    if (node->is_in_handshake) continue;
    const std::string names = fmt::format(",{}{}{},{}-port={},shard-id={}", node->host_name,
                                          node->name.empty() ? "" : ",nodename=", node->name, uses_tls ? "tcp" : "tls",
                                          node->address.client_port(!uses_tls), node->shard_id);
    text.append(node_line(topology, *node, uses_tls, names)).append("\n");
  }
  return text +
         fmt::format("vars currentEpoch {} lastVoteEpoch {}\n", topology.current_epoch, topology.last_vote_epoch);
}

std::string describe_node(const Topology& topology, const Node& node, bool shows_tls_port) {
  return node_line(topology, node, shows_tls_port, node.host_name.empty() ? "" : "," + node.host_name);
}

}  // namespace sardine::bus
