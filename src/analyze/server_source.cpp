// Surveys a running server. Only reads are sent, and no value is asked for whole, so a giant key does not stall the
// server.
#include <fmt/core.h>

#include <thread>

#include "analyze/paged_value.h"
#include "analyze/sources.h"
#include "base/clock.h"
#include "base/progress_bar.h"
#include "client/url.h"
#include "pack/layout.h"

namespace sardine::analyze {
namespace {

constexpr Bytes kNamesAtOnce = "200";
constexpr int kMostDatabases = 1024;
constexpr size_t kRestsPerSecond = 100;

int64_t number_in(Bytes info, Bytes field) { return parse_integer(resp::info_field(info, field)).value_or(0); }

Encoding encoding_of(resp::Reply name) {
  if (name.is_error()) return Encoding::kUnknown;
  if (name.text() == "intset") return Encoding::kIntset;
  return name.text() == "hashtable" || name.text() == "skiplist" ? Encoding::kTable : Encoding::kListpack;
}

// Scans servers' keys into a survey, at a limited rate.
class Scanner {
 public:
  Scanner(Survey& survey, size_t most_per_second, uint64_t expected_keys)
      : survey_(survey), most_per_second_(most_per_second), expected_keys_(expected_keys) {}

  void scan(client::Client& client, Slot node) {
    client_ = &client;
    // On a server that has NO-TOUCH, the scan leaves the order of eviction as it is.
    facts_.clear();
    facts_.add({node}, {"CLIENT", "NO-TOUCH", "ON"});
    client.run(facts_);
    std::string cursor = "0";
    do {
      const std::vector<resp::Reply> page = client.call({node}, {"SCAN", cursor, "COUNT", kNamesAtOnce}).elements();
      if (page.size() != 2) throw std::runtime_error("its answer to SCAN is not Redis's");
      cursor = page[0].text();
      const std::vector<resp::Reply> names = page[1].elements();
      std::vector<Bytes> wanted;
      for (const resp::Reply name : names) {
        if (survey_.count(name.text())) wanted.push_back(name.text());
      }
      keys_ += names.size();
      read_values(wanted);
      rest_after(1 + names.size());
    } while (cursor != "0");
  }

 private:
  void read_values(std::span<const Bytes> keys) {
    constexpr size_t kFacts = 3;
    facts_.clear();
    for (const Bytes key : keys) {
      const client::Route route = {sardine::slot_of(key)};
      facts_.add(route, {"TYPE", key});
      facts_.add(route, {"PTTL", key});
      facts_.add(route, {"OBJECT", "ENCODING", key});
    }
    client_->run(facts_);

    std::vector<std::pair<size_t, PagedValue>> values;
    first_pages_.clear();
    for (size_t i = 0; i < keys.size(); ++i) {
      const resp::Reply type = facts_[kFacts * i];
      for (const resp::Reply needed : {type, facts_[kFacts * i + 1]}) {
        if (needed.is_error()) throw std::runtime_error(std::string(needed.text()));
      }
      if (const auto value = PagedValue::of(keys[i], type.text())) {
        values.emplace_back(i, *value).second.ask(first_pages_);
      } else if (type.text() != "none") {
        survey_.note_foreign(type.text());
      }
    }
    client_->run(first_pages_);

    for (size_t n = 0; n < values.size(); ++n) {
      const size_t i = values[n].first;
      const int64_t ttl = facts_[kFacts * i + 1].integer();
      survey_.measure(keys[i], ttl > 0 ? survey_.source().now_ms + ttl : rdb::ValueSink::kPermanent,
                      encoding_of(facts_[kFacts * i + 2]),
                      [&](rdb::ValueSink& sink) { read_pages(values[n].second, first_pages_[n], sink); });
    }
    rest_after(facts_.size());
  }

  void read_pages(PagedValue& value, resp::Reply page, rdb::ValueSink& sink) {
    rest_after(1 + value.take(page, sink));
    while (!value.is_done()) {
      next_page_.clear();
      value.ask(next_page_);
      client_->run(next_page_);
      rest_after(1 + value.take(next_page_[0], sink));
    }
  }

  // Counts work, and sleeps when that is needed to keep to the rate limit. Time that the server or the network took is
  // not made up for later.
  void rest_after(size_t work) {
    unpaid_work_ += work;
    if (unpaid_work_ < most_per_second_ / kRestsPerSecond) return;
    const auto cost = std::chrono::microseconds(unpaid_work_ * 1'000'000 / most_per_second_);
    unpaid_work_ = 0;
    std::this_thread::sleep_until(last_rest_ + cost);
    last_rest_ = std::chrono::steady_clock::now();
    progress_.update(keys_, static_cast<double>(keys_) / static_cast<double>(expected_keys_ + 1));
  }

  Survey& survey_;
  client::Client* client_ = nullptr;
  size_t most_per_second_;
  size_t unpaid_work_ = 0;
  std::chrono::steady_clock::time_point last_rest_ = std::chrono::steady_clock::now();
  uint64_t expected_keys_;
  uint64_t keys_ = 0;
  ProgressBar progress_{"keys"};
  client::Batch facts_;
  client::Batch first_pages_;
  client::Batch next_page_;
};

// Holds what INFO says about all the nodes before the scan starts.
struct Overview {
  Survey::Source source;
  std::set<int> databases;
  uint64_t keys = 0;
};

Overview look_over(client::Client& client) {
  Overview overview = {{.redis_version = std::string(resp::info_field(client.first_info(), "redis_version")),
                        .valkey_version = std::string(resp::info_field(client.first_info(), "valkey_version")),
                        .now_ms = SystemClock().unix_us() / 1000}};
  for (const Slot node : client.one_slot_each()) {
    const Bytes info = client.call({node}, {"INFO"}).text();
    const int64_t used = number_in(info, "used_memory");
    overview.source.nodes.push_back(
        {client.owner_of(node)->endpoint().text(), used, number_in(info, "used_memory_rss")});
    overview.source.data_bytes += used;
    for (const Bytes other :
         {"used_memory_startup", "mem_clients_normal", "mem_total_replication_buffers", "mem_aof_buffer"}) {
      overview.source.data_bytes -= number_in(info, other);
    }
    for (int database = 0; database < kMostDatabases; ++database) {
      constexpr Bytes kKeys = "keys=";
      const Bytes line = resp::info_field(info, fmt::format("db{}", database));
      if (!line.starts_with(kKeys)) continue;
      overview.databases.insert(database);
      overview.keys +=
          static_cast<uint64_t>(parse_integer(line.substr(kKeys.size(), line.find(',') - kKeys.size())).value_or(0));
    }
  }
  return overview;
}

}  // namespace

std::unique_ptr<Survey> survey_server(const Options& options) {
  client::Client::Options address = pack::client_options(options.source);
  client::Client first(address);
  try {
    Overview overview = look_over(first);
    const bool names_database = !client::Url::parse(address.url).path.empty();
    if (names_database && overview.databases.size() > 1) overview.source.data_bytes = 0;
    auto survey = std::make_unique<Survey>(overview.source, options.sample_mb << 20);
    Scanner scanner(*survey, options.most_per_second, overview.keys);
    for (const Slot node : first.one_slot_each()) scanner.scan(first, node);
    for (const int database : overview.databases) {
      if (database == 0 || names_database) continue;
      address.url = fmt::format("{}{}{}", options.source.url, options.source.url.ends_with('/') ? "" : "/", database);
      client::Client other(address);
      for (const Slot node : other.one_slot_each()) scanner.scan(other, node);
    }
    return survey;
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", first.name(), error.what()));
  }
}

}  // namespace sardine::analyze
