#include "transfer/replication_protocol.h"

#include <absl/container/flat_hash_map.h>

#include "base/ascii.h"
#include "base/split_words.h"
#include "net/request.h"
#include "net/snapshot_download.h"
#include "resp/request_parser.h"
#include "transfer/errors.h"

namespace sardine::transfer {
namespace {

bool is_among(Bytes name, std::initializer_list<Bytes> names) { return std::ranges::count(names, name) > 0; }

class ReplicationProtocol final : public Feed::Protocol {
 public:
  explicit ReplicationProtocol(Changes& changes) : changes_(changes) {}

  // The keys are read from the server itself, so no snapshot is needed. A primary that has a backlog sends none if it
  // is asked to go on from its present offset, and otherwise it is asked for an empty one.
  bool start(net::Socket& socket, Buffer& inbox) override {
    const auto ask = [&](std::initializer_list<Bytes> words) { return net::request(socket, words, inbox); };
    learn_key_places(resp::Reply(ask({"COMMAND"})));
    ask({"REPLCONF", "capa", "eof", "capa", "psync2", "capa", "sardine-streams"});
    // Valkey and Sardine send deadlines of fields only to a replica that claims this version.
    ask({"REPLCONF", "version", "9.0.0"});
    ask({"REPLCONF", "rdb-filter-only", ""});
    const std::string info = ask({"INFO", "replication"});
    offset_ = resp::info_number(info, "master_repl_offset");
    const std::string reply = ask({"PSYNC", resp::info_field(info, "master_replid"), std::to_string(offset_ + 1)});
    if (reply.starts_with("+CONTINUE")) return true;
    if (client::is_transient(reply.substr(1))) throw Outage(std::string(resp::Reply(reply).text()));
    const auto words = split_words(reply).value_or(std::vector<std::string>());
    if (words.size() < 3 || words[0] != "+FULLRESYNC") return false;
    offset_ = parse_integer(words[2]).value_or(0);
    has_snapshot_ = true;
    return true;
  }

  void read_preamble(net::Socket& socket, Buffer& inbox) override {
    if (has_snapshot_) net::download_snapshot(socket, inbox, [](Bytes) {});
  }

  size_t take(Bytes input) override {
    using Status = resp::RequestParser::Status;
    Bytes rest = input;
    for (Status status = Status::kArray; !rest.empty() && status != Status::kIncomplete;) {
      words_.clear();
      status = parser_.parse(rest, {.max_bulk_bytes = INT64_MAX / 2}, words_);
      if (status == Status::kMalformed) throw net::Error(parser_.error());
      if (status == Status::kArray && !words_.empty()) report(words_);
    }
    offset_ += static_cast<int64_t>(input.size() - rest.size());
    return input.size() - rest.size();
  }

  // The offset is always 0, since nothing here is a copy that WAIT or FAILOVER could rely on.
  Bytes heartbeat() const override { return "*3\r\n$8\r\nREPLCONF\r\n$3\r\nACK\r\n$1\r\n0\r\n"; }

  bool has_reached(Bytes info) const override { return offset_ >= resp::info_number(info, "master_repl_offset"); }

 private:
  // Says which of a command's words are keys, as COMMAND does. A negative `last` counts from the end.
  struct KeyPlaces {
    int64_t first = 1;
    int64_t last = -1;
    int64_t step = 1;
  };

  // Each command is described by its name, arity, flags, first key, last key and step.
  void learn_key_places(resp::Reply commands) {
    constexpr size_t kFacts = 6;
    for (const resp::Reply command : commands.elements()) {
      const std::vector<resp::Reply> facts = command.elements();
      if (facts.size() < kFacts || facts[3].integer() < 1 || facts[5].integer() < 1) continue;
      if (std::ranges::count(facts[2].elements(), "movablekeys", &resp::Reply::text) > 0) continue;
      key_places_[lowercase(facts[0].text())] = {facts[3].integer(), facts[4].integer(), facts[5].integer()};
    }
  }

  // To report a key that has not changed does no harm. So where the keys' places are not fixed, every word counts.
  void report(Words words) {
    const std::string name = lowercase(words[0]);
    if (name == "select" && words.size() > 1) {
      database_ = static_cast<int>(parse_integer(words[1]).value_or(Changes::kAnyDatabase));
    } else if (name == "function") {
      changes_.add_libraries();
    } else if (is_among(name, {"flushall", "flushdb", "swapdb", "sflush", "trimslots", "cluster"})) {
      changes_.add_everything();
    } else if (!is_among(name, {"ping", "multi", "exec", "replconf", "publish", "spublish", "script"})) {
      const auto known = key_places_.find(name);
      const KeyPlaces places = known == key_places_.end() ? KeyPlaces() : known->second;
      const int64_t last =
          places.last < 0 ? std::ssize(words) + places.last : std::min(places.last, std::ssize(words) - 1);
      const int database = is_among(name, {"move", "copy"}) ? Changes::kAnyDatabase : database_;
      for (int64_t i = places.first; i <= last; i += places.step) changes_.add(database, words[static_cast<size_t>(i)]);
    }
  }

  Changes& changes_;
  absl::flat_hash_map<std::string, KeyPlaces> key_places_;
  bool has_snapshot_ = false;
  std::atomic<int64_t> offset_ = 0;
  // A stream that is joined midway does not say which database is selected.
  int database_ = Changes::kAnyDatabase;
  resp::RequestParser parser_;
  std::vector<Bytes> words_;
};

}  // namespace

std::unique_ptr<Feed::Protocol> replication_protocol(Changes& changes) {
  return std::make_unique<ReplicationProtocol>(changes);
}

}  // namespace sardine::transfer
