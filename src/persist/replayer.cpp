#include "persist/replayer.h"

#include <fmt/core.h>

#include "base/log.h"

namespace sardine {
namespace {

constexpr size_t kMaxQuotedBytes = 200;

// MULTI and EXEC end a batch, so that the command after them is known to start one.
bool bounds_a_transaction(Bytes name) {
  return equals_ignoring_case(name, "multi") || equals_ignoring_case(name, "exec");
}

}  // namespace

Replayer::Replayer(Engine& engine, Keyspace& keyspace)
    : engine_(engine), keyspace_(keyspace), reply_space_(keyspace.memory.buffer_budget()) {
  session_.replays = session_.authenticated = true;
  session_.reply.buffer().live_in(reply_space_);
}

bool Replayer::is_skipped(Bytes name) const {
  return std::ranges::any_of(keyspace_.settings.load_skip,
                             [&](Bytes skipped) { return equals_ignoring_case(skipped, name); });
}

void Replayer::note_skipped(Bytes name) {
  ++keyspace_.stats.load_skipped_commands;
  if (!skipped_names_.insert(uppercase(name)).second) return;
  log::warning(
      fmt::format("Skipping every {}, as load-skip asks. What it writes will be missing here", uppercase(name)));
}

bool Replayer::parse(Bytes& input) {
  using Status = resp::RequestParser::Status;
  if (input.empty()) return false;
  // A log may have lines such as "#TS:1700000000" between commands, and a primary may send empty ones.
  if (input[0] == '#' || (input[0] == '\n' && session_.kind == ClientKind::kPrimary)) {
    const size_t end = input.find('\n');
    if (end == Bytes::npos) return false;
    if (input[0] == '#') trailing_annotation_ = input.substr(1, end - 1);
    input.remove_prefix(end + 1);
    return true;
  }
  if (input[0] != '*') throw Error("a command should start here");

  const size_t first = words_.size();
  const Status status = parser_.parse(input, {.max_bulk_bytes = INT64_MAX / 2}, words_);
  if (status == Status::kIncomplete) return false;
  trailing_annotation_.emplace();
  const auto is_ended = [](Bytes word) {
    note_touched(word);
    return Bytes(word.end(), 2) == "\r\n";
  };
  if (status == Status::kMalformed || words_.size() == first ||
      !std::ranges::all_of(Words(words_).subspan(first), is_ended)) {
    throw Error("a command is damaged");
  }
  return true;
}

size_t Replayer::run_some(Bytes input) {
  struct Extent {
    size_t first_word;
    size_t start;
  };
  std::array<Extent, Engine::kMaxBatch + 1> extents{};
  size_t count = 0;
  Bytes rest = input;
  words_.clear();
  const uint64_t start_offset = offset_;
  for (bool more = true; more && count < Engine::kMaxBatch;) {
    Extent& next = extents[count];
    next.start = input.size() - rest.size();
    offset_ = start_offset + next.start;
    more = parse(rest);
    if (words_.size() == next.first_word) continue;
    const bool is_stray_exec = skips_next_exec_ && equals_ignoring_case(words_[next.first_word], "exec");
    if (is_stray_exec && count > 0) {
      // The commands before it may have to wait and be parsed again, so it is dropped only once they have run.
      words_.resize(next.first_word);
      rest = input.substr(next.start);
      break;
    }
    if (is_stray_exec || is_skipped(words_[next.first_word])) {
      if (is_stray_exec) {
        skips_next_exec_ = false;
      } else if (start_offset + next.start >= skipped_until_) {
        note_skipped(words_[next.first_word]);
        skipped_until_ = start_offset + next.start + 1;
      }
      words_.resize(next.first_word);
      continue;
    }

    more = !bounds_a_transaction(words_[next.first_word]);
    extents[++count].first_word = words_.size();
  }
  extents[count].start = input.size() - rest.size();

  std::array<Words, Engine::kMaxBatch> requests;
  for (size_t i = 0; i < count; ++i) {
    requests[i] = Words(&words_[extents[i].first_word], extents[i + 1].first_word - extents[i].first_word);
  }
  const bool was_in_transaction = session_.transaction != nullptr;
  if (session_.reply.buffer().capacity() > Buffer::kWindowBytes) session_.reply.buffer().release();
  session_.reply.buffer().clear();
  session_.held = false;
  const size_t ran = engine_.run(session_, std::span(requests).first(count), SIZE_MAX);
  if (ran < count) parser_.restart();
  if (ran > 0) offset_ = start_offset + extents[ran - 1].start;
  if (session_.closing) {
    session_.closing = false;
    // Old logs hold scripts, and one that failed part of the way fails at the same point again.
    const Command* failed = session_.last_command;
    if (failed == nullptr || !failed->has(kRunsLong)) throw_failure(requests[ran - 1]);
  }
  if (!was_in_transaction) transaction_offset_ = offset_;
  offset_ = start_offset + extents[ran].start;
  return extents[ran].start;
}

bool Replayer::stop_queueing() {
  const std::array<Bytes, 1> exec = {"EXEC"};
  session_.reply.buffer().clear();
  if (engine_.run(session_, std::array<Words, 1>{exec}, SIZE_MAX) == 0) return false;
  if (session_.closing) {
    session_.closing = false;
    throw_failure(exec);
  }
  skips_next_exec_ = true;
  return true;
}

void Replayer::throw_failure(Words words) {
  const std::string name = uppercase(words[0].substr(0, kMaxQuotedBytes));
  const ListedCommand* known = engine_.commands().find_original(words[0]);
  const bool starts_with_key = words.size() > 1 && (known == nullptr || known->command->keys[0].first == 1);
  const std::string key = starts_with_key ? fmt::format(" on key \"{}\"", words[1].substr(0, kMaxQuotedBytes)) : "";
  // A rewrite helps because a snapshot holds the command's result and not the command.
  const Bytes remedy = session_.replays_log()
                           ? ". If the command is newer than Redis 8.8, run BGREWRITEAOF on the old server first"
                           : "";
  if (known == nullptr) {
    throw Error(
        fmt::format("Sardine does not have {0}, which is used{1}{2}. To go on without its data, set load-skip {0}",
                    name, key, remedy));
  }
  Bytes reply = session_.reply.buffer().view();
  reply.remove_prefix(reply.rfind("\n-") + 2);
  throw Error(fmt::format("{}{} failed: {}{}", name, key, reply.substr(0, std::min(reply.find('\r'), kMaxQuotedBytes)),
                          remedy));
}

}  // namespace sardine
