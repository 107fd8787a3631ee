#include <fmt/core.h>

#include "base/version.h"
#include "commands/families.h"
#include "engine/call.h"

namespace sardine {
namespace {

// Draws a tin of sardines.
void lolwut(Call& c) {
  if (c.args.take("version", 1)) c.args.next_integer();
  const auto next_size = [&](int64_t usual) {
    return static_cast<size_t>(c.args.empty() ? usual : std::clamp<int64_t>(c.args.next_integer(), 1, 100));
  };
  const size_t columns = next_size(6);
  const size_t rows = next_size(4);
  constexpr Bytes kFish[] = {"><(((o> ", "<o)))>< "};
  const std::string rim = '+' + std::string(columns * kFish[0].size() + 1, '-') + "+\n";
  std::string text = rim;
  for (size_t row = 0; row < rows; ++row) {
    text += "| ";
    for (size_t column = 0; column < columns; ++column) text += kFish[c.keyspace.random.below(2)];
    text += "|\n";
  }
  c.reply.verbatim(
      fmt::format("{}{}Sardine {}, speaking Redis ver. {}\n", text, rim, sardine_version(), kRedisVersion));
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "lolwut", .run = lolwut, .arity = -1, .flags = kReadOnly | kFast,
     .doc = {"[VERSION version] [columns [rows]]", "Draws a picture, and gives the version."}},
};
// clang-format on

}  // namespace

CommandFamily lolwut_commands() { return {"server", kCommands}; }

}  // namespace sardine
