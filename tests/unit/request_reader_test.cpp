#include "transport/request_reader.h"

#include <gtest/gtest.h>

#include "base/random.h"
#include "resp/writer.h"

namespace sardine::testing {
namespace {

using Requests = std::vector<std::vector<std::string>>;

// Some of the words are whole requests, which an I/O thread may take for the real ones.
Requests make_requests(Random& random) {
  const std::string trap = "\r\n*1\r\n$4\r\ntrap\r\n*2\r\n$1\r\na\r\n$1\r\nb\r\n";
  Requests requests(200);
  for (auto& words : requests) {
    words.resize(1 + random.below(3));
    for (std::string& word : words) word = random.below(3) == 0 ? trap : std::string(random.below(20), 'x');
  }
  return requests;
}

TEST(RequestReader, GivesTheSameRequestsWhateverWasParsedAhead) {
  Random random(1);
  size_t taken_from_ahead = 0;
  for (int round = 0; round < 100; ++round) {
    const Requests sent = make_requests(random);
    resp::Writer wire;
    for (const auto& words : sent) {
      wire.array(words.size());
      for (const std::string& word : words) wire.bulk(word);
    }

    Requests read;
    RequestReader reader;
    RequestBatch batch;
    std::string input;
    for (Bytes rest = wire.buffer().view(); !rest.empty();) {
      const Bytes piece = rest.substr(0, 1 + random.below(300));
      rest.remove_prefix(piece.size());
      std::vector<ParsedAhead::Request> requests;
      std::vector<Bytes> words;
      parse_ahead(piece, requests, words);
      input += piece;
      for (auto outcome = RequestReader::Outcome::kMayHaveMore; outcome != RequestReader::Outcome::kNeedsInput;) {
        outcome = reader.read(input, {}, 1 + random.below(4), batch, {requests, words.data()});
        ASSERT_NE(outcome, RequestReader::Outcome::kMalformed);
        for (const Words request : batch.requests()) {
          read.emplace_back(request.begin(), request.end());
          taken_from_ahead += std::ranges::count(words, request[0].data(), &Bytes::data);
        }
        input.erase(0, batch.bytes_of_first(batch.requests().size()));
      }
    }
    ASSERT_EQ(read, sent);
  }
  EXPECT_GT(taken_from_ahead, 3000U);
}

}  // namespace
}  // namespace sardine::testing
