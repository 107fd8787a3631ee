#include "pack/tree/model_store.h"

#include <fmt/core.h>

#include <numeric>

#include "base/clock.h"
#include "net/waiter.h"
#include "sardine/pack.h"

namespace sardine::pack {
namespace {

using RetryPolicy = client::Client::RetryPolicy;

// The catalogue is a hash with a field for each kind and one for each model.
constexpr int64_t kMaxCatalogueEntries = 256;
// A writer that has just found a flush is given this long to put its model back.
constexpr int kSearches = 6;
constexpr int kSearchesWithoutRest = 3;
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

size_t ModelStore::first_tag_beside(size_t tag) const {
  size_t first = 0;
  while (client_.owner_of(tree_.slot(first)) != client_.owner_of(tree_.slot(tag))) ++first;
  return first;
}

RetryPolicy ModelStore::policy_for_others() const {
  return client_.is_cluster() ? RetryPolicy::kGlance : RetryPolicy::kNone;
}

std::optional<std::string> ModelStore::fetch(ModelName name, std::span<const size_t> tags, RetryPolicy retry_policy) {
  client::Batch batch;
  for (const size_t tag : tags) batch.add({tree_.slot(tag)}, {"GET", key_of(tag, name)});
  client_.run(batch, retry_policy);
  for (size_t i = 0; i < tags.size(); ++i) {
    if (!batch[i].is_error() && !batch[i].is_null() && model_name_of(batch[i].text()) == name) {
      return std::string(batch[i].text());
    }
  }
  return std::nullopt;
}

const StoredModel& ModelStore::get(ModelName name, size_t tag) {
  if (const auto found = known_.find(name); found != known_.end()) return found->second;
  const int64_t now_us = SystemClock().steady_us();
  std::erase_if(missing_until_us_, [&](const auto& missing) { return missing.second < now_us; });
  // The value's own primary should have a copy, but resharding may have moved every one.
  std::vector<size_t> tags = {first_tag_beside(tag)};
  for (int searches = 0; searches < kSearches && !missing_until_us_.contains(name); ++searches) {
    if (searches >= kSearchesWithoutRest) net::rest(kRestBetweenSearches);
    if (auto bytes = fetch(name, tags, searches == 0 ? RetryPolicy::kNone : policy_for_others())) {
      auto model = RowModel::read(*bytes);
      return known_.try_emplace(name, StoredModel{name, std::move(*bytes), std::move(model)}).first->second;
    }
    tags = one_tag_each();
    if (searches == 0 || !client_.is_cluster()) continue;
    tags.resize(kTags);
    std::iota(tags.begin(), tags.end(), 0);
  }
  missing_until_us_.try_emplace(name, SystemClock().steady_us() + kMissingForUs);
  throw Error(fmt::format("the value cannot be decoded, as the backend has lost model {:08x}", name));
}

std::optional<int64_t> ModelStore::ask_catalogue(Bytes command, std::initializer_list<Bytes> arguments) {
  client::Batch batch;
  batch.add({tree_.slot(0)}, {command, tree_.own_key(0, 'c', {})}, arguments);
  client_.run(batch, policy_for_others());
  return batch[0].is_error() ? std::nullopt : parse_integer(batch[0].text());
}

const StoredModel* ModelStore::newest_for(Bytes kind) {
  const auto name = ask_catalogue("HGET", {kind});
  try {
    return name ? &get(static_cast<ModelName>(*name), 0) : nullptr;
  } catch (const std::runtime_error&) {
    return nullptr;
  }
}

// If the catalogue's primary is down, the model is used all the same, and other processes train their own.
const StoredModel* ModelStore::publish(Bytes kind, std::unique_ptr<RowModel> model) {
  Buffer bytes;
  model->write(bytes);
  const ModelName name = model_name_of(bytes.view());
  if (ask_catalogue("HLEN", {}).value_or(0) >= kMaxCatalogueEntries) return nullptr;
  if (const auto other = fetch(name, one_tag_each(), policy_for_others()); other && *other != bytes.view())
    return nullptr;
  const StoredModel& stored =
      known_.try_emplace(name, StoredModel{name, std::string(bytes.view()), std::move(model)}).first->second;
  if (stored.bytes != bytes.view()) return nullptr;
  std::vector<Need> needs;
  for (const size_t tag : one_tag_each()) needs.emplace_back(tag, &stored);
  ensure_present(needs, policy_for_others());
  const std::string number = std::to_string(name);
  if (placed_.contains({client_.owner_of(tree_.slot(0)), &stored})) ask_catalogue("HSET", {kind, number, number, kind});
  return &stored;
}

std::string ModelStore::place(std::span<const Need> needs) {
  std::vector<Need> unseen;
  for (const auto& [tag, model] : needs) {
    if (!placed_.contains({client_.owner_of(tree_.slot(tag)), model})) unseen.emplace_back(tag, model);
  }
  return ensure_present(unseen, RetryPolicy::kFull);
}

std::string ModelStore::ensure_present(std::span<const Need> needs, RetryPolicy retry_policy) {
  if (needs.empty()) return {};
  std::set<std::pair<const client::Node*, const StoredModel*>> seen;
  std::vector<Need> copies;
  client::Batch batch;
  for (const auto& [value_tag, model] : needs) {
    if (!seen.emplace(client_.owner_of(tree_.slot(value_tag)), model).second) continue;
    const size_t tag = copies.emplace_back(first_tag_beside(value_tag), model).first;
    batch.add({tree_.slot(tag)}, {"EXISTS", key_of(tag, model->name)});
  }
  client_.run(batch, retry_policy);
  client::Batch repairs;
  for (size_t i = 0; i < copies.size(); ++i) {
    const auto [tag, model] = copies[i];
    if (batch[i].text() == "0") repairs.add({tree_.slot(tag)}, {"SET", key_of(tag, model->name), model->bytes, "NX"});
  }
  client_.run(repairs, retry_policy);
  std::string error;
  for (size_t i = 0, repaired = 0; i < copies.size(); ++i) {
    const resp::Reply reply = batch[i].text() == "0" ? repairs[repaired++] : batch[i];
    if (reply.is_error()) {
      error = reply.text();
    } else {
      placed_.emplace(client_.owner_of(tree_.slot(copies[i].first)), copies[i].second);
    }
  }
  return error;
}

void ModelStore::ensure_all_present() {
  std::vector<Need> needs;
  for (const size_t tag : one_tag_each()) {
    for (const auto& [name, model] : known_) needs.emplace_back(tag, &model);
  }
  ensure_present(needs, policy_for_others());
}

}  // namespace sardine::pack
