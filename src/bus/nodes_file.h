// Reads and writes nodes.conf, whose lines are also the reply to CLUSTER NODES.
#pragma once

#include <stdexcept>

#include "bus/topology.h"

namespace sardine::bus {

// Is thrown for a damaged file.
struct BadNodesFile : std::runtime_error {
  BadNodesFile(size_t line_number, const std::string& reason) : std::runtime_error(reason), line(line_number) {}

  size_t line;
};

// Returns the file's topology, or nothing if it is blank. It skips the fields that Valkey adds. `uses_tls` is
// tls-cluster. Throws BadNodesFile.
std::optional<Topology> parse_nodes_file(Bytes text, bool uses_tls);
// Returns a file that Redis 7.2, Redis 8 and Valkey can start from too.
std::string print_nodes_file(const Topology& topology, bool uses_tls);

// Returns the node's line of CLUSTER NODES, without its ending.
std::string describe_node(const Topology& topology, const Node& node, bool shows_tls_port);

}  // namespace sardine::bus
