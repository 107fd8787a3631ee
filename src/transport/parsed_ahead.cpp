#include "transport/parsed_ahead.h"

#include "resp/request_parser.h"

namespace sardine {

// A piece is far shorter than the lowest proto-max-bulk-len, so the default limits give the same result as any others.
void parse_ahead(Bytes piece, std::vector<ParsedAhead::Request>& requests, std::vector<Bytes>& words) {
  if (!piece.starts_with('*')) {
    const size_t line_end = piece.find("\n*");
    if (line_end == Bytes::npos) return;
    piece.remove_prefix(line_end + 1);
  }
  resp::RequestParser parser;
  while (piece.starts_with('*')) {
    const size_t first_word = words.size();
    const size_t bytes_left = piece.size();
    if (parser.parse(piece, {}, words) != resp::RequestParser::Status::kArray || words.size() == first_word) return;
    requests.push_back({.first_word = static_cast<uint32_t>(first_word),
                        .word_count = static_cast<uint32_t>(words.size() - first_word),
                        .bytes_left = static_cast<uint32_t>(bytes_left),
                        .size = static_cast<uint32_t>(bytes_left - piece.size())});
  }
}

}  // namespace sardine
