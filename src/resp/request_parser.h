#pragma once

#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine::resp {

// Says how large a request may be.
struct RequestLimits {
  size_t max_bulk_bytes = size_t{512} << 20;
  // While this is false, an array request may have at most 10 words of 16 KB each.
  bool authenticated = true;
};

// Parses requests from the front of a connection's input. A request is an array of bulk strings, or an inline command.
// The parser allocates only in proportion to the bytes that have arrived, and takes linear time however the input is
// split.
class RequestParser {
 public:
  enum class Status : uint8_t {
    kArray,       // The words point into the input.
    kInline,      // The words point into the parser, until it is next called.
    kIncomplete,  // Call again with the same input, extended.
    kMalformed,   // See error().
  };

  // Parses one request. On success, it appends the words (none for an empty request) and removes the request from
  // `input`.
  Status parse(Bytes& input, const RequestLimits& limits, std::vector<Bytes>& words);

  // Forgets an incomplete request, so that the next call may start elsewhere.
  void restart() { checked_bytes_ = 0; }

  // Returns the error to reply with, after parse() has returned kMalformed.
  const std::string& error() const { return error_; }

 private:
  Status parse_array(Bytes& input, const RequestLimits& limits, std::vector<Bytes>& words);
  Status parse_inline(Bytes& input, std::vector<Bytes>& words);
  // Goes on through an array's words from `checked_bytes_`. With a null `words`, it only checks them.
  Status parse_bulks(Bytes request, const RequestLimits& limits, std::vector<Bytes>* words);
  // Sets the error, and returns kMalformed.
  Status malformed(Bytes reason);

  // These say how far into the current request its framing is known to be good, and how many words lie past that.
  size_t checked_bytes_ = 0;
  int64_t words_left_ = 0;
  std::vector<std::string> inline_words_;
  std::string error_;
};

}  // namespace sardine::resp
