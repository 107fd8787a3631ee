#include "gateway/task.h"

#include <fmt/core.h>

#include "engine/command_keys.h"

namespace sardine::gateway {

Step Step::of(const CommandPlan& plan, Words words) {
  const Command& command = *plan.command;
  Step step = {.plan = &plan,
               .words = words,
               .may_write = command.has(kWrite | kMayWrite),
               .may_block = sardine::may_block(command, words)};
  for_each_key_or_channel(command, words, [&](Bytes key, uint16_t flags) {
    if ((flags & kNotKey) == 0) step.keys.push_back(key);
  });
  return step;
}

void Task::add_copy(Step step) {
  Copy& copy = copies_.emplace_back();
  copy.texts.assign(step.words.begin(), step.words.end());
  copy.texts.insert(copy.texts.end(), step.keys.begin(), step.keys.end());
  copy.words.assign(copy.texts.begin(), copy.texts.end());
  step.keys.assign(copy.words.begin() + std::ssize(step.words), copy.words.end());
  step.words = Words(copy.words).first(step.words.size());
  steps.push_back(std::move(step));
}

std::vector<Bytes> Task::keys() const {
  std::vector<Bytes> keys(undeclared_.begin(), undeclared_.end());
  for (const Step& step : steps) keys.insert(keys.end(), step.keys.begin(), step.keys.end());
  make_distinct(keys);
  return keys;
}

void make_distinct(std::vector<Bytes>& keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
}

std::string unsupported_error(Bytes name, bool passes_through) {
  return fmt::format("ERR unknown command '{}': it is not supported by the gateway{}", name.substr(0, 64),
                     passes_through ? ""
                                    : ", which without --pack has the string, hash, key and expiry commands, SCAN, "
                                      "transactions and scripts");
}

}  // namespace sardine::gateway
