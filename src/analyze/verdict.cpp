#include "analyze/verdict.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/ascii.h"
#include "base/function_ref.h"
#include "commands/families.h"
#include "gateway/command_plan.h"

namespace sardine::analyze {
namespace {

// The prediction may be a tenth low, and the data should have room to grow by a quarter.
constexpr double kHeadroom = 1.1 * 1.25;
// This is for the program, training and the clients' buffers.
constexpr double kWorkingBytes = 64e6;
constexpr double kDefaultShareOfMachine = 0.75;
constexpr double kSmallestMachineBytes = 256 << 20;
// A log grows to twice the data before it is rewritten beside itself, and then there is the dump.
constexpr double kCopiesOnDisk = 4;
constexpr double kSmallestDiskBytes = 1e9;
// A command thread should be busy for no more than this share of the time on average.
constexpr double kBusyShare = 0.5;
constexpr size_t kMostCommandsNamed = 12;

// An operator or a monitor runs these, and would go on running them on the gateway's backend.
bool is_administrative(const ListedCommand& listed) {
  const Bytes name = listed.command->name;
  return listed.group == "server" || listed.group == "cluster" || name.starts_with("object|") ||
         (name.starts_with("client|") && name != "client|tracking") || name == "dump";
}

void note_lacking_commands(Verdict::Way& way) {
  std::vector<std::pair<std::string, uint64_t>> commands(way.lacking_commands.begin(), way.lacking_commands.end());
  if (commands.empty()) return;
  std::ranges::stable_sort(commands, std::greater(), [](const auto& command) { return command.second; });
  std::vector<std::string> names;
  for (const auto& [name, calls] : std::span(commands).first(std::min(commands.size(), kMostCommandsNamed))) {
    std::string shown = uppercase(name);
    std::ranges::replace(shown, '|', ' ');
    names.push_back(fmt::format("{} ({})", shown, count_text(calls)));
  }
  if (commands.size() > names.size()) names.push_back(fmt::format("and {} more", commands.size() - names.size()));
  way.obstacles.push_back(fmt::format("It lacks commands that the source has run: {}.", fmt::join(names, ", ")));
}

void check_commands(const Usage& usage, FunctionRef<bool(Bytes)> is_skipped, Verdict& verdict) {
  const CommandTable server(all_command_families());
  const gateway::CommandPlans plans(server);
  for (const auto& [name, calls] : usage.calls) {
    if (is_skipped(name)) continue;
    const ListedCommand* in_server = server.find_original(name);
    if (in_server == nullptr) verdict.server.lacking_commands[key_text(name)] = calls;
    if (in_server != nullptr && is_administrative(*in_server)) continue;
    // The gateway passes a command that it does not know to its backend.
    const auto is_served = [&](bool passes_through) {
      return in_server == nullptr ? passes_through : plans.of(*in_server->command).is_served(passes_through);
    };
    if (!is_served(/*passes_through=*/true)) {
      verdict.gateway.lacking_commands[key_text(name)] = calls;
    } else if (!is_served(/*passes_through=*/false)) {
      verdict.gateway_needs_pack = true;
    }
  }
  note_lacking_commands(verdict.server);
  note_lacking_commands(verdict.gateway);
}

void check_gateway(const Usage& usage, const DataSize& size, Verdict& verdict) {
  verdict.gateway_needs_pack = size.collections > 0 || usage.has_field_deadlines || usage.has_other_databases ||
                               usage.has_functions || !usage.foreign_keys.empty();
  if (!usage.evicts_any_key) return;
  verdict.gateway.obstacles.emplace_back("Its backend must not have an allkeys policy, as the source does.");
}

}  // namespace

Verdict judge(const Usage& usage, const DataSize& size, std::span<const std::string> skipped) {
  const auto is_skipped = [&](Bytes name) {
    return std::ranges::any_of(skipped, [&](Bytes each) { return equals_ignoring_case(each, name); });
  };
  Verdict verdict = {.knows_commands = !usage.calls.empty()};
  for (const auto& [type, count] : usage.foreign_keys) {
    verdict.foreign_keys[key_text(type)] = count;
    if (is_skipped(type)) continue;
    const std::string obstacle = fmt::format("It lacks the type {}, and the source has {} such {}.", key_text(type),
                                             count_text(count), count == 1 ? "key" : "keys");
    verdict.server.obstacles.push_back(obstacle);
  }
  check_gateway(usage, size, verdict);
  check_commands(usage, is_skipped, verdict);

  const double needed_bytes = (kHeadroom * size.sardine_bytes + kWorkingBytes) / kDefaultShareOfMachine;
  verdict.memory_bytes = std::exp2(std::ceil(std::log2(std::max(needed_bytes, kSmallestMachineBytes))));
  verdict.disk_bytes = std::max(kCopiesOnDisk * size.plain_bytes, kSmallestDiskBytes);
  verdict.primaries = std::max(1, static_cast<int>(std::ceil(usage.busy_cores / kBusyShare)));
  // One more core trains models and writes files.
  verdict.cores = verdict.primaries + 1;
  return verdict;
}

}  // namespace sardine::analyze
