#pragma once

#include <span>
#include <vector>

#include "base/words.h"

namespace sardine {

// Holds requests that an I/O thread has parsed from one piece of a client's input.
//
// That thread keeps no state between pieces, so it guesses where the first request starts. The guess cannot mislead: a
// reader uses a request only if its own parsing has come to that very byte.
struct ParsedAhead {
  struct Request {
    uint32_t first_word;  // This is an index into `words`.
    uint32_t word_count;
    uint32_t bytes_left;  // The request starts this far before the end of the piece.
    uint32_t size;
  };

  std::span<const Request> requests;  // They follow one another without gaps.
  const Bytes* words = nullptr;
};

// Appends the whole requests that seem to be in `piece`, and their words, which point into it.
void parse_ahead(Bytes piece, std::vector<ParsedAhead::Request>& requests, std::vector<Bytes>& words);

}  // namespace sardine
