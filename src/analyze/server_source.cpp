// Surveys a running server. Only reads are sent, and no value is asked for whole, so a giant key does not stall the
// server.
#include <fmt/core.h>

#include "analyze/sources.h"
#include "base/clock.h"
#include "base/progress_bar.h"
#include "base/rate_limit.h"
#include "pack/layout.h"
#include "transfer/paged_value.h"

namespace sardine::analyze {
namespace {

using transfer::PagedValue;

constexpr Bytes kNamesAtOnce = "200";

Encoding encoding_of(resp::Reply name) {
  if (name.is_error()) return Encoding::kUnknown;
  if (name.text() == "intset") return Encoding::kIntset;
  return name.text() == "hashtable" || name.text() == "skiplist" ? Encoding::kTable : Encoding::kListpack;
}

// Scans servers' keys into a survey, at a limited rate.
class Scanner {
 public:
  Scanner(Survey& survey, size_t most_per_second, uint64_t expected_keys)
      : survey_(survey), rate_(most_per_second), expected_keys_(expected_keys) {}

  void scan(client::Client& client, Slot node) {
    client_ = &client;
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
        survey_.note_foreign(keys[i], type.text());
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
    if (value.type() == Type::kStream) sink.stream_history({});
    rest_after(1 + value.take(page, sink));
    while (!value.is_done()) {
      next_page_.clear();
      value.ask(next_page_);
      client_->run(next_page_);
      rest_after(1 + value.take(next_page_[0], sink));
    }
  }

  void rest_after(size_t work) {
    rate_.pay(work);
    progress_.update(keys_, static_cast<double>(keys_) / static_cast<double>(expected_keys_ + 1));
  }

  Survey& survey_;
  client::Client* client_ = nullptr;
  RateLimit rate_;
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
    const int64_t used = resp::info_number(info, "used_memory");
    overview.source.nodes.push_back(
        {client.owner_of(node)->endpoint().text(), used, resp::info_number(info, "used_memory_rss")});
    overview.source.data_bytes += used;
    for (const Bytes other :
         {"used_memory_startup", "mem_clients_normal", "mem_total_replication_buffers", "mem_aof_buffer"}) {
      overview.source.data_bytes -= resp::info_number(info, other);
    }
    for (const auto& [database, count] : resp::info_key_counts(info)) {
      overview.databases.insert(database);
      overview.keys += count;
    }
  }
  return overview;
}

}  // namespace

void survey_server(const std::string& url, const Options& options, std::unique_ptr<Survey>& survey) {
  client::Client::Options address = pack::client_options(options.login);
  address.url = url;
  address.spares_eviction_order = true;
  client::Client first(address);
  try {
    Overview overview = look_over(first);
    const bool names_database = !first.login().database.empty();
    if (names_database && overview.databases.size() > 1) overview.source.data_bytes = 0;
    Survey::add_source(survey, overview.source, options.sample_mb << 20);
    // This comes before the scan, whose own commands would be counted.
    for (const Slot node : first.one_slot_each()) {
      const Bytes info = first.call({node}, {"INFO", "everything"}).text();
      survey->usage.add_info(info);
    }
    Scanner scanner(*survey, options.most_per_second, overview.keys);
    for (const Slot node : first.one_slot_each()) scanner.scan(first, node);
    for (const int database : overview.databases) {
      if (database == 0 || names_database) continue;
      survey->usage.has_other_databases = true;
      address.database = database;
      client::Client other(address);
      for (const Slot node : other.one_slot_each()) scanner.scan(other, node);
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("cannot read {}: {}", first.name(), error.what()));
  }
}

}  // namespace sardine::analyze
