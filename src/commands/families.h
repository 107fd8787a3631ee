#pragma once

#include <vector>

#include "engine/command.h"

namespace sardine {

// A family is a table of related commands. Each of these functions is defined with its handlers, usually in the file of
// the same name.
CommandFamily string_commands();
CommandFamily bitmap_commands();
CommandFamily hash_commands();
CommandFamily hash_expiry_commands();
CommandFamily list_commands();
CommandFamily set_commands();
CommandFamily sorted_set_commands();
CommandFamily stream_commands();
CommandFamily stream_read_commands();
CommandFamily stream_group_commands();
CommandFamily stream_pending_commands();
CommandFamily stream_info_commands();
CommandFamily hyperloglog_commands();
CommandFamily geo_commands();
CommandFamily geo_search_commands();
CommandFamily keyspace_commands();
CommandFamily sort_commands();
CommandFamily expiry_commands();
CommandFamily transaction_commands();
CommandFamily scripting_commands();
CommandFamily function_commands();
CommandFamily connection_commands();
CommandFamily client_commands();
CommandFamily pubsub_commands();
CommandFamily acl_commands();
CommandFamily monitoring_commands();
CommandFamily cluster_commands();
CommandFamily module_commands();
CommandFamily lolwut_commands();
CommandFamily server_commands();
CommandFamily persistence_commands();
CommandFamily replication_commands();
CommandFamily wait_commands();
CommandFamily dump_commands();
CommandFamily cluster_dump_commands();
CommandFamily migrate_commands();
CommandFamily debug_commands();
CommandFamily trim_commands();
CommandFamily config_commands();
CommandFamily info_commands();
CommandFamily command_commands();
CommandFamily object_commands();
CommandFamily memory_commands();

// Returns all the families that are declared above.
std::vector<CommandFamily> all_command_families();

}  // namespace sardine
