#pragma once

#include <vector>

#include "base/words.h"
#include "resp/request_parser.h"
#include "transport/parsed_ahead.h"

namespace sardine {

// Holds the requests that one call of RequestReader::read() has parsed. Their words point into the input or into the
// reader, so they are good until either changes. One batch can serve many connections in turn.
class RequestBatch {
 public:
  std::span<const Words> requests() const { return requests_; }
  // Returns how many bytes of the input the first `count` requests take. For all of them, it includes any empty
  // requests that follow.
  size_t bytes_of_first(size_t count) const {
    if (count == ends_.size()) return parsed_bytes_;
    return count == 0 ? 0 : ends_[count - 1].bytes;
  }
  // Frees the memory that one huge request has left behind. The requests are no longer good afterwards.
  void shrink();

 private:
  friend class RequestReader;

  // Says where one request ends, as a position in `words_` and as an offset in the input.
  struct End {
    size_t words;
    size_t bytes;
  };

  std::vector<Bytes> words_;
  std::vector<End> ends_;
  std::vector<Words> requests_;
  size_t parsed_bytes_ = 0;
};

// Parses one client's input a batch at a time, and spots input that is not meant for a Redis server.
class RequestReader {
 public:
  // A client that has not logged in may have this much input waiting.
  static constexpr int64_t kMaxInputBytesBeforeAuth = int64_t{1} << 20;

  enum class Outcome : uint8_t {
    kNeedsInput,   // No whole request follows the batch.
    kMayHaveMore,  // The batch is full, or has to end here.
    kMalformed,    // What follows the batch is not a request. error() says why.
    kHttp,         // The client sent an HTTP request, so nothing that it sent may be run. The batch is empty.
  };

  // Replaces the batch with up to `max_requests` from the start of `input`. Empty requests are left out. `ahead` must
  // be from a piece that ends where `input` does, and the batch may point into that piece.
  Outcome read(Bytes input, const resp::RequestLimits& limits, size_t max_requests, RequestBatch& batch,
               const ParsedAhead& ahead = {});
  // Call this if the next input will not start where the last batch ended.
  void restart() { parser_.restart(); }
  const std::string& error() const { return parser_.error(); }

 private:
  // Fills the batch from `input`, and stops early if exactly `stop_at_bytes_left` of it are left.
  Outcome parse(Bytes input, const resp::RequestLimits& limits, size_t max_requests, size_t stop_at_bytes_left,
                RequestBatch& batch);

  resp::RequestParser parser_;
};

}  // namespace sardine
