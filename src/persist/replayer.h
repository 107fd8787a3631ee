#pragma once

#include <set>

#include "engine/engine.h"
#include "resp/request_parser.h"

namespace sardine {

// Runs a stream of effects, from a log or a primary. Where Redis would carry on after a command that fails, this stops:
// the data would no longer be what the stream's writer had.
class Replayer {
 public:
  class Error : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };

  explicit Replayer(Engine& engine);
  Replayer(const Replayer&) = delete;
  Replayer& operator=(const Replayer&) = delete;
  ~Replayer() { engine_.detach(session_); }

  // Runs some whole commands from the front of the input, and returns how many bytes they took. The next call must be
  // given the rest again. It stops early, with session().held set, if it must wait. Throws Error, and then offset() is
  // that of the command at fault.
  size_t run_some(Bytes input);

  // How many bytes have been run, and how many of those came before a transaction that is still open.
  uint64_t offset() const { return offset_; }
  uint64_t applied_offset() const { return session_.transaction ? transaction_offset_ : offset_; }

  size_t queued_bytes() const { return session_.transaction ? session_.transaction->queued_bytes() : 0; }
  // Runs what the open transaction has queued, and the rest of it as it comes. Nobody else may see the data meanwhile.
  // Returns false if it must wait.
  bool stop_queueing();

  // The last annotation, unless a command has followed it. It is empty after a command, and absent before either.
  const std::optional<std::string>& trailing_annotation() const { return trailing_annotation_; }

  Session& session() { return session_; }

 private:
  // Appends the next command's words, if it has any. Returns false if it is not all there.
  bool parse(Bytes& input);
  bool is_skipped(Bytes name) const;
  void note_skipped(Bytes name);
  [[noreturn]] void throw_failure(Words words);

  Engine& engine_;
  SpillingSpace reply_space_;
  Session session_;
  resp::RequestParser parser_;
  std::vector<Bytes> words_;
  uint64_t offset_ = 0;
  uint64_t transaction_offset_ = 0;
  std::set<std::string> skipped_names_;
  uint64_t skipped_until_ = 0;  // What follows a command that must wait is parsed again, but counted once.
  std::optional<std::string> trailing_annotation_;
  bool skips_next_exec_ = false;
};

}  // namespace sardine
