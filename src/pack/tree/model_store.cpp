#include "pack/tree/model_store.h"

#include <fmt/core.h>

#include <numeric>
#include <thread>

#include "base/clock.h"
#include "sardine/pack.h"

namespace sardine::pack {
namespace {

using RetryPolicy = client::Client::RetryPolicy;

// The catalogue is a hash with a field for each kind and one for each model.
constexpr int64_t kMaxCatalogueEntries = 256;
// A writer that has just found a flush is given this long to put its model back.
constexpr int kSearches = 5;
constexpr int kSearchesWithoutRest = 2;
constexpr auto kRestBetweenSearches = std::chrono::milliseconds(100);
constexpr int64_t kMissingForUs = 2'000'000;

}  // namespace

Bytes ModelStore::key_of(size_t tag, ModelName name) { return tree_.own_key(tag, 'm', fmt::format("{:08x}", name)); }

std::vector<size_t> ModelStore::one_tag_each() const {
  const size_t primaries = client_.one_slot_each().size();
  std::vector<size_t> tags;
  std::set<const client::Node*> seen;
  for (size_t tag = 0; tag < kTags && tags.size() < primaries; ++tag) {
    if (seen.insert(client_.owner_of(tree_.slot(tag))).second) tags.push_back(tag);
  }
  return tags;
}

std::optional<std::string> ModelStore::fetch(ModelName name, std::span<const size_t> tags) {
  batch_.clear();
  for (const size_t tag : tags) batch_.add({tree_.slot(tag)}, {"GET", key_of(tag, name)});
  client_.run(batch_, RetryPolicy::kNone);
  for (size_t i = 0; i < tags.size(); ++i) {
    if (!batch_[i].is_error() && !batch_[i].is_null() && model_name_of(batch_[i].text()) == name) {
      return std::string(batch_[i].text());
    }
  }
  return std::nullopt;
}

const StoredModel& ModelStore::get(ModelName name) {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  const int64_t now_us = SystemClock().steady_us();
  std::erase_if(missing_until_us_, [&](const auto& missing) { return missing.second < now_us; });
  // Resharding may have moved every copy.
  std::vector<size_t> all_tags(client_.is_cluster() ? kTags : 1);
  std::iota(all_tags.begin(), all_tags.end(), 0);
  for (int searches = 0; searches < kSearches && !missing_until_us_.contains(name); ++searches) {
    if (searches >= kSearchesWithoutRest) std::this_thread::sleep_for(kRestBetweenSearches);
    if (auto bytes = fetch(name, searches == 0 ? one_tag_each() : all_tags)) {
      auto model = RowModel::read(*bytes);
      return known_[name] = {name, std::move(*bytes), std::move(model)};
    }
  }
  missing_until_us_.try_emplace(name, SystemClock().steady_us() + kMissingForUs);
  throw Error(fmt::format("the value cannot be decoded, as the backend has lost model {:08x}", name));
}

const StoredModel* ModelStore::newest_for(Bytes kind) {
  try {
    const resp::Reply name = client_.call({tree_.slot(0)}, {"HGET", tree_.own_key(0, 'c', {}), kind});
    if (name.is_null()) return nullptr;
    const StoredModel* model = &get(static_cast<ModelName>(name.integer()));
    return ensure_present({model}, RetryPolicy::kFull).empty() ? model : nullptr;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

const StoredModel* ModelStore::publish(Bytes kind, std::unique_ptr<RowModel> model) {
  Buffer bytes;
  model->write(bytes);
  const ModelName name = model_name_of(bytes.view());
  const std::string catalogue(tree_.own_key(0, 'c', {}));
  const std::string number = std::to_string(name);
  try {
    if (client_.call({tree_.slot(0)}, {"HLEN", catalogue}).integer() >= kMaxCatalogueEntries) return nullptr;
    if (!known_.contains(name)) {
      if (const auto other = fetch(name, one_tag_each()); other && *other != bytes.view()) return nullptr;
      known_[name] = {name, std::string(bytes.view()), std::move(model)};
    }
    const StoredModel* stored = &known_[name];
    if (stored->bytes != bytes.view() || !ensure_present({stored}, RetryPolicy::kFull).empty()) return nullptr;
    client_.call({tree_.slot(0)}, {"HSET", catalogue, kind, number, number, kind});
    return stored;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

std::string ModelStore::ensure_present(const std::set<const StoredModel*>& models, RetryPolicy retry_policy) {
  if (models.empty()) return {};
  std::vector<std::pair<size_t, const StoredModel*>> copies;
  batch_.clear();
  for (const size_t tag : one_tag_each()) {
    for (const StoredModel* model : models) {
      copies.emplace_back(tag, model);
      batch_.add({tree_.slot(tag)}, {"EXISTS", key_of(tag, model->name)});
    }
  }
  client_.run(batch_, retry_policy);
  client::Batch repairs;
  for (size_t i = 0; i < copies.size(); ++i) {
    const auto [tag, model] = copies[i];
    if (batch_[i].is_error()) return std::string(batch_[i].text());
    if (batch_[i].integer() == 0) repairs.add({tree_.slot(tag)}, {"SET", key_of(tag, model->name), model->bytes, "NX"});
  }
  client_.run(repairs, retry_policy);
  for (size_t i = 0; i < repairs.size(); ++i) {
    if (repairs[i].is_error()) return std::string(repairs[i].text());
  }
  return {};
}

void ModelStore::ensure_all_present() {
  std::set<const StoredModel*> all;
  for (const auto& [name, model] : known_) all.insert(&model);
  ensure_present(all, RetryPolicy::kNone);
}

}  // namespace sardine::pack
