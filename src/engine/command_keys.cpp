#include "engine/command_keys.h"

#include <algorithm>

#include "base/numbers.h"

namespace sardine {
namespace {

std::optional<KeyRange> locate(const KeySpec& spec, Words request) {
  if (spec.find != nullptr) return spec.find(request);
  if (spec.first == KeySpec::kSomewhere) return KeyRange{};
  if (!spec.counted) {
    const auto last = static_cast<size_t>(spec.last < 0 ? std::ssize(request) + spec.last : spec.last);
    return KeyRange{spec.first, std::min(last + 1, request.size())};
  }
  const int64_t count = parse_integer(request[spec.first]).value_or(-1);
  if (count < 0 || count >= std::ssize(request) - spec.first) return std::nullopt;
  return KeyRange{spec.first + 1U, spec.first + 1 + static_cast<size_t>(count)};
}

}  // namespace

bool for_each_key(const Command& command, Words request, FunctionRef<void(Bytes key, uint16_t flags)> visit) {
  return command.keys[0].flags == kNotKey || for_each_key_or_channel(command, request, visit);
}

bool for_each_key_or_channel(const Command& command, Words request,
                             FunctionRef<void(Bytes key, uint16_t flags)> visit) {
  for (const KeySpec& spec : command.keys) {
    if (spec.first == 0) break;
    const auto range = locate(spec, request);
    if (!range) return false;
    const uint16_t flags = spec.flags_in != nullptr ? spec.flags_in(request) : spec.flags;
    for (size_t at = range->first; at < range->end; at += spec.step) visit(request[at], flags);
  }
  return true;
}

bool may_block(const Command& command, Words request) {
  const auto asks_to = [](Bytes word) { return equals_ignoring_case(word, "block"); };
  return command.has(kBlocking) && (command.keys[0].keyword == nullptr || std::ranges::any_of(request, asks_to));
}

}  // namespace sardine
