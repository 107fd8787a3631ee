#include "engine/core.h"

#include <fmt/core.h>

namespace sardine {
namespace {

CommandTable renamed(CommandTable commands, const std::vector<ConfigLine>& renames) {
  for (const ConfigLine& line : renames) {
    try {
      commands.rename(line.values[0], line.values[1]);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}: 'rename-command': {}", line.place(), error.what()));
    }
  }
  return commands;
}

}  // namespace

Core::Core(Settings initial_settings, const std::vector<CommandFamily>& families, Host& host, Clock& clock,
           const Seeds& seeds)
    : settings(std::move(initial_settings)),
      commands(renamed(CommandTable(families), settings.renamed_commands)),
      keyspace(settings, clock, seeds, [&host] { return host.resident_bytes(); }),
      clients(keyspace, commands),
      profiler(settings, clock, commands.all().size()),
      engine(commands, keyspace, clients, profiler, host) {
  check_load_skip(settings, commands);
}

void check_load_skip(const Settings& settings, const CommandTable& commands) {
  for (const std::string& name : settings.load_skip) {
    if (commands.find_original(name) == nullptr) continue;
    throw std::runtime_error(fmt::format("load-skip is for what Sardine lacks, and cannot name {}", uppercase(name)));
  }
}

}  // namespace sardine
