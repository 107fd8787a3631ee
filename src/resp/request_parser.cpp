#include "resp/request_parser.h"

#include <optional>

#include "base/ascii.h"
#include "base/numbers.h"
#include "base/spill_file.h"
#include "base/split_words.h"

namespace sardine::resp {
namespace {

constexpr size_t kMaxLineBytes = size_t{64} * 1024;
constexpr int64_t kMaxWordsBeforeAuth = 10;
constexpr int64_t kMaxBulkBytesBeforeAuth = int64_t{16} * 1024;

// Holds a parsed line such as "*3\r\n" or "$11\r\n".
struct Header {
  size_t size = 0;  // It is zero until the whole line has arrived.
  std::optional<int64_t> number;
};

Header read_unusual_header(Bytes input) {
  const size_t end = input.substr(0, kMaxLineBytes - 1).find('\r');
  if (end == Bytes::npos || end + 2 > input.size()) return {};
  return {end + 2, end == 0 ? std::nullopt : parse_integer(input.substr(1, end - 1))};
}

// Parses a positive number of up to five digits quickly, and leaves anything else to read_unusual_header().
inline Header read_header(Bytes input) {
  constexpr size_t kMaxDigitsEnd = 6;
  constexpr size_t kMaxLineEnd = kMaxDigitsEnd + 2;
  if (input.size() >= kMaxLineEnd && input[1] != '0' && is_digit(input[1])) {
    int64_t number = input[1] - '0';
    size_t end = 2;
    for (; end < kMaxDigitsEnd && is_digit(input[end]); ++end) number = number * 10 + (input[end] - '0');
    if (input[end] == '\r' && input[0] != '\r') return {end + 2, number};
  }
  return read_unusual_header(input);
}

}  // namespace

RequestParser::Status RequestParser::parse(Bytes& input, const RequestLimits& limits, std::vector<Bytes>& words) {
  if (input.empty()) return Status::kIncomplete;
  return input[0] == '*' ? parse_array(input, limits, words) : parse_inline(input, words);
}

RequestParser::Status RequestParser::parse_array(Bytes& input, const RequestLimits& limits, std::vector<Bytes>& words) {
  // The input may have moved since the last call, so words are collected only in a pass that sees them all.
  if (checked_bytes_ > 0) {
    if (const Status status = parse_bulks(input, limits, nullptr); status != Status::kArray) return status;
    restart();
  }

  const auto [size, count] = read_header(input);
  if (size == 0) return input.size() > kMaxLineBytes ? malformed("too big mbulk count string") : Status::kIncomplete;
  if (!count || *count > INT32_MAX) return malformed("invalid multibulk length");
  if (*count > kMaxWordsBeforeAuth && !limits.authenticated) return malformed("unauthenticated multibulk length");
  checked_bytes_ = size;
  words_left_ = *count;

  const size_t earlier_words = words.size();
  const Status status = parse_bulks(input, limits, &words);
  if (status == Status::kArray) {
    input.remove_prefix(checked_bytes_);
    restart();
  } else {
    words.resize(earlier_words);
  }
  return status;
}

RequestParser::Status RequestParser::parse_bulks(Bytes request, const RequestLimits& limits,
                                                 std::vector<Bytes>* words) {
  for (; words_left_ > 0; --words_left_) {
    const Bytes rest(request.data() + checked_bytes_, request.size() - checked_bytes_);
    const auto [size, length] = read_header(rest);
    if (size == 0) return rest.size() > kMaxLineBytes ? malformed("too big bulk count string") : Status::kIncomplete;
    if (rest[0] != '$') return malformed(std::string("expected '$', got '") + rest[0] + "'");
    if (!length || static_cast<uint64_t>(*length) > limits.max_bulk_bytes) return malformed("invalid bulk length");
    if (*length > kMaxBulkBytesBeforeAuth && !limits.authenticated) return malformed("unauthenticated bulk length");

    const size_t whole = size + static_cast<size_t>(*length) + 2;
    if (rest.size() < whole) return Status::kIncomplete;
    if (words != nullptr) words->emplace_back(rest.data() + size, *length);
    if (checked_bytes_ > Buffer::kWindowBytes) note_touched(rest.substr(0, whole));
    checked_bytes_ += whole;
  }
  return Status::kArray;
}

RequestParser::Status RequestParser::parse_inline(Bytes& input, std::vector<Bytes>& words) {
  const size_t end = input.substr(0, kMaxLineBytes + 1).find('\n', checked_bytes_);
  if (end == Bytes::npos) {
    checked_bytes_ = input.size();
    return input.size() > kMaxLineBytes ? malformed("too big inline request") : Status::kIncomplete;
  }
  restart();
  auto split = split_words(input.substr(0, end));
  if (!split) return malformed("unbalanced quotes in request");
  inline_words_ = std::move(*split);
  words.insert(words.end(), inline_words_.begin(), inline_words_.end());
  input.remove_prefix(end + 1);
  return Status::kInline;
}

RequestParser::Status RequestParser::malformed(Bytes reason) {
  error_ = "ERR Protocol error: ";
  error_ += reason;
  return Status::kMalformed;
}

}  // namespace sardine::resp
