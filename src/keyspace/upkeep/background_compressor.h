#pragma once

#include <deque>
#include <future>
#include <map>

#include "keyspace/database.h"
#include "keyspace/upkeep/memory_limit.h"

namespace sardine {

// Compresses long strings on another thread. Such a string is stored raw at first, so commands never wait for it or see
// a difference.
//
// The thread is given copies of the text. A result replaces a piece of a string only if that piece still has the same
// text, so nothing needs to be told of writes in between. The raw text that waits is limited to a small share of
// maxmemory. Past that, commands compress their own.
class BackgroundCompressor {
 public:
  // Shorter text takes less time to compress than to pass to a thread.
  static constexpr size_t kMinTextBytes = 2048;

  BackgroundCompressor(DatabaseContext& context, std::deque<Database>& databases, const MemoryLimit& memory,
                       Clock& clock)
      : context_(context), databases_(databases), memory_(memory), clock_(clock) {}

  // Returns whether this text should be stored raw, and its key passed to add().
  bool wants(Bytes key, Bytes text) const { return suits(key, text.size()) && has_room_for(text); }
  // Each piece has a copy of its key, so a long key does not suit.
  static bool suits(Bytes key, size_t text_bytes) {
    return text_bytes >= kMinTextBytes && key.size() <= Example::kMaxKeyBytes;
  }
  // Arranges for the raw pieces of the key's string, of about this size, to be compressed.
  void add(const Database& database, Bytes key, size_t bytes);

  // Does a bounded amount of work, between commands, and returns false if there was none to do now.
  bool step();
  // Returns whether step() has work that should not wait for the next tick.
  bool is_due() const {
    return is_running() ? has_thread_finished() : next_piece_ < pieces_.size() || has_full_batch();
  }
  bool is_running() const { return thread_.valid(); }
  // Returns about how many strings are still to be compressed.
  size_t pending() const { return waiting_.size() + pieces_.size() - next_piece_; }

 private:
  // Names a key by its database's contents_id(), so that it is found after a swap.
  using Name = std::pair<size_t, std::string>;
  struct Waiting {
    size_t bytes = 0;
    size_t next_piece = 0;
  };
  // Holds one piece of a batch. Its text and its coded form lie in `texts_` and `coded_`.
  struct Piece {
    Name name;
    size_t index;
    bool repeats_key;
    Codec::LentCoder lent;
    size_t text_offset;
    size_t text_size;
    size_t coded_offset = 0;
    size_t coded_size = 0;
    bool wants_zstd = false;
  };

  bool has_room_for(Bytes text) const;
  size_t max_waiting_bytes() const;
  size_t batch_bytes() const;
  bool has_full_batch() const { return !waiting_.empty() && waiting_bytes_ >= batch_bytes(); }
  bool has_thread_finished() const { return thread_.wait_for(std::chrono::seconds(0)) != std::future_status::timeout; }
  void add(Name name, size_t bytes);
  Table& table_of(const Name& name) const;
  Bytes text_of(const Piece& piece) const { return texts_.view().substr(piece.text_offset, piece.text_size); }

  void start_batch();
  // Adds raw pieces of the string to the batch, and returns whether that was all of them.
  bool gather(const Name& name, Waiting& waiting);
  // This runs on the other thread.
  void compress_batch();
  void store(const Piece& piece);

  DatabaseContext& context_;
  std::deque<Database>& databases_;
  const MemoryLimit& memory_;
  Clock& clock_;

  std::map<Name, Waiting> waiting_;
  size_t waiting_bytes_ = 0;
  Name next_name_;  // The next batch starts here, so that every key gets its turn.
  int64_t last_batch_us_ = 0;

  // While the thread runs, these three are its own.
  std::vector<Piece> pieces_;
  Buffer texts_;
  Buffer coded_;
  size_t next_piece_ = 0;  // The pieces before this one have been stored.
  std::future<void> thread_;
};

}  // namespace sardine
