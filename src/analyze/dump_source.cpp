#include <fmt/core.h>

#include <filesystem>

#include "analyze/sources.h"
#include "base/clock.h"
#include "base/progress_bar.h"
#include "rdb/reader.h"

namespace sardine::analyze {
namespace {

// A server uses about this much with no data, and the figure in its dump includes it.
constexpr int64_t kIdleServerBytes = 1'000'000;
// A dump's creation time, in seconds, is ignored if it is negative or needs more bits than this.
constexpr int kMaxTimeBits = 40;

class DumpFile final : public rdb::Input::Source {
 public:
  explicit DumpFile(const std::string& path)
      : file_(path == "-" ? stdin : std::fopen(path.c_str(), "rb"), std::fclose) {
    if (!file_) throw std::system_error(errno, std::generic_category(), "cannot open " + path);
    if (std::filesystem::is_regular_file(path)) size_ = std::filesystem::file_size(path);
  }

  size_t read(std::span<char> into) override {
    const size_t count = std::fread(into.data(), 1, into.size(), file_.get());
    if (std::ferror(file_.get()) != 0) throw std::system_error(errno, std::generic_category());
    read_bytes_ += count;
    progress_.update(
        keys, size_ == 0 ? std::nullopt : std::optional(static_cast<double>(read_bytes_) / static_cast<double>(size_)));
    return count;
  }

  uint64_t keys = 0;

 private:
  ProgressBar progress_{"keys"};
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  uint64_t size_ = 0;
  uint64_t read_bytes_ = 0;
};

Encoding encoding_of(rdb::ValueType type) {
  using enum rdb::ValueType;
  switch (type) {
    case kSetIntset: return Encoding::kIntset;
    case kSet:
    case kSortedSetWithTextScores:
    case kSortedSet:
    case kHash:
    case kValkeyHashWithDeadlines:
    case kHashWithDeadlines: return Encoding::kTable;
    default: return Encoding::kListpack;
  }
}

Survey::Source source_of(rdb::Reader::AuxiliaryFields notes) {
  const auto seconds = parse_integer(notes["ctime"]);
  return {.redis_version = notes["redis-ver"],
          .valkey_version = notes["valkey-ver"],
          .now_ms = seconds && *seconds >> kMaxTimeBits == 0 ? *seconds * 1000 : SystemClock().unix_us() / 1000,
          .data_bytes = std::max(parse_integer(notes["used-mem"]).value_or(0), kIdleServerBytes) - kIdleServerBytes};
}

}  // namespace

std::unique_ptr<Survey> survey_dump(const Options& options) {
  DumpFile file(options.source.url);
  rdb::Input input(file);
  std::optional<rdb::Reader> reader;
  try {
    reader.emplace(input, options.skipped_types);
    auto survey = std::make_unique<Survey>(source_of(reader->notes()), options.sample_mb << 20);
    // Sardine writes every value in the plain form, whatever its size.
    const bool tells_encodings = !reader->notes().contains("sardine-ver");
    while (const rdb::Reader::Key* key = reader->next_key()) {
      ++file.keys;
      survey->count(key->name);
      survey->measure(key->name, key->deadline, tells_encodings ? encoding_of(key->type) : Encoding::kUnknown,
                      [&](rdb::ValueSink& sink) { reader->read_value(sink); });
    }
    if (!input.at_end()) throw rdb::Error("something follows the end of the dump. Is it an append-only file?");
    return survey;
  } catch (const std::runtime_error& error) {
    const auto key = reader ? reader->current_key() : std::nullopt;
    throw std::runtime_error(fmt::format("cannot read {}: offset {}{}: {}", options.source.url, input.offset(),
                                         key ? fmt::format(", key \"{}\"", key->substr(0, 200)) : "", error.what()));
  }
}

}  // namespace sardine::analyze
