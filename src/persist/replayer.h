#pragma once

#include <set>

#include "engine/engine.h"
#include "resp/request_parser.h"

namespace sardine {

// Runs a stream of effects from a log or a primary. Redis would carry on after a command that fails, but a Replayer
// stops, since the data would no longer be what the stream's writer had.
class Replayer {
 public:
  // This is thrown if a command is damaged, unknown, or fails.
  class Error : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };

  Replayer(Engine& engine, Keyspace& keyspace);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer() { engine_.detach(session_); }

  // Runs some whole commands from the front of the input, and returns how many bytes they took. The next call must be
  // given the rest of the input again. If a command must wait, this returns early with session().held set. Throws
  // Error, after which offset() is that of the command at fault.
  size_t run_some(Bytes input);

  // Returns how many bytes of the stream have been run.
  uint64_t offset() const { return offset_; }
  // Returns how many bytes have taken effect, which leaves out a transaction that is still open.
  uint64_t applied_offset() const { return session_.transaction ? transaction_offset_ : offset_; }

  // Returns the size of the commands that the open transaction has queued.
  size_t queued_bytes() const { return session_.transaction ? session_.transaction->queued_bytes() : 0; }
  // Runs what the open transaction has queued, and has the rest of the transaction run as it comes. No other client may
  // see the data meanwhile. Returns false if it must wait and be called again. Throws Error.
  bool stop_queueing();

  // Returns the text of the last annotation, which is a line that starts with '#'. The text is empty if a command has
  // followed it, and absent until an annotation or a command has been read.
  const std::optional<std::string>& trailing_annotation() const { return trailing_annotation_; }

  Session& session() { return session_; }

 private:
  // Appends the next command's words, if it has any, to `words_`. Returns false if the command is incomplete.
  bool parse(Bytes& input);
  // Returns whether `load-skip` names this command.
  bool is_skipped(Bytes name) const;
  // Counts a skipped command, and logs a warning the first time that its name is seen.
  void note_skipped(Bytes name);
  // Throws an Error that says why this command failed.
  [[noreturn]] void throw_failure(Words words);

  Engine& engine_;
  Keyspace& keyspace_;
  SpillingSpace reply_space_;
  Session session_;
  resp::RequestParser parser_;
  std::vector<Bytes> words_;
  uint64_t offset_ = 0;
  // This is the offset of the MULTI that began the open transaction.
  uint64_t transaction_offset_ = 0;
  // These are the skipped commands that have been warned about.
  std::set<std::string> skipped_names_;
  // Skipped commands that start before this offset have been counted.
  uint64_t skipped_until_ = 0;  // They are parsed again if an earlier command had to wait.
  std::optional<std::string> trailing_annotation_;
  // This is true after stop_queueing(), which has run an EXEC in place of the stream's own.
  bool skips_next_exec_ = false;
};

}  // namespace sardine
