#pragma once

#include "base/function_ref.h"
#include "resp/request_parser.h"

namespace sardine {

struct ParsedStream {
  std::vector<std::vector<std::string>> requests;
  std::string error;

  bool operator==(const ParsedStream&) const = default;
};

// Feeds a parser as a connection does. The unparsed input moves to a new block of its exact size with each piece, so
// that the sanitizer sees a stale view or a read past the end.
inline ParsedStream parse_in_pieces(Bytes stream, const resp::RequestLimits& limits, FunctionRef<size_t()> piece_size) {
  using Status = resp::RequestParser::Status;
  resp::RequestParser parser;
  ParsedStream parsed;
  size_t consumed = 0;
  for (size_t arrived = 0; arrived < stream.size();) {
    arrived = std::min(stream.size(), arrived + piece_size());
    const std::vector<char> block(stream.begin() + consumed, stream.begin() + arrived);
    Bytes input(block.data(), block.size());
    while (true) {
      std::vector<Bytes> words;
      const Status status = parser.parse(input, limits, words);
      if (status == Status::kIncomplete) break;
      if (status == Status::kMalformed) return {parsed.requests, parser.error()};
      parsed.requests.emplace_back(words.begin(), words.end());
    }
    consumed = arrived - input.size();
  }
  return parsed;
}

}  // namespace sardine
