#include "transfer/pass.h"

#include "base/clock.h"
#include "base/split_words.h"
#include "transfer/dump_file.h"
#include "transfer/parts.h"

namespace sardine::transfer {
namespace {

constexpr size_t kPassedOverLikeAKey = 4;

// At a low rate batches are small, so that the load is even.
size_t keys_in_batch(const Ends& ends) {
  constexpr size_t kBatchesPerSecond = 10;
  return std::clamp<size_t>(ends.rate.most_per_second() / kBatchesPerSecond, 1, Batch::kMaxKeys);
}

// A library's first line is like "#!lua name=mine".
std::string name_of_library(Bytes code) {
  constexpr Bytes kName = "name=";
  for (const std::string& word : split_words(code.substr(0, code.find('\n'))).value_or(std::vector<std::string>())) {
    if (word.starts_with(kName)) return word.substr(kName.size());
  }
  return {};
}

class LivePass final : public Pass {
 public:
  LivePass(Ends& ends, Source& source, Filter filter, Dataset::Scope scope)
      : ends_(ends), source_(source), filter_(std::move(filter)), scope_(scope), counts_(source.dataset->key_counts()) {
    for (const auto& [database, count] : counts_) expected_keys_ += count;
  }

  bool next(Batch& batch) override {
    if (unread_.records.empty() && !list_more()) return false;
    std::vector<Record>& unread = unread_.records;
    const auto end = unread.begin() + static_cast<ptrdiff_t>(source_.dataset->read(unread_.database, unread));
    batch.database = unread_.database;
    batch.records.assign(std::move_iterator(unread.begin()), std::move_iterator(end));
    unread.erase(unread.begin(), end);
    ends_.rate.pay(work_of(batch.records));
    std::erase_if(batch.records,
                  [](const Record& record) { return record.value.is_absent() && record.obstacle.empty(); });
    return true;
  }

  std::optional<double> progress() const override {
    if (expected_keys_ == 0 || ends_.pattern != "*") return std::nullopt;
    return static_cast<double>(listed_keys_) / static_cast<double>(expected_keys_);
  }

  Libraries libraries() override { return source_.dataset->libraries(); }

 private:
  bool list_more() {
    std::vector<std::string> keys;
    while (!listing_ || !listing_(keys_in_batch(ends_), keys)) {
      check_is_current(*source_.dataset);
      if (counts_.empty()) return false;
      unread_.database = counts_.extract(counts_.begin()).key();
      listing_ = source_.dataset->list(unread_.database, scope_);
    }
    listed_keys_ += keys.size();
    // The server looks at about as many keys as were asked for, however few of them it lists.
    ends_.rate.pay((keys_in_batch(ends_) - std::min(keys.size(), keys_in_batch(ends_))) / kPassedOverLikeAKey);
    std::erase_if(keys, [&](Bytes key) { return !ends_.covers(source_, key); });
    unread_.records = records_for(keys);
    if (filter_) filter_(unread_);
    return true;
  }

  Ends& ends_;
  Source& source_;
  Filter filter_;
  Dataset::Scope scope_;
  std::map<int, uint64_t> counts_;  // Of the databases that have not been begun.
  Dataset::Listing listing_;
  Batch unread_;
  uint64_t expected_keys_ = 0;
  uint64_t listed_keys_ = 0;
};

class DumpPass final : public Pass {
 public:
  DumpPass(Ends& ends, const Source& source, Filter filter)
      : ends_(ends), source_(source), filter_(std::move(filter)), file_(source.path), key_(file_.next_key()) {}

  bool next(Batch& batch) override {
    if (key_ == nullptr) return false;
    const uint64_t database = key_->database;
    const int64_t now_ms = SystemClock().unix_us() / 1000;
    batch.database = static_cast<int>(std::min<uint64_t>(database, INT32_MAX));
    batch.records.clear();
    size_t bytes = 0;
    for (size_t left = keys_in_batch(ends_); left > 0 && bytes < Batch::kMaxBytes; --left) {
      if (key_ == nullptr || key_->database != database) break;
      const bool has_expired = key_->deadline != rdb::ValueSink::kPermanent && key_->deadline <= now_ms;
      if (has_expired || !ends_.covers(source_, key_->name)) {
        file_.copy_value([](Bytes) {});
      } else {
        bytes += batch.records.emplace_back(read_record()).value.size();
      }
      key_ = file_.next_key();
    }
    if (filter_) filter_(batch);
    ends_.rate.pay(work_of(batch.records));
    return true;
  }

  std::optional<double> progress() const override { return file_.progress(); }

  Libraries libraries() override {
    Libraries all;
    for (const std::string& code : file_.reader().libraries()) all[name_of_library(code)] = code;
    return all;
  }

 private:
  Record read_record() {
    if (rdb::is_template_hash(key_->type)) {
      // Its bytes would mean nothing apart from the dump, which has the field names elsewhere.
      PartRecorder parts;
      file_.read_value(parts);
      return {std::string(key_->name), parts.finish(), key_->deadline};
    }
    Record record = {std::string(key_->name), Value(Value::Form::kPayload, file_.reader().version()), key_->deadline};
    const auto type = static_cast<char>(key_->type);
    record.value.append({&type, 1});
    file_.copy_value([&](Bytes piece) { record.value.append(piece); });
    return record;
  }

  Ends& ends_;
  const Source& source_;
  Filter filter_;
  DumpFile file_;
  const rdb::Reader::Key* key_;  // The key whose value is next in the file, or null at its end.
};

}  // namespace

std::unique_ptr<Pass> Pass::begin(Ends& ends, Source& source, Filter filter, bool wants_only_streams) {
  const Dataset::Scope scope = {ends.pattern, wants_only_streams};
  if (source.dataset) return std::make_unique<LivePass>(ends, source, std::move(filter), scope);
  return std::make_unique<DumpPass>(ends, source, std::move(filter));
}

size_t work_of(std::span<const Record> records) {
  constexpr uint64_t kBytesLikeAKey = 1024;
  uint64_t bytes = 0;
  for (const Record& record : records) bytes += record.value.size();
  return records.size() + bytes / kBytesLikeAKey;
}

}  // namespace sardine::transfer
