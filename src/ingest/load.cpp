#include "ingest/load.h"

#include <fmt/format.h>

#include <filesystem>
#include <future>

#include "base/progress_bar.h"
#include "ingest/pruner.h"
#include "ingest/repeat_counter.h"
#include "ingest/row_mapper.h"

namespace sardine::ingest {
namespace {

constexpr size_t kRowsPerBatch = 4096;
constexpr size_t kBytesPerBatch = size_t{4} << 20;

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

  const RowMapper& mapper() const { return mapper_; }
  uint64_t count_repeats() { return repeats_.count(); }
  uint64_t empty_rows() const { return empty_rows_; }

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

void print_first_rows(const Rows& rows) {
  constexpr size_t kShownRows = 3;
  constexpr size_t kShownBytes = 60;
  const auto shown = [](Bytes text) {
    return fmt::format("{:?}{}", text.substr(0, kShownBytes), text.size() > kShownBytes ? "..." : "");
  };
  for (size_t i = 0; i < std::min(rows.count, kShownRows); ++i) {
    const pack::Item& item = rows.accesses[i].item;
    fmt::print("{}\n", shown(rows.keys[i]));
    if (item.kind == pack::Item::Kind::kString) {
      fmt::print("  {}\n", shown(item.bytes));
    } else {
      item.for_each_field([&](Bytes name, Bytes value) { fmt::print("  {}: {}\n", shown(name), shown(value)); });
    }
  }
}

void prune(Pruner& pruner, const Options& options) {
  const uint64_t count = pruner.count(options.is_forced);
  if (!options.is_dry_run && count > 0) pruner.remove();
  fmt::print("Keys that {} removed, since their rows have left the table: {}\n",
             options.is_dry_run ? "would be" : "were", count);
}

}  // namespace

void run(Options options) {
  Reader reader(options, options.target.layout != "default");
  std::array<Rows, 2> batches;
  // What is wrong with the first rows is found before the target is touched.
  reader.fill(batches[0]);
  options.target.key_prefix = reader.mapper().key_prefix();
  Target target(options);
  fmt::print("{}{}\n", options.is_dry_run ? "Dry run. " : "", target.description());
  if (options.is_dry_run) print_first_rows(batches[0]);
  std::fflush(stdout);
  std::optional<Pruner> pruner;
  if (options.prunes) pruner.emplace(target, reader.mapper());

  const int64_t bytes_before = target.used_bytes();
  uint64_t written = 0;
  double seconds = 0;
  try {
    ProgressBar progress("rows");
    for (size_t turn = 0; batches[turn].count > 0; turn ^= 1) {
      // If no thread can be had, the next rows are read after these are written.
      auto next = std::async(std::launch::async | std::launch::deferred, [&] { reader.fill(batches[turn ^ 1]); });
      if (!options.is_dry_run) target.write(batches[turn]);
      if (pruner) pruner->note_loaded(batches[turn]);
      written += batches[turn].count;
      progress.update(written, batches[turn].progress);
      next.get();
    }
    seconds = progress.seconds();
  } catch (const std::runtime_error& error) {
    if (options.is_dry_run) throw;
    throw std::runtime_error(
        fmt::format("{}. The first {} rows are loaded, and it is safe to run again", error.what(), written));
  }

  const auto rows = static_cast<double>(std::max<uint64_t>(written, 1));
  const auto growth = static_cast<double>(std::max<int64_t>(0, target.used_bytes() - bytes_before));
  for (const std::string& remark : {reader.mapper().note(), target.advice()}) {
    if (!remark.empty()) fmt::print("{}\n", remark);
  }
  if (reader.empty_rows() > 0) fmt::print("Rows with only NULLs, which have no key: {}\n", reader.empty_rows());
  if (const uint64_t repeats = reader.count_repeats(); repeats > 0) {
    fmt::print("{} repeated {}: the last row with a key is the one kept\n", repeats, repeats == 1 ? "key" : "keys");
  }
  if (options.is_dry_run) {
    fmt::print("{} rows would be loaded. Nothing was written\n", written);
  } else {
    fmt::print("{} rows in {:.1f} s, {:.0f} rows a second, {:.1f} bytes a row added to the server's memory\n", written,
               seconds, static_cast<double>(written) / seconds, growth / rows);
  }
  if (pruner) prune(*pruner, options);
}

}  // namespace sardine::ingest
