#include "ingest/load.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <filesystem>
#include <future>

#include "base/clock.h"
#include "base/progress_bar.h"
#include "ingest/plain_hashes.h"
#include "ingest/repeat_counter.h"
#include "ingest/row_mapper.h"

namespace sardine::ingest {
namespace {

constexpr size_t kRowsPerBatch = 4096;
constexpr size_t kBytesPerBatch = size_t{4} << 20;

// Holds one batch of rows. Only the first `count` keys and accesses are in use.
struct Rows {
  std::vector<std::string> keys;
  std::vector<pack::Access> accesses;
  size_t count = 0;
  std::optional<double> progress;
};

// Reads the source in batches, and maps its rows to keys and items.
class Reader {
 public:
  Reader(const Options& options, bool stores_bare_cells)
      : mapper_(options.key, options.columns, options.maps), stores_bare_cells_(stores_bare_cells) {
    SourceOptions source = options.source;
    source.key_columns = mapper_.key_columns();
    source_ = open_source(source);
    if (source_->has_fixed_columns() || !std::filesystem::is_regular_file(source.location)) return;
    // A misspelt column must be found before any row is replaced by one without it.
    std::string key;
    for (pack::Item row; !mapper_.has_seen_all() && source_->next(cells_);) map(key, row);
    mapper_.check_all_were_seen();
    source_ = open_source(source);
  }

  // Reads the next batch into `rows`, which is left empty once the source has ended.
  void fill(Rows& rows) {
    rows.keys.resize(kRowsPerBatch);
    rows.accesses.resize(kRowsPerBatch);
    rows.count = 0;
    for (size_t bytes = 0; rows.count < kRowsPerBatch && bytes < kBytesPerBatch && !ended_; ++rows.count) {
      ended_ = !source_->next(cells_);
      if (ended_) break;
      pack::Item& row = rows.accesses[rows.count].item;
      // One long row must not leave every place in the batch that long.
      if (row.bytes.capacity() > kBytesPerBatch / kRowsPerBatch) std::string().swap(row.bytes);
      map(rows.keys[rows.count], row);
      repeats_.add(rows.keys[rows.count]);
      bytes += row.bytes.size();
      empty_rows_ += row.kind == pack::Item::Kind::kAbsent ? 1 : 0;
    }
    rows.progress = source_->progress();
    // A stream cannot be read twice, so its first batch must show every column.
    mapper_.check_all_were_seen();
  }

  const std::string& key_prefix() const { return mapper_.key_prefix(); }
  uint64_t count_repeats() { return repeats_.count(); }
  uint64_t empty_rows() const { return empty_rows_; }
  const std::string& note() const { return mapper_.note(); }

 private:
  void map(std::string& key, pack::Item& row) {
    try {
      mapper_.map(cells_, source_->has_fixed_columns(), key, row);
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}: {}", source_->place(), error.what()));
    }
    if (!stores_bare_cells_ || !mapper_.has_one_column() || row.bytes.empty()) return;
    ByteReader field(row.bytes);
    field.sized();
    row = {pack::Item::Kind::kString, std::string(field.sized())};
  }

  RowMapper mapper_;
  bool stores_bare_cells_;
  std::unique_ptr<Source> source_;
  std::vector<ColumnValue> cells_;
  RepeatCounter repeats_;
  uint64_t empty_rows_ = 0;
  bool ended_ = false;
};

// Writes batches to the server: packed through a layout, or as plain hashes to a sardine-server.
class Target {
 public:
  explicit Target(Options& options)
      : client_(pack::client_options(options.target)), ttl_ms_(options.ttl_seconds * 1000) {
    std::string& layout = options.target.layout;
    if (options.expected_rows > 0 && layout != "crc32") {
      throw std::runtime_error("--rows goes with --layout crc32, to work out its N");
    }
    if (layout == "crc32" && options.expected_rows == 0) {
      throw std::runtime_error("--layout crc32 needs --rows, or an N as in crc32:100000");
    }
    if (layout.starts_with("crc32") && options.key.find('{', options.key.rfind(':') + 1) == std::string::npos) {
      throw std::runtime_error("with --layout crc32, --key must have a column after its last colon");
    }
    if (layout == "crc32") layout = fmt::format("crc32:{}", pack::crc32_buckets_for(client_, options.expected_rows));
    if (layout != "default" && ttl_ms_ > 0) throw std::runtime_error("the segment and crc32 layouts have no TTLs");
    if (layout == "default" && !resp::info_field(client_.first_info(), "sardine_version").empty()) {
      description_ = fmt::format("{} is a sardine-server: writing plain hashes", client_.name());
      return;
    }
    layout_ = pack::make_layout(client_, options.target);
    const std::string layout_text = layout == "default"
                                        ? "the default layout in namespace " + options.target.name_space
                                        : fmt::format("--layout {} --codec {}", layout, options.target.codec);
    description_ = fmt::format("Packing into {}{}, with {}", client_.is_cluster() ? "the Cluster at " : "",
                               client_.name(), layout_text);
  }

  const std::string& description() const { return description_; }
  std::string advice() { return layout_ ? layout_->advice() : ""; }

  // Writes a batch. If several rows have the same key, the last is written.
  void write(Rows& rows) {
    const int64_t now_ms = layout_ ? layout_->now_ms() : SystemClock().unix_us() / 1000;
    absl::flat_hash_map<absl::string_view, size_t> places(rows.count);
    std::vector<pack::Access*> accesses;
    for (size_t i = 0; i < rows.count; ++i) {
      pack::Access& access = rows.accesses[i];
      access.key = rows.keys[i];
      if (ttl_ms_ > 0 && access.item.kind != pack::Item::Kind::kAbsent) access.item.deadline = now_ms + ttl_ms_;
      const auto [place, is_new] = places.try_emplace(rows.keys[i], accesses.size());
      if (is_new) {
        accesses.push_back(&access);
      } else {
        accesses[place->second] = &access;
      }
    }
    if (layout_) {
      layout_->write(accesses);
    } else {
      write_plain_hashes(client_, accesses);
    }
    for (const pack::Access* access : accesses) {
      if (!access->error.empty()) {
        throw std::runtime_error(fmt::format("cannot write {}: {}", access->key, access->error));
      }
    }
    if (layout_) layout_->maintain();
  }

  int64_t used_bytes() {
    int64_t total = 0;
    for (const Slot slot : client_.one_slot_each()) {
      const Bytes info = client_.call({slot}, {"INFO", "memory"}).text();
      const auto field = [&](Bytes name) { return parse_integer(resp::info_field(info, name)).value_or(0); };
      total += field("used_memory") - field("mem_clients_normal");
    }
    return total;
  }

 private:
  client::Client client_;
  int64_t ttl_ms_;
  std::unique_ptr<pack::Layout> layout_;
  std::string description_;
};

}  // namespace

void run(Options options) {
  Reader reader(options, options.target.layout != "default");
  std::array<Rows, 2> batches;
  // What is wrong with the first rows is found before the target is touched.
  reader.fill(batches[0]);
  options.target.key_prefix = reader.key_prefix();
  Target target(options);
  fmt::print("{}\n", target.description());
  std::fflush(stdout);

  const int64_t bytes_before = target.used_bytes();
  uint64_t written = 0;
  double seconds = 0;
  try {
    ProgressBar progress("rows");
    for (size_t turn = 0; batches[turn].count > 0; turn ^= 1) {
      // If no thread can be had, the next rows are read after these are written.
      auto next = std::async(std::launch::async | std::launch::deferred, [&] { reader.fill(batches[turn ^ 1]); });
      target.write(batches[turn]);
      written += batches[turn].count;
      progress.update(written, batches[turn].progress);
      next.get();
    }
    seconds = progress.seconds();
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(
        fmt::format("{}. The first {} rows are loaded, and it is safe to run again", error.what(), written));
  }

  const auto rows = static_cast<double>(std::max<uint64_t>(written, 1));
  const auto growth = static_cast<double>(std::max<int64_t>(0, target.used_bytes() - bytes_before));
  for (const std::string& remark : {reader.note(), target.advice()}) {
    if (!remark.empty()) fmt::print("{}\n", remark);
  }
  if (reader.empty_rows() > 0) fmt::print("Rows with only NULLs, which have no key: {}\n", reader.empty_rows());
  if (const uint64_t repeats = reader.count_repeats(); repeats > 0) {
    fmt::print("{} repeated {}: the last row with a key is the one kept\n", repeats, repeats == 1 ? "key" : "keys");
  }
  fmt::print("{} rows in {:.1f} s, {:.0f} rows a second, {:.1f} bytes a row added to the server's memory\n", written,
             seconds, static_cast<double>(written) / seconds, growth / rows);
}

}  // namespace sardine::ingest
