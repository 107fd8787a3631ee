#pragma once

#include <deque>
#include <string>

#include "keys/slot.h"
#include "resp/reply.h"
#include "resp/writer.h"

namespace sardine::client {

// Holds a Lua script and its SHA-1 digest in hex, for EVALSHA. The source is not copied, so it must outlive the Script.
class Script {
 public:
  explicit Script(Bytes source);

  Bytes source() const { return source_; }
  Bytes digest() const { return digest_; }

 private:
  Bytes source_;
  std::string digest_;
};

enum class Protocol : uint8_t { kResp2, kResp3 };

// Says where a request is to be sent, and how its failures are to be handled.
struct Route {
  Slot slot = 0;
  // If a connection is lost after a write was sent, nobody knows whether the write ran. So a request with this flag
  // then fails, and is not sent again.
  bool writes = false;
  // A request with this flag needs all of its slot's keys to be on one node. While they are being moved, the request is
  // not redirected, and the caller gets the ASK or TRYAGAIN error.
  bool needs_whole_slot = false;
  const Script* script = nullptr;  // The script to load if the node answers NOSCRIPT.
  // A request with this flag may reply with an error of its own making, so only Redis's own words cause a retry.
  bool makes_own_errors = false;
  // A request with this flag follows ASK, but the caller gets TRYAGAIN at once.
  bool returns_try_again = false;
};

// Holds requests that are sent together, and their replies. The requests for one slot run in order, except that a
// request that must be sent again may run after later ones.
class Batch {
 public:
  // Starts a request. The caller must then write exactly `word_count` bulk strings to the returned writer.
  resp::Writer& begin(const Route& route, size_t word_count) {
    if (is_in_transaction_) {
      ++requests_.back().preambles;
    } else {
      requests_.push_back({route, words_.mark()});
    }
    words_.array(word_count);
    return words_;
  }
  // Adds a request that consists of the words of `head` followed by those of `tail`. The words are copied.
  void add(const Route& route, std::initializer_list<Bytes> head, std::span<const Bytes> tail = {}) {
    resp::Writer& out = begin(route, head.size() + tail.size());
    for (const Bytes word : head) out.bulk(word);
    for (const Bytes word : tail) out.bulk(word);
  }

  // The commands that are added between these two calls are sent between MULTI and EXEC, as one request with this
  // route. Its reply is EXEC's, or the error of a command that could not be queued.
  void open_transaction(const Route& route) {
    add(route, {"MULTI"});
    is_in_transaction_ = true;
  }
  void close_transaction() {
    add({}, {"EXEC"});
    is_in_transaction_ = false;
  }

  // These two settings last until clear() is called. The replies come in RESP2 by default.
  void use_protocol(Protocol protocol) { protocol_ = protocol; }
  // Lets the requests block for any time. They are given up if `is_abandoned` is found to be true.
  void let_block(const bool& is_abandoned) { is_abandoned_ = &is_abandoned; }

  size_t size() const { return requests_.size(); }
  // Returns the reply to a request. Once the batch has been run, every request has a reply, which is an error made by
  // the client if no server answered. The reply is good until the batch is cleared or run again.
  resp::Reply operator[](size_t index) const {
    const Request& request = requests_[index];
    return resp::Reply(request.inbox->view().substr(request.reply_start, request.reply_size));
  }

  // Removes all requests and replies. Buffers keep their memory unless they are large.
  void clear();

 private:
  friend class Client;
  friend class Exchange;

  struct Request {
    Route route;
    size_t start;                   // The request's offset in `words_`.
    size_t preambles = 0;           // This many replies precede the one that counts.
    const Buffer* inbox = nullptr;  // The buffer that holds the reply.
    size_t reply_start = 0;
    size_t reply_size = 0;
  };

  // Returns a request as it is sent, in RESP.
  Bytes words_of(size_t index);
  // Returns an empty buffer for one node's replies. The reference is good until clear() is called.
  Buffer& new_inbox();
  // Makes `error` the reply to a request.
  void fail(size_t index, Bytes error);

  // This holds all the requests in RESP, one after another.
  resp::Writer words_;
  std::vector<Request> requests_;
  // These buffers hold the nodes' replies. The first `used_inboxes_` are in use, and the rest are kept for reuse.
  std::deque<Buffer> inboxes_;
  size_t used_inboxes_ = 0;
  bool is_in_transaction_ = false;
  Protocol protocol_ = Protocol::kResp2;
  const bool* is_abandoned_ = nullptr;  // It is null unless the requests may block.
  Buffer failures_;                     // The error replies that fail() has made.
};

}  // namespace sardine::client
