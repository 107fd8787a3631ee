// What writes did, as commands that do the same wherever and whenever they are run again.
#pragma once

#include <initializer_list>

#include "base/buffer.h"
#include "engine/args.h"

namespace sardine {

class EffectSink {
 public:
  virtual ~EffectSink() = default;

  // The next stretch of the stream. It may end in the middle of a command.
  virtual void take(Bytes commands) = 0;
};

// Writes effects in RESP, with the SELECT, MULTI and EXEC that they need.
class EffectStream {
 public:
  // Hands the old sink what is due to it. Without a sink nothing is recorded.
  void send_to(EffectSink* sink);
  bool is_on() const { return sink_ != nullptr; }

  void record(size_t database, Words head, Words tail);

  // Adds a line that whoever replays the stream passes over. Call it between units.
  void annotate(Bytes text);
  // What is recorded in between is replayed whole or not at all.
  void begin_unit() { in_unit_ = true; }
  void end_unit() {
    in_unit_ = false;
    if (unit_commands_ > 0) close_unit();
  }

  // Hands over all that has been recorded.
  void flush();
  // For a reader that starts here: the next command names its database.
  void forget_database() { database_ = SIZE_MAX; }

  size_t pending_bytes() const { return pending_.size(); }
  // How many bytes have ever been recorded.
  uint64_t offset() const { return flushed_bytes_ + pending_.size(); }

 private:
  void append_command(Words head, Words tail);
  void append_word(Bytes word);
  void append_header(char type, size_t size);
  void open_transaction();
  void close_unit();

  EffectSink* sink_ = nullptr;
  Buffer pending_;
  uint64_t flushed_bytes_ = 0;
  size_t database_ = SIZE_MAX;
  bool in_unit_ = false;
  bool in_transaction_ = false;
  size_t unit_start_ = 0;
  size_t unit_commands_ = 0;
};

// Where a session's effects go. The numbers are those of a script's redis.set_repl().
enum Audience : uint8_t { kToLog = 1, kToReplicas = 2, kToAll = kToLog | kToReplicas };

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
  // Older replicas could not follow these.
  uint64_t field_deadline_writes = 0;
  // The same for effects that only a server with the streams of Redis 8.8 can apply.
  uint64_t newer_stream_writes = 0;
};

}  // namespace sardine
