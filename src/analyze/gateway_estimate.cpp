#include "analyze/gateway_estimate.h"

#include <absl/container/flat_hash_map.h>

#include <cmath>
#include <deque>

#include "base/ascii.h"
#include "pack/format_v1/key_format.h"
#include "pack/format_v1/payload.h"
#include "pack/tree/model_publisher.h"

namespace sardine::analyze {
namespace {

using pack::Record;

// A run gets a bucket of its own from this many entries on, as in the script that writes to the backend.
constexpr size_t kSmallestRun = 12;
constexpr double kEntriesPerLeaf = 57;
constexpr size_t kLeastDenseRun = 90;
constexpr size_t kLargestSmallRunBytes = 1024;
// A bucket's name starts with the default namespace, a tag and a few more characters.
constexpr size_t kRootBytes = 16;
// This factor allows for size classes, and for slabs that buckets have grown out of.
constexpr double kLeafSlack = 1.15;
// These allow for the script, and for a first slab and cache in each size class.
constexpr double kStartingBytes = 1'200'000;
constexpr double kStartingBytesPerEntry = 2000;

// Keeps published models in memory in place of a backend, and adds up their stored size.
class LocalModels final : public pack::ModelCatalogue {
 public:
  const pack::StoredModel* newest_for(Bytes /*kind*/) override { return nullptr; }
  const pack::StoredModel* publish(Bytes /*kind*/, std::unique_ptr<pack::RowModel> model) override {
    Buffer bytes;
    model->write(bytes);
    stored_bytes += bytes.size();
    return &models_.emplace_back(0, "", std::move(model));
  }

  size_t stored_bytes = 0;

 private:
  std::deque<pack::StoredModel> models_;
};

// Makes an item of a sampled key, and returns whether the gateway would pack it.
bool to_item(const SampledKey& key, pack::Item& item) {
  if (key.type != Type::kString && key.type != Type::kHash) return false;
  item.clear();
  item.kind = key.type == Type::kString ? pack::Item::Kind::kString : pack::Item::Kind::kRow;
  item.deadline = key.deadline;
  for_each_element(key.elements, [&](const Element& element) {
    if (key.type == Type::kString) {
      item.bytes += element.value;
    } else {
      item.add_field(element.name, element.value);
    }
  });
  return !pack::is_large_row(item);
}

// In a run, a bare value is stored without the letters before its number.
Bytes without_stem(Bytes record) {
  const auto* digits = std::ranges::find_if(record, is_digit);
  return Record::is_bare(record) && digits != record.end() && std::all_of(digits, record.end(), is_digit)
             ? Bytes(digits, record.end())
             : record;
}

// Adds up the size of the keys that have the same group, both as they would be in a leaf and as they would be in a run.
struct Group {
  void add(const pack::Field& field, Bytes record) {
    ++keys;
    for (size_t part = 0; part < Record::part_count(record); ++part) {
      ++entries;
      const Bytes text = record.substr(part * Record::kPartBytes, Record::kPartBytes);
      leaf_bytes +=
          static_cast<uint32_t>(field.bytes().size() + (part == 0 ? 2 : 3) + RedisModel::listpack_entry_bytes(text));
      const Bytes text_in_run = part == 0 ? without_stem(text) : text;
      run_bytes += static_cast<uint32_t>((part == 0 ? 2 : 3) + RedisModel::listpack_entry_bytes(text_in_run));
    }
  }

  uint32_t keys = 0;
  uint32_t entries = 0;
  uint32_t leaf_bytes = 0;
  uint32_t run_bytes = 0;
  uint32_t name_bytes = 0;
};

// Adds up what the backend would hold.
struct Ledger {
  void add(const Group& group, const RedisModel& model) {
    keys += group.keys;
    if (group.entries < kSmallestRun) {
      leaf_entries += group.entries;
      leaf_bytes += group.leaf_bytes;
      return;
    }
    keys_in_runs += group.keys;
    ++leaf_entries;
    leaf_bytes += group.name_bytes + 6;
    const size_t bytes = model.key_bytes(kRootBytes + group.name_bytes, false, RedisModel::listpack_of(group.run_bytes),
                                         Encoding::kListpack);
    // Sparse ids are taken to arrive in no order. Small runs then grow side by side, and strand slabs as they go.
    const bool is_scattered = group.keys < kLeastDenseRun && group.run_bytes < kLargestSmallRunBytes;
    own_bytes += is_scattered ? bytes + bytes * 2 / 5 : bytes;
  }

  size_t keys = 0;
  size_t keys_in_runs = 0;
  size_t leaf_entries = 0;
  size_t leaf_bytes = 0;
  size_t own_bytes = 0;
};

}  // namespace

GatewayEstimate::GatewayEstimate(const Tally& tally, const RedisModel& model) {
  LocalModels models;
  pack::ModelPublisher publisher(models);
  absl::flat_hash_map<size_t, Group> groups;
  Ledger ledger;
  size_t weight = 0;
  pack::Item item;
  tally.sample.for_each([&](const SampledKey& key) {
    if (!to_item(key, item)) return;
    weight += key.weight();
    const pack::StoredModel* learned = nullptr;
    if (pack::suits_a_model(item)) {
      pack::ModelPublisher::Kind& kind = publisher.kind_of(key.name, key.type == Type::kHash);
      pack::ModelPublisher::observe(kind, item);
      // Otherwise most of the sample would be coded before a better model was ready, as few real writes are.
      publisher.train_and_publish(/*awaits_training=*/true);
      learned = kind.model();
    }
    const pack::Field field(key.name);
    Scratch payload;
    Scratch record;
    const pack::Form form = encode_payload(item, learned, payload);
    Record{form, item.deadline, field.is_digest() ? std::optional(key.name) : std::nullopt, payload.view()}.append_to(
        record, Record::kMaxParts, 0);
    const bool overflows = Record::overflows(record.view());
    if (overflows) {
      ledger.own_bytes +=
          model.key_bytes(kRootBytes + field.bytes().size(), false, RedisModel::string_of(record.size()), {});
    }

    Group lone;
    Group& group = field.is_member() ? groups[std::hash<Bytes>()(field.group())] : lone;
    group.name_bytes = static_cast<uint32_t>(field.group().size());
    group.add(field, record.view().substr(0, overflows ? Record::kStubBytes : Bytes::npos));
    if (!field.is_member()) ledger.add(lone, model);
  });
  if (weight == 0) return;
  for (const auto& [name, group] : groups) ledger.add(group, model);

  const double scale = tally.scaled(tally.packable_weight) / static_cast<double>(weight);
  bytes = static_cast<double>(models.stored_bytes) +
          scale * (static_cast<double>(ledger.own_bytes) + kLeafSlack * static_cast<double>(ledger.leaf_bytes));
  leaf_entries = scale * static_cast<double>(ledger.leaf_entries);
  share_in_runs = static_cast<double>(ledger.keys_in_runs) / static_cast<double>(ledger.keys);
}

double GatewayEstimate::shared_bytes(double entries, const RedisModel& model) {
  constexpr auto kTags = static_cast<double>(pack::kTags);
  const double leaves = std::max(entries / kEntriesPerLeaf, kTags * (1 - std::exp(-entries / kTags)));
  // A leaf that is split stays as a key, and has four new leaves below it.
  const double keys = leaves + std::max(0.0, leaves - kTags) / 3;
  return std::min(kStartingBytes, entries * kStartingBytesPerEntry) +
         keys *
             static_cast<double>(model.key_bytes(kRootBytes, false, RedisModel::listpack_of(0), Encoding::kListpack));
}

}  // namespace sardine::analyze
