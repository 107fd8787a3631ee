#include "transfer/packed_dataset.h"

#include <absl/container/flat_hash_set.h>

#include "base/words.h"
#include "pack/tree/tree_layout.h"
#include "transfer/errors.h"
#include "transfer/parts.h"

namespace sardine::transfer {
namespace {

using Kind = pack::Item::Kind;

// A packed string may be large, and its size is not known until it has been read. So reading starts with few keys.
constexpr size_t kFewestReadAtOnce = 16;
constexpr size_t kRowPieceBytes = size_t{256} * 1024;

// Holds an access for each of some keys.
struct Accesses {
  void add(Bytes key) { pointers.push_back(&all.emplace_back(pack::Access{key})); }

  std::deque<pack::Access> all;
  std::vector<pack::Access*> pointers;
};

// Turns a value into an item. The item gets only the start of a large hash.
class ItemBuilder final : public rdb::ValueSink {
 public:
  ItemBuilder(pack::Item& item, int64_t now_ms) : item_(item), now_ms_(now_ms) {}

  void string_piece(Bytes piece) override {
    item_.kind = Kind::kString;
    item_.bytes += piece;
  }
  void field(Bytes name, Bytes value, int64_t deadline) override {
    if (deadline != kPermanent) {
      if (deadline > now_ms_) obstacle = "a namespace holds no TTLs on fields";
      return;
    }
    item_.kind = Kind::kRow;
    if (item_.bytes.size() >= kRowPieceBytes) {
      has_more_fields = true;
    } else if (!may_repeat || names_.emplace(name).second) {
      item_.add_field(name, value);
    }
  }
  void list_element(Bytes /*text*/) override { obstacle = kOtherType; }
  void set_member(Bytes /*member*/) override { obstacle = kOtherType; }
  void scored_member(Bytes /*member*/, double /*score*/) override { obstacle = kOtherType; }
  void stream_history(const StreamHistory& /*history*/) override { obstacle = kOtherType; }

  static constexpr Bytes kOtherType = "a namespace holds only strings and hashes";

  bool may_repeat = false;  // A scan may give a field twice.
  bool has_more_fields = false;
  Bytes obstacle;

 private:
  pack::Item& item_;
  int64_t now_ms_;
  absl::flat_hash_set<std::string> names_;
};

// Gathers a hash's fields that have no deadline into pieces, as names and values in turn.
class FieldPieces final : public rdb::ValueSink {
 public:
  explicit FieldPieces(FunctionRef<void(Words)> take) : take_(take) {}

  void field(Bytes name, Bytes value, int64_t deadline) override {
    // The backend's script puts a command's words on Lua's stack.
    constexpr size_t kMostWords = 2000;
    if (deadline != kPermanent) return;
    words_.emplace_back(name);
    words_.emplace_back(value);
    bytes_ += name.size() + value.size();
    if (bytes_ >= kRowPieceBytes || words_.size() >= kMostWords) flush();
  }
  void flush() {
    if (!words_.empty()) take_(std::vector<Bytes>(words_.begin(), words_.end()));
    words_.clear();
    bytes_ = 0;
  }

 private:
  FunctionRef<void(Words)> take_;
  std::vector<std::string> words_;
  size_t bytes_ = 0;
};

Value value_of(const pack::Item& item) {
  if (item.kind == Kind::kAbsent) return {};
  rdb::Output out(false);
  if (item.kind == Kind::kString) {
    out.type(rdb::ValueType::kString);
    out.string(item.bytes);
  } else {
    out.type(rdb::ValueType::kHash);
    out.length(item.field_count());
    item.for_each_field([&](Bytes name, Bytes text) {
      out.string(name);
      out.string(text);
    });
  }
  Value value(Value::Form::kPayload, rdb::kCommonVersion);
  value.append(out.buffer().view());
  return value;
}

class PackedDataset final : public Dataset {
 public:
  PackedDataset(const client::Client::Options& address, Bytes name_space, pack::Use use)
      : client_(address), name_space_(name_space), prefix_(name_space_ + ":{") {
    if (pack::is_gateway(client_)) {
      throw std::runtime_error(client_.name() + " is a gateway. With a namespace, give the address of its backend");
    }
    layout_.emplace(client_, name_space, use);
  }

  std::string name() const override { return fmt::format("namespace {} of {}", name_space_, client_.name()); }
  client::Client& client() override { return client_; }
  Bytes backend_prefix() const override { return prefix_; }
  std::optional<int> only_database() const override { return 0; }
  std::map<int, uint64_t> key_counts() override { return {{0, 0}}; }

  Listing list(int /*database*/, Scope /*scope*/) override {
    return [this, cursor = std::optional<uint64_t>()](size_t count, std::vector<std::string>& keys) mutable {
      keys.clear();
      if (cursor == 0) return false;
      try {
        cursor = layout_->scan(cursor.value_or(0), count, keys);
      } catch (const pack::Error& error) {
        throw_error_of(name(), error.what());
      }
      return true;
    };
  }

  std::vector<Presence> find(int /*database*/, std::span<const Record> records) override {
    std::vector<Presence> found;
    while (found.size() < records.size()) {
      for (const pack::Access& access : read_some(records.subspan(found.size())).all) {
        const Presence if_there = access.item.kind == Kind::kLargeRow ? Presence::kUnsure : Presence::kWhole;
        found.push_back(access.item.kind == Kind::kAbsent ? Presence::kAbsent : if_there);
      }
    }
    return found;
  }

  size_t read(int /*database*/, std::span<Record> records) override {
    size_t done = 0;
    for (uint64_t bytes = 0; done < records.size() && bytes < Batch::kMaxBytes / 2;) {
      for (const pack::Access& access : read_some(records.subspan(done)).all) {
        if (bytes >= Batch::kMaxBytes) break;
        Record& record = records[done++];
        record.value = access.item.kind == Kind::kLargeRow ? read_large_row(record.key) : value_of(access.item);
        record.deadline = access.item.deadline;
        bytes += record.value.size();
      }
    }
    return done;
  }

  void write(int /*database*/, std::span<Record* const> records) override {
    Accesses accesses;
    std::vector<const Record*> large_rows;
    size_t bytes = 0;
    for (Record* record : records) {
      pack::Item item = {.deadline = record->deadline};
      ItemBuilder builder(item, layout_->now_ms());
      builder.may_repeat = !record->value.whole_payload();
      if (!record->value.is_absent() && !record->value.is_foreign()) record->value.read(builder);
      record->obstacle = record->value.is_foreign() ? ItemBuilder::kOtherType : builder.obstacle;
      if (!record->obstacle.empty()) continue;
      if (builder.has_more_fields) large_rows.push_back(record);
      bytes += item.bytes.size();
      accesses.add(record->key);
      accesses.all.back().item = item.kind == Kind::kAbsent ? pack::Item() : std::move(item);
      // A value that was compressed is much larger here.
      if (bytes < Batch::kMaxBytes) continue;
      commit(accesses);
      accesses = {};
      bytes = 0;
    }
    commit(accesses);
    for (const Record* record : large_rows) add_all_fields(*record);
    layout_->maintain();
  }

 private:
  void check(const Accesses& accesses) const {
    for (const pack::Access& access : accesses.all) {
      if (!access.error.empty()) throw_error_of(name(), access.error);
    }
  }

  void commit(const Accesses& accesses) {
    layout_->write(accesses.pointers);
    check(accesses);
  }

  // Reads the first records' items, as many as the sizes of the last ones suggest will fit in memory.
  Accesses read_some(std::span<const Record> records) {
    Accesses accesses;
    for (const Record& record : records.first(std::min(records.size(), read_at_once_))) accesses.add(record.key);
    layout_->read(accesses.pointers);
    check(accesses);
    size_t bytes = 1;
    for (const pack::Access& access : accesses.all) bytes += access.item.bytes.size();
    read_at_once_ = std::clamp(accesses.all.size() * Batch::kMaxBytes / bytes, kFewestReadAtOnce,
                               std::min(2 * read_at_once_, Batch::kMaxKeys));
    return accesses;
  }

  Value read_large_row(Bytes key) {
    PartRecorder parts;
    std::string cursor = "0";
    do {
      const std::string from = cursor;
      cursor = "0";
      const std::array<Bytes, 3> arguments = {from, "COUNT", "500"};
      const auto take_page = [&](resp::Reply reply) {
        const std::vector<resp::Reply> page = checked(name(), reply).elements();
        cursor = page.at(0).text();
        const std::vector<resp::Reply> words = page.at(1).elements();
        for (size_t i = 0; i + 1 < words.size(); i += 2) {
          parts.field(words[i].text(), words[i + 1].text(), rdb::ValueSink::kPermanent);
        }
      };
      layout_->read_large_rows(std::array{pack::RowRead{key, {"hscan", arguments, take_page}}});
    } while (cursor != "0");
    return parts.finish();
  }

  // Adds a hash's fields to the large row that was written with its start.
  void add_all_fields(const Record& record) {
    const auto add = [&](Words fields) {
      for (Accesses one; one.all.empty() || one.all[0].has_conflict;) {
        one = read_some({&record, 1});
        pack::Access& access = one.all[0];
        // The row has expired, or somebody has replaced it.
        if (access.item.kind != Kind::kLargeRow) return;
        access.is_guarded = access.is_kept = true;
        access.row_commands.push_back({"hset", fields, [&](resp::Reply reply) {
                                         if (reply.is_error()) access.error = reply.text();
                                       }});
        commit(one);
      }
    };
    FieldPieces pieces(add);
    record.value.read(pieces);
    pieces.flush();
  }

  client::Client client_;
  std::string name_space_;
  std::string prefix_;
  std::optional<pack::TreeLayout> layout_;
  size_t read_at_once_ = kFewestReadAtOnce;
};

}  // namespace

std::unique_ptr<Dataset> open_namespace(const client::Client::Options& address, Bytes name_space, pack::Use use) {
  return std::make_unique<PackedDataset>(address, name_space, use);
}

}  // namespace sardine::transfer
