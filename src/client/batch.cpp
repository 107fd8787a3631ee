#include "client/batch.h"

#include <sha1.h>

namespace sardine::client {
namespace {

constexpr size_t kMaxKeptBytes = size_t{4} << 20;
constexpr size_t kMaxKeptInboxes = 64;

}  // namespace

Script::Script(Bytes source) : source_(source) {
  std::array<char, SHA1_DIGEST_STRING_LENGTH> digest{};
  digest_ = SHA1Data(reinterpret_cast<const uint8_t*>(source.data()), source.size(), digest.data());
}

void Batch::clear() {
  const auto empty = [](Buffer& buffer) {
    if (buffer.capacity() > kMaxKeptBytes) {
      buffer.release();
    } else {
      buffer.clear();
    }
  };
  while (inboxes_.size() > kMaxKeptInboxes) inboxes_.pop_back();
  for (size_t i = 0; i < std::min(used_inboxes_, inboxes_.size()); ++i) empty(inboxes_[i]);
  used_inboxes_ = 0;
  empty(words_.buffer());
  empty(failures_);
  requests_.clear();
  is_in_transaction_ = false;
  protocol_ = Protocol::kResp2;
  is_abandoned_ = nullptr;
}

Bytes Batch::words_of(size_t index) {
  const size_t end = index + 1 < requests_.size() ? requests_[index + 1].start : words_.mark();
  return words_.buffer().view().substr(requests_[index].start, end - requests_[index].start);
}

Buffer& Batch::new_inbox() {
  if (used_inboxes_ == inboxes_.size()) inboxes_.emplace_back();
  return inboxes_[used_inboxes_++];
}

void Batch::fail(size_t index, Bytes error) {
  Request& request = requests_[index];
  request.inbox = &failures_;
  request.reply_start = failures_.size();
  request.reply_size = error.size() + 3;
  failures_.append("-");
  failures_.append(error);
  failures_.append("\r\n");
}

}  // namespace sardine::client
