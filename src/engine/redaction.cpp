#include "engine/redaction.h"

#include <algorithm>

#include "base/ascii.h"

namespace sardine {

std::vector<Bytes> without_secrets(const Command& command, Words request) {
  std::vector<Bytes> words(request.begin(), request.end());
  if (!equals_ignoring_case(request[0], command.top_name())) words[0] = command.top_name();
  if (command.redact != nullptr) command.redact(words);
  return words;
}

void redact_words(std::span<Bytes> request, size_t first, size_t count) {
  for (size_t at = first; at < request.size() && at - first < count; ++at) request[at] = "(redacted)";
}

// Going backwards finds every keyword, even one that is then hidden as the operand of an earlier one.
void redact_after(std::span<Bytes> request, Bytes keyword, size_t count) {
  for (size_t at = request.size() - 1; at > 0; --at) {
    if (equals_ignoring_case(request[at], keyword)) redact_words(request, at + 1, count);
  }
}

}  // namespace sardine
