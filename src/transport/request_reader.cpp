#include "transport/request_reader.h"

#include <algorithm>

#include "base/ascii.h"

namespace sardine {
namespace {

constexpr size_t kMaxKeptWords = size_t{16} * 1024;

// A web page can make a browser send an HTTP request to a local port, with commands in its body.
bool is_http(Bytes first_word) {
  return equals_ignoring_case(first_word, "post") || equals_ignoring_case(first_word, "host:");
}

}  // namespace

void RequestBatch::shrink() {
  if (words_.capacity() > kMaxKeptWords) *this = {};
}

RequestReader::Outcome RequestReader::read(Bytes input, const resp::RequestLimits& limits, size_t max_requests,
                                           RequestBatch& batch, const ParsedAhead& ahead) {
  batch.words_.clear();
  batch.ends_.clear();
  batch.requests_.clear();
  batch.parsed_bytes_ = 0;
  // AUTH changes the limits for the request after it.
  if (!limits.authenticated) return parse(input, limits, 1, 0, batch);

  const auto is_behind = [&](const ParsedAhead::Request& request) { return request.bytes_left > input.size(); };
  const std::span parsed(std::ranges::partition_point(ahead.requests, is_behind), ahead.requests.end());
  if (parsed.empty()) return parse(input, limits, max_requests, 0, batch);
  if (parsed[0].bytes_left != input.size()) return parse(input, limits, max_requests, parsed[0].bytes_left, batch);

  parser_.restart();
  for (const ParsedAhead::Request& request : parsed.first(std::min(parsed.size(), max_requests))) {
    batch.parsed_bytes_ += request.size;
    batch.ends_.push_back({.bytes = batch.parsed_bytes_});
    batch.requests_.emplace_back(ahead.words + request.first_word, request.word_count);
  }
  return batch.parsed_bytes_ < input.size() ? Outcome::kMayHaveMore : Outcome::kNeedsInput;
}

RequestReader::Outcome RequestReader::parse(Bytes input, const resp::RequestLimits& limits, size_t max_requests,
                                            size_t stop_at_bytes_left, RequestBatch& batch) {
  using Status = resp::RequestParser::Status;
  // An inline request ends the batch, because its words last only until the next request is parsed.
  Status status = Status::kArray;
  for (Bytes rest = input; status == Status::kArray && batch.ends_.size() < max_requests;) {
    const size_t first_word = batch.words_.size();
    if (rest.size() == stop_at_bytes_left && !rest.empty()) break;
    status = parser_.parse(rest, limits, batch.words_);
    batch.parsed_bytes_ = input.size() - rest.size();
    if (batch.words_.size() == first_word) continue;
    if (status == Status::kInline && is_http(batch.words_[first_word])) return Outcome::kHttp;
    batch.ends_.push_back({batch.words_.size(), batch.parsed_bytes_});
  }

  size_t first_word = 0;
  for (const RequestBatch::End end : batch.ends_) {
    batch.requests_.emplace_back(&batch.words_[first_word], end.words - first_word);
    first_word = end.words;
  }
  if (status == Status::kMalformed) return Outcome::kMalformed;
  return status == Status::kIncomplete ? Outcome::kNeedsInput : Outcome::kMayHaveMore;
}

}  // namespace sardine
