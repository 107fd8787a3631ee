#include "persist/loader.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <thread>

#include "base/log.h"
#include "keyspace/edit.h"
#include "persist/replayer.h"
#include "persist/value_builder.h"

namespace sardine {
namespace {

// Clients would rather wait this long than get an error.
constexpr int64_t kShortLoadUs = 200'000;
constexpr Bytes kLoadingError = "LOADING Redis is loading the dataset in memory";
constexpr int64_t kPausePeriodUs = 2000;
constexpr int64_t kReportPeriodUs = 2'000'000;
constexpr size_t kKeysBetweenPauses = 64;
constexpr size_t kMaxQueuedBytes = size_t{1} << 20;
constexpr size_t kMaxQuotedKeyBytes = 200;

class FileSource final : public rdb::Input::Source {
 public:
  FileSource(FileSystem& files, const std::string& path, uint64_t& count, uint64_t offset = 0)
      : file_(files.open(path, FileSystem::Mode::kRead)),
        offset_(offset),
        end_(files.status(path).value().size),
        count_(count) {}

  size_t read(std::span<char> into) override {
    const size_t count = file_->read(offset_, into.first(std::min<uint64_t>(into.size(), end_ - offset_)));
    offset_ += count;
    count_ += count;
    return count;
  }

  // A power cut can leave a file longer than what reached the disk, and the rest then reads as zeros.
  void stop_before_trailing_zeros() {
    std::array<char, 4096> block;
    for (size_t last = Bytes::npos; last == Bytes::npos && end_ > offset_;) {
      const size_t count = std::min<uint64_t>(block.size(), end_ - offset_);
      end_ -= count;
      last = Bytes(block.data(), file_->read(end_, std::span(block).first(count))).find_last_not_of('\0');
      end_ += last + 1;
    }
  }

  uint64_t end() const { return end_; }

 private:
  std::unique_ptr<File> file_;
  uint64_t offset_;
  uint64_t end_;
  uint64_t& count_;
};

[[noreturn]] void fail(const std::string& path, uint64_t offset, Bytes reason, std::optional<Bytes> key = {}) {
  const std::string place = key ? fmt::format(", key \"{}\"", key->substr(0, kMaxQuotedKeyBytes)) : "";
  throw std::runtime_error(fmt::format("cannot load {}: offset {}{}: {}", path, offset, place, reason));
}

bool starts_a_dump(File& file) {
  std::array<char, 6> start{};
  return rdb::Reader::starts_a_dump({start.data(), file.read(0, start)});
}

// A damaged length makes the rest of the file look like one unfinished command. Unlike a command that was really cut
// short, such a tail ends with a whole command.
bool ends_with_a_whole_command(Bytes tail) {
  // An argument may start with a star too.
  constexpr int kCandidates = 256;
  size_t start = Bytes::npos;
  for (int tried = 0; tried < kCandidates && start > 0; ++tried) {
    start = tail.rfind("\r\n*", start - 1);
    if (start == Bytes::npos) break;
    Bytes rest = tail.substr(start + 2);
    std::vector<Bytes> words;
    resp::RequestParser().parse(rest, {}, words);
    if (rest.empty() && !words.empty()) return true;
  }
  return false;
}

void report_skipped(const std::string& path, const rdb::Reader& reader, KeyspaceStats& stats) {
  stats.load_skipped_keys += reader.skipped_count();
  if (reader.skipped_count() > 0) {
    log::warning(fmt::format("Skipped {} keys of {}, as load-skip asks", reader.skipped_count(), path));
  }
  for (const std::string& name : reader.keyless_modules()) {
    log::warning(fmt::format("Passed over what the module of type {} keeps in {} beside the keys", name, path));
  }
}

}  // namespace

Loader::Loader(Engine& engine, Keyspace& keyspace, FileSystem& files, Libraries* libraries, LoadProgress& progress)
    : engine_(engine),
      keyspace_(keyspace),
      files_(files),
      libraries_(libraries),
      progress_(progress),
      first_turn_us_(keyspace.clock.steady_us() + kShortLoadUs),
      next_report_us_(keyspace.clock.steady_us() + kReportPeriodUs) {
  progress_.started_ms = keyspace.clock.unix_us() / 1000;
  keyspace_.housekeeper.set_loading(true);
}

Loader::~Loader() {
  keyspace_.housekeeper.set_loading(false);
  keyspace_.memory.note_loaded();
}

bool Loader::take_turn() {
  const bool has_more = keyspace_.housekeeper.run_slice();
  if (keyspace_.clock.steady_us() < first_turn_us_) return has_more;
  if (!engine_.serve_others(kLoadingError, kLoading)) throw Interrupted();
  return has_more;
}

void Loader::pause() {
  MemoryLimit& memory = keyspace_.memory;
  MemoryLimit::Pace pace = memory.pace_replay();
  for (; pace == MemoryLimit::Pace::kWait; pace = memory.pace_replay()) {
    if (!take_turn()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (pace == MemoryLimit::Pace::kFull && stays_within_limit_) throw std::runtime_error(kTooLargeForReplica);

  const int64_t now_us = keyspace_.clock.steady_us();
  if (now_us < next_pause_us_) return;
  take_turn();
  next_pause_us_ = keyspace_.clock.steady_us() + kPausePeriodUs;
  if (now_us < next_report_us_ || progress_.loaded_bytes >= progress_.total_bytes) return;
  next_report_us_ = now_us + kReportPeriodUs;
  log::notice(fmt::format("Loading: {}% of {} MB", 100 * progress_.loaded_bytes / progress_.total_bytes,
                          progress_.total_bytes / 1'000'000));
}

Loader::Preview Loader::preview(FileSystem& files, const std::string& path) {
  const auto status = files.status(path);
  if (!status) fail(path, 0, "the file is missing");
  if (!starts_a_dump(*files.open(path, FileSystem::Mode::kRead))) return {Origin::of({}, *status), status->size == 0};
  uint64_t count = 0;
  FileSource source(files, path, count);
  rdb::Input input(source);
  try {
    const rdb::Reader reader(input);
    return {Origin::of(reader.notes(), *status), input.byte() == static_cast<uint8_t>(rdb::Opcode::kEnd)};
  } catch (const rdb::Error& error) {
    fail(path, input.offset(), error.what());
  }
}

rdb::Reader::AuxiliaryFields Loader::load_dump(const std::string& path, ExpiredKeys expired_keys) {
  FileSource source(files_, path, progress_.loaded_bytes);
  rdb::Input input(source);
  input.spill_within(keyspace_.memory.buffer_budget());
  auto notes = read_dump(input, path, expired_keys);
  if (!input.at_end()) fail(path, input.offset(), "something follows the end of the dump. Is it an append-only file?");
  return notes;
}

rdb::Reader::AuxiliaryFields Loader::read_dump(rdb::Input& input, const std::string& path, ExpiredKeys expired_keys) {
  std::optional<rdb::Reader> reader;
  try {
    read_keys(reader.emplace(input, keyspace_.settings.load_skip), expired_keys);
    if (expired_keys == ExpiredKeys::kDropAllKeys) return {};
    progress_.position = StreamPosition::in_notes(reader->notes());
    progress_.notes = reader->notes();
    progress_.is_from_valkey = reader->notes().contains("valkey-ver");
    for (const std::string& source : reader->libraries()) libraries_->load(source);
  } catch (const std::runtime_error& error) {
    fail(path, input.offset(), error.what(), reader ? reader->current_key() : std::nullopt);
  }
  report_skipped(path, *reader, keyspace_.stats);
  return reader->notes();
}

void Loader::read_keys(rdb::Reader& reader, ExpiredKeys expired_keys) {
  const rdb::Reader::Key* key = nullptr;
  const auto pause_within_value = [&](Bytes partial_value) { pause_within(*key, partial_value); };
  ValueBuilder builder(keyspace_.storage, pause_within_value);
  uint64_t input_bytes = 0;
  for (size_t count = 1;; ++count) {
    key = reader.next_key();
    if (key == nullptr) break;
    if (key->database >= keyspace_.databases.size()) {
      const std::string limit = keyspace_.settings.cluster_enabled
                                    ? "a Cluster has only database 0"
                                    : fmt::format("`databases` is {}", keyspace_.databases.size());
      throw rdb::Error(fmt::format("it is in database {}, and {}", key->database, limit));
    }
    if (count % kKeysBetweenPauses == 0 || input_bytes != progress_.loaded_bytes) pause();
    input_bytes = progress_.loaded_bytes;
    const bool is_dropped = expired_keys == ExpiredKeys::kDrop && has_expired(key->deadline, progress_.started_ms);
    if (is_dropped || expired_keys == ExpiredKeys::kDropAllKeys) {
      rdb::ValueSink nowhere;
      reader.read_value(nowhere);
      progress_.expired_keys += is_dropped ? 1 : 0;
      continue;
    }
    builder.start(key->name);
    reader.read_value(builder);
    const Cell value = builder.take();
    if (value.empty()) continue;
    Database& database = keyspace_.databases[key->database];
    if (!database.insert_loaded(key->name, value.view(), key->deadline)) throw rdb::Error("the key is there twice");
    if (key->frequency) database.set_frequency(key->name, *key->frequency);
    if (key->idle_seconds) {
      database.set_idle_seconds(key->name, static_cast<int64_t>(std::min<uint64_t>(*key->idle_seconds, INT32_MAX)));
    }
    ++progress_.loaded_keys;
    if (const int64_t delay_us = keyspace_.settings.key_load_delay; delay_us > 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(delay_us));
      pause();
    }
  }
}

// Housekeeping learns from, and recodes, only what is in a table. So a large value that is partly loaded is stored
// under its key for the length of the pause.
void Loader::pause_within(const rdb::Reader::Key& key, Bytes partial_value) {
  Table& table = keyspace_.databases[key.database].table();
  const HashedKey hashed = keyspace_.storage.hash(key.name);
  if (!holds_object(partial_value) || table.find(hashed).found) return pause();
  table.put(hashed, table.find(hashed), partial_value);
  const absl::Cleanup take_back = [&] { table.erase(hashed, table.find(hashed)); };
  pause();
}

bool Loader::has_exec_after(const std::string& path, uint64_t offset) {
  uint64_t count = 0;
  FileSource source(files_, path, count, offset);
  rdb::Input input(source);
  input.spill_within(keyspace_.memory.buffer_budget());
  resp::RequestParser parser;
  for (std::vector<Bytes> words;; words.clear()) {
    Bytes rest = input.buffered();
    const auto status = parser.parse(rest, {.max_bulk_bytes = INT64_MAX / 2}, words);
    if (!words.empty() && equals_ignoring_case(words[0], "exec")) return true;
    input.take(input.buffered().size() - rest.size());
    if (status == resp::RequestParser::Status::kMalformed) return false;
    if (status == resp::RequestParser::Status::kIncomplete && !input.read_more()) return false;
  }
}

uint64_t Loader::load_log_part(const std::string& path, bool may_be_cut) {
  if (!files_.status(path)) fail(path, 0, "the file is missing");
  const bool has_dump = starts_a_dump(*files_.open(path, FileSystem::Mode::kRead));
  FileSource source(files_, path, progress_.loaded_bytes);
  const uint64_t size = source.end();
  if (may_be_cut && !has_dump) source.stop_before_trailing_zeros();
  rdb::Input input(source);
  input.spill_within(keyspace_.memory.buffer_budget());
  if (has_dump) read_dump(input, path, ExpiredKeys::kKeep);

  const uint64_t whole_size = read_commands(input, path);
  if (whole_size == size) return size;
  if (!may_be_cut) fail(path, whole_size, "the file ends in the middle of a command or a transaction");
  log::warning(
      fmt::format("{} is cut short. It is loaded up to its last whole command or transaction, at offset {}, and "
                  "the {} bytes after that are dropped",
                  path, whole_size, size - whole_size));
  return whole_size;
}

uint64_t Loader::read_commands(rdb::Input& input, const std::string& path) {
  const uint64_t start = input.offset();
  Replayer replayer(engine_, keyspace_);
  try {
    // A long transaction runs as it is read, once its end is known to be there.
    for (bool more = true, is_in_last_transaction = false; more; pause()) {
      const size_t used = replayer.run_some(input.buffered());
      input.take(used);
      more = used > 0 || replayer.session().held || input.read_more();
      if (!is_in_last_transaction && replayer.queued_bytes() > kMaxQueuedBytes) {
        is_in_last_transaction = !has_exec_after(path, input.offset());
        while (!is_in_last_transaction && !replayer.stop_queueing()) pause();
      }
    }
    if (ends_with_a_whole_command(input.buffered())) {
      throw Replayer::Error("a command is damaged. To go on without it and all after it, truncate the file there");
    }
  } catch (const Replayer::Error& error) {
    fail(path, start + replayer.offset(), error.what());
  }

  if (const auto& annotation = replayer.trailing_annotation()) {
    progress_.position = StreamPosition::in_annotation(*annotation);
  }
  return start + replayer.applied_offset();
}

}  // namespace sardine
