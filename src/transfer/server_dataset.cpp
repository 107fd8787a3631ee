#include "transfer/server_dataset.h"

#include "client/key_scan.h"
#include "pack/layout.h"
#include "transfer/errors.h"
#include "transfer/server_reader.h"
#include "transfer/server_writer.h"

namespace sardine::transfer {
namespace {

class ServerDataset final : public Dataset {
 public:
  ServerDataset(client::Client::Options address, Bytes staging_mark)
      : address_(std::move(address)), staging_mark_(staging_mark), first_(address_, staging_mark_) {
    const std::string& named = first_.client.login().database;
    if (!named.empty() || pack::is_gateway(first_.client)) {
      only_database_ = static_cast<int>(parse_integer(named).value_or(0));
    }
  }

  std::string name() const override {
    const std::string& database = first_.client.login().database;
    return first_.client.name() + (database.empty() ? "" : "/" + database);
  }
  client::Client& client() override { return first_.client; }
  std::optional<int> only_database() const override { return only_database_; }

  std::map<int, uint64_t> key_counts() override {
    std::map<int, uint64_t> counts = {{only_database_.value_or(0), 0}};
    for (const std::string& info : info_of_primaries(*this, "keyspace")) {
      for (const auto& [database, count] : resp::info_key_counts(info)) {
        if (database == only_database_.value_or(database)) counts[database] += count;
      }
    }
    return counts;
  }

  // A scan could miss the keys of a slot that has moved, or of a primary that has been replaced, so it then starts
  // again.
  Listing list(int database, Scope scope) override {
    client::Client& client = at(database).client;
    struct State {
      std::optional<client::KeyScan> scan;
      std::vector<client::Node*> owners;
    };
    std::vector<std::string> options;
    if (scope.pattern != "*") options = {"MATCH", std::string(scope.pattern)};
    if (scope.has_only_streams) options.insert(options.end(), {"TYPE", "stream"});
    return [&client, options, state = std::make_shared<State>()](size_t count, std::vector<std::string>& keys) {
      if (!state->scan || state->scan->is_done()) {
        client.read_map();
        if (client.owners() == state->owners) return false;
        state->owners = client.owners();
        state->scan.emplace(client, options);
      }
      std::vector<Bytes> names;
      if (const std::string error = state->scan->next(count, names); !error.empty())
        throw_error_of(client.name(), error);
      keys.assign(names.begin(), names.end());
      return true;
    };
  }

  std::vector<Presence> find(int database, std::span<const Record> records) override {
    client::Client& client = at(database).client;
    std::vector<Presence> found(records.size(), Presence::kAbsent);
    if (records.empty()) return found;
    // Mostly none of the keys exists, which one request can show.
    if (!client.is_cluster()) {
      batch_.clear();
      resp::Writer& out = batch_.begin({}, 1 + records.size());
      out.bulk("EXISTS");
      for (const Record& record : records) out.bulk(record.key);
      client.run(batch_);
      const auto count = static_cast<size_t>(checked(name(), batch_[0]).integer());
      if (count == records.size()) found.assign(count, Presence::kWhole);
      if (count == 0 || count == records.size()) return found;
    }
    batch_.clear();
    for (const Record& record : records) batch_.add({slot_of(record.key)}, {"EXISTS", record.key});
    client.run(batch_);
    for (size_t i = 0; i < records.size(); ++i) {
      if (checked(name(), batch_[i]).integer() > 0) found[i] = Presence::kWhole;
    }
    return found;
  }

  size_t read(int database, std::span<Record> records) override { return at(database).reader.read(records); }
  void write(int database, std::span<Record* const> records) override { at(database).writer.write(records); }
  void remove_leftovers(int database) override { at(database).writer.remove_leftovers(); }

  // A library counts if any primary has it, since a Cluster does not spread them itself.
  Libraries libraries() override {
    Libraries all;
    bool has_any = false;
    for (const std::string& info : info_of_primaries(*this, "memory")) {
      has_any = has_any || resp::info_number(info, "number_of_libraries") > 0;
    }
    for (const resp::Reply reply : ask_every_primary({"FUNCTION", "LIST", "WITHCODE"})) {
      if (is_lacking(reply) && !has_any) continue;
      for (const resp::Reply library : checked(name(), reply).elements()) {
        all.emplace(library.field("library_name").text(), library.field("library_code").text());
      }
    }
    return all;
  }

  bool write_library(Bytes library, std::optional<Bytes> code) override {
    const auto replies = code ? ask_every_primary({"FUNCTION", "LOAD", "REPLACE", *code})
                              : ask_every_primary({"FUNCTION", "DELETE", library});
    return std::ranges::all_of(replies, [&](resp::Reply reply) {
      if (reply.is_error("ERR unknown command")) return false;
      if (!reply.is_error("ERR Library not found")) checked(name(), reply);
      return true;
    });
  }

 private:
  // Holds the connections to one database.
  struct Link {
    Link(const client::Client::Options& address, Bytes staging_mark)
        : client(address), reader(client), writer(client, staging_mark) {}

    client::Client client;
    ServerReader reader;
    ServerWriter writer;
  };

  Link& at(int database) {
    if (database == only_database_.value_or(0)) return first_;
    client::Client::Options address = address_;
    address.database = database;
    return others_.try_emplace(database, address, staging_mark_).first->second;
  }

  // The replies are good until the next request.
  std::vector<resp::Reply> ask_every_primary(std::initializer_list<Bytes> words) {
    batch_.clear();
    for (const Slot slot : first_.client.one_slot_each()) batch_.add({slot}, words);
    first_.client.run(batch_);
    std::vector<resp::Reply> replies(batch_.size());
    for (size_t i = 0; i < replies.size(); ++i) replies[i] = batch_[i];
    return replies;
  }

  client::Client::Options address_;
  std::string staging_mark_;
  Link first_;
  std::map<int, Link> others_;
  std::optional<int> only_database_;
  client::Batch batch_;
};

}  // namespace

std::unique_ptr<Dataset> open_server(const client::Client::Options& address, Bytes staging_mark) {
  return std::make_unique<ServerDataset>(address, staging_mark);
}

}  // namespace sardine::transfer
