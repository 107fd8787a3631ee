#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine::resp {

struct RequestLimits {
  size_t max_bulk_bytes = size_t{512} << 20;
  // Until then a request is at most 10 words of 16 KB.
  bool authenticated = true;
};

// Cuts requests, arrays of bulk strings or inline, from the front of a connection's input. It allocates only in
// proportion to bytes that have arrived, and takes linear time however the input is split.
class RequestParser {
 public:
  enum class Status : uint8_t {
    kArray,       // The words point into the input.
    kInline,      // The words point into the parser, until it is next called.
    kIncomplete,  // Call again with the same input, extended.
    kMalformed,   // See error().
  };

  // On success, appends the words (none for an empty request) and removes the request from `input`.
  Status parse(Bytes& input, const RequestLimits& limits, std::vector<Bytes>& words);

  // Forgets an incomplete request, so that the next call may start elsewhere.
  void restart() { checked_bytes_ = 0; }

  const std::string& error() const { return error_; }

 private:
  Status parse_array(Bytes& input, const RequestLimits& limits, std::vector<Bytes>& words);
  Status parse_inline(Bytes& input, std::vector<Bytes>& words);
  Status parse_bulks(Bytes request, const RequestLimits& limits, std::vector<Bytes>* words);
  Status malformed(Bytes reason);

  // How far into the current request its framing is known to be good, and how many words lie past that.
  size_t checked_bytes_ = 0;
  int64_t words_left_ = 0;
  std::vector<std::string> inline_words_;
  std::string error_;
};

}  // namespace sardine::resp
