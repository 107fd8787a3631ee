#include "commands/families.h"

namespace sardine {

std::vector<CommandFamily> all_command_families() {
  return {
      string_commands(),
      keyspace_commands(),
      expiry_commands(),
      transaction_commands(),
      connection_commands(),
  };
}

}  // namespace sardine
