#include "transfer/ends.h"

#include <xxhash.h>

#include <filesystem>

#include "client/url.h"
#include "pack/layout.h"
#include "transfer/dump_file.h"
#include "transfer/errors.h"
#include "transfer/packed_dataset.h"
#include "transfer/server_dataset.h"

namespace sardine::transfer {
namespace {

// Returns what names a location, without any password.
std::string identity_of(const std::string& location) {
  if (!is_address(location)) return std::filesystem::absolute(location).lexically_normal();
  client::Url url = client::Url::parse(location);
  return fmt::format("{}/{}?{}", url.endpoint.text(), url.path, url.parameters["namespace"]);
}

std::string identity_of(const EndOptions& options) {
  if (options.target.find("://") == std::string::npos) {
    throw std::runtime_error(
        options.target.find(':') == std::string::npos
            ? "--to takes an address, such as redis://HOST:PORT. A dump can only be given to --from"
            : fmt::format("--to takes an address. Write redis://{}", options.target));
  }
  std::string text = fmt::format("{}\n{}", identity_of(options.target), options.pattern);
  for (const std::string& source : options.sources) text += "\n" + identity_of(source);
  return fmt::format("{:016x}", XXH3_64bits(text.data(), text.size()));
}

std::unique_ptr<Dataset> open_dataset(const std::string& location, pack::Options login, pack::Use use, Bytes identity) {
  const client::Url url = client::Url::parse(location);
  const auto name_space = url.parameters.find("namespace");
  if (url.parameters.size() > (name_space == url.parameters.end() ? 0 : 1)) {
    throw std::runtime_error("after ?, an address takes only namespace=NAME");
  }
  login.url = url.parameters.empty() ? location : location.substr(0, location.find('?', location.rfind('@') + 1));
  client::Client::Options address = pack::client_options(login);
  address.spares_eviction_order = use == pack::Use::kReadOnly;
  return url.parameters.empty() ? open_server(address, identity) : open_namespace(address, name_space->second, use);
}

bool share_a_database(Dataset& one, Dataset& other) {
  const bool name_databases = one.only_database() && other.only_database();
  if (name_databases && one.client().database() != other.client().database()) return false;
  const std::set<std::string> ones = process_ids(one);
  return std::ranges::any_of(process_ids(other), [&](const std::string& id) { return ones.contains(id); });
}

bool starts_with_any(Bytes key, const std::vector<std::string>& prefixes) {
  return std::ranges::any_of(prefixes, [&](Bytes prefix) { return key.starts_with(prefix); });
}

}  // namespace

std::optional<int> Source::to_target(int database) const {
  const std::optional<int> own = dataset ? dataset->only_database() : std::nullopt;
  if (!only_target_database) return database == own.value_or(database) ? std::optional(database) : std::nullopt;
  return database == own.value_or(0) ? only_target_database : std::nullopt;
}

std::optional<int> Source::from_target(int database) const {
  const int named = dataset ? dataset->only_database().value_or(0) : 0;
  const int own = only_target_database ? named : database;
  return to_target(own) == database ? std::optional(own) : std::nullopt;
}

Ends::Ends(const EndOptions& options, pack::Use target_use)
    : identity(identity_of(options)), pattern(options.pattern), rate(options.most_per_second), glob_(pattern) {
  for (const std::string& location : options.sources) {
    Source& source = sources.emplace_back(Source{.index = sources.size()});
    if (is_address(location)) {
      source.dataset = open_dataset(location, options.source_login, pack::Use::kReadOnly, identity);
    } else {
      source.path = location;
    }
  }
  target = open_dataset(options.target, options.target_login, target_use, identity);
  for (Source& source : sources) {
    source.only_target_database =
        target->client().is_cluster() ? target->only_database().value_or(0) : target->only_database();
    if (!source.dataset) continue;
    tell_apart(*source.dataset, source.excluded_prefixes, *target);
    tell_apart(*target, excluded_target_prefixes_, *source.dataset);
    for (const Source& other : sources) {
      if (&other != &source && other.dataset && !other.dataset->backend_prefix().empty()) {
        tell_apart(*source.dataset, source.excluded_prefixes, *other.dataset);
      }
    }
  }
}

void Ends::tell_apart(Dataset& one, std::vector<std::string>& ones_exclusions, Dataset& other) const {
  if (!share_a_database(one, other)) return;
  if (one.backend_prefix() == other.backend_prefix()) {
    throw std::runtime_error(fmt::format("{} and {} are the same server", one.name(), other.name()));
  }
  if (one.backend_prefix().empty()) ones_exclusions.emplace_back(other.backend_prefix());
}

bool Ends::covers(const Source& source, Bytes key) const {
  return glob_.matches(key) && !starts_with_any(key, source.excluded_prefixes);
}

void Ends::list_target(FunctionRef<void(Batch&)> visit) {
  for (const auto& [database, count] : target->key_counts()) {
    const auto feeds_it = [number = database](const Source& source) { return source.from_target(number).has_value(); };
    if (std::ranges::none_of(sources, feeds_it)) continue;
    std::vector<std::string> keys;
    for (const Dataset::Listing listing = target->list(database, {pattern}); listing(Batch::kMaxKeys, keys);) {
      rate.pay(keys.size());
      std::erase_if(keys,
                    [&](Bytes key) { return !glob_.matches(key) || starts_with_any(key, excluded_target_prefixes_); });
      Batch batch = {database, records_for(keys)};
      visit(batch);
    }
  }
}

std::vector<Record> records_for(std::vector<std::string>& keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  std::vector<Record> records;
  records.reserve(keys.size());
  for (std::string& key : keys) records.push_back({std::move(key)});
  keys.clear();
  return records;
}

}  // namespace sardine::transfer
