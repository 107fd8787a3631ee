// Records effects for the log and the replicas. An effect is a command that repeats what a write did, wherever and
// whenever it is run again.
#pragma once

#include <initializer_list>

#include "base/buffer.h"
#include "base/words.h"

namespace sardine {

// Receives the bytes of an EffectStream.
class EffectSink {
 public:
  virtual ~EffectSink() = default;

  // Takes the next part of the stream, which may end in the middle of a command. The view is good only during the call.
  virtual void take(Bytes commands) = 0;
};

// Writes effects in RESP, with the SELECT, MULTI and EXEC that they need.
class EffectStream {
 public:
  // Flushes to the old sink, and switches to the new one. With a null sink, the stream is off and Effects records
  // nothing in it.
  void send_to(EffectSink* sink);
  bool is_on() const { return sink_ != nullptr; }

  // Appends the command that is `head` followed by `tail`. The stream must be on.
  void record(size_t database, Words head, Words tail);

  // Adds a comment line, which a replay skips. Call it between units.
  void annotate(Bytes text);
  // The commands that are recorded between these two calls form a unit, which is replayed whole or not at all.
  void begin_unit() { in_unit_ = true; }
  void end_unit() {
    in_unit_ = false;
    if (unit_commands_ > 0) close_unit();
  }

  // Hands the sink all that has been recorded.
  void flush();
  // Makes the next command start with a SELECT, for the sake of a reader that starts here.
  void forget_database() { database_ = SIZE_MAX; }

  size_t pending_bytes() const { return pending_.size(); }
  // Returns how many bytes have ever been recorded.
  uint64_t offset() const { return flushed_bytes_ + pending_.size(); }

 private:
  void append_command(Words head, Words tail);
  void append_word(Bytes word);
  void append_header(char type, size_t size);
  // Inserts MULTI before the current unit, unless it has one already.
  void open_transaction();
  // Ends the unit. It wraps it in MULTI and EXEC if it has several commands, or has been partly flushed.
  void close_unit();

  EffectSink* sink_ = nullptr;
  Buffer pending_;
  uint64_t flushed_bytes_ = 0;
  size_t database_ = SIZE_MAX;  // This is the database that the stream last selected, or SIZE_MAX.
  bool in_unit_ = false;
  bool in_transaction_ = false;  // MULTI has been written for the current unit.
  size_t unit_start_ = 0;        // This is where the current unit starts in `pending_`.
  size_t unit_commands_ = 0;
};

// Says where a session's effects go. The numbers are those of a script's redis.set_repl().
enum Audience : uint8_t { kToLog = 1, kToReplicas = 2, kToAll = kToLog | kToReplicas };

// Holds the stream of effects for the log and the one for replicas, and records in those that are on.
struct Effects {
  bool are_wanted() const { return log.is_on() || replicas.is_on(); }

  void record(size_t database, Words head, Words tail = {}, Audience audience = kToAll) {
    if (log.is_on() && (audience & kToLog) != 0) log.record(database, head, tail);
    if (replicas.is_on() && (audience & kToReplicas) != 0) replicas.record(database, head, tail);
  }
  void record(size_t database, std::initializer_list<Bytes> head, Words tail = {}, Audience audience = kToAll) {
    record(database, Words(head.begin(), head.end()), tail, audience);
  }

  EffectStream log;
  EffectStream replicas;
  // This counts the writes to hashes with field deadlines, which older replicas could not follow.
  uint64_t field_deadline_writes = 0;
  // This counts the effects that only a server with the streams of Redis 8.8 can apply.
  uint64_t newer_stream_writes = 0;
};

}  // namespace sardine
