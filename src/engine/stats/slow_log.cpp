#include "engine/stats/slow_log.h"

#include <fmt/core.h>

#include "engine/redaction.h"

namespace sardine {
namespace {

constexpr size_t kMaxWords = 32;
constexpr size_t kMaxWordBytes = 128;

std::string shortened(Bytes word) {
  if (word.size() <= kMaxWordBytes) return std::string(word);
  return fmt::format("{}... ({} more bytes)", word.substr(0, kMaxWordBytes), word.size() - kMaxWordBytes);
}

}  // namespace

void SlowLog::add(const Session& client, const Command& command, Words request, int64_t unix_seconds,
                  int64_t duration_us) {
  std::vector<std::string> words;
  for (const Bytes word : without_secrets(command, request.first(std::min(request.size(), kMaxWords)))) {
    words.push_back(shortened(word));
  }
  if (request.size() > kMaxWords) words.back() = fmt::format("... ({} more arguments)", request.size() - kMaxWords + 1);
  entries_.push_front(
      {next_id_++, unix_seconds, duration_us, std::move(words), client.link_report().address, shortened(client.name)});
}

}  // namespace sardine
