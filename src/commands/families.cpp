#include "commands/families.h"

namespace sardine {

std::vector<CommandFamily> all_command_families() {
  // clang-format off
  return {
      string_commands(),
      bitmap_commands(),
      hash_commands(),
      hash_expiry_commands(),
      list_commands(),
      set_commands(),
      sorted_set_commands(),
      stream_commands(),
      stream_read_commands(),
      stream_group_commands(),
      stream_pending_commands(),
      stream_info_commands(),
      hyperloglog_commands(),
      geo_commands(),
      geo_search_commands(),
      keyspace_commands(),
      sort_commands(),
      expiry_commands(),
      transaction_commands(),
      scripting_commands(),
      function_commands(),
      connection_commands(),
      client_commands(),
      pubsub_commands(),
      acl_commands(),
      monitoring_commands(),
      cluster_commands(),
      module_commands(),
      lolwut_commands(),
      server_commands(),
      persistence_commands(),
      replication_commands(),
      wait_commands(),
      dump_commands(),
      cluster_dump_commands(),
      migrate_commands(),
      debug_commands(),
      trim_commands(),
      config_commands(),
      info_commands(),
      command_commands(),
      object_commands(),
      memory_commands(),
  };
  // clang-format on
}

}  // namespace sardine
