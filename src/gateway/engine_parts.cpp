#include "gateway/engine_parts.h"

#include <random>

#include "commands/families.h"

namespace sardine::gateway {
namespace {

Seeds random_seeds() {
  std::random_device device;
  Seeds seeds = {.random = device()};
  for (uint8_t& byte : seeds.hash_secret) byte = static_cast<uint8_t>(device());
  return seeds;
}

}  // namespace

EngineParts::EngineParts(Settings settings, Clock& clock)
    : core(std::move(settings), all_command_families(), *this, clock, random_seeds()), services(core, *this) {}

}  // namespace sardine::gateway
