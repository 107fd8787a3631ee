#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "base/log.h"
#include "commands/families.h"
#include "commands/services.h"
#include "engine/core.h"
#include "fake_clock.h"
#include "persist/persistence.h"
#include "persist/replies.h"

namespace sardine {

// A server with one client and no sockets, on a given disk and clock.
class SimulatedServer final : Host {
 public:
  using Command = std::vector<std::string>;

  static Settings usual_settings() {
    Settings settings;
    settings.dir = "/data";
    settings.save = {};
    settings.stress_store = true;
    return settings;
  }

  SimulatedServer(FileSystem& files, FakeClock& clock, Settings settings)
      : core_(std::move(settings), all_command_families(), *this, clock, {{}, 1}), services_(core_, *this, files) {
    log::set_level("nothing");
    core_.engine.attach(session_);
    persistence().start();
  }
  ~SimulatedServer() override { core_.engine.detach(session_); }

  // The replies as they would be sent, or nothing if the first command is held back.
  std::optional<std::string> try_call(const std::vector<Command>& commands) {
    std::vector<std::vector<Bytes>> words;
    words.reserve(commands.size());
    for (const Command& command : commands) words.emplace_back(command.begin(), command.end());
    const std::vector<Words> requests(words.begin(), words.end());
    for (size_t done = 0; done < requests.size(); session_.held = false) {
      if (done > 0) turn();
      done += core_.engine.run(session_, std::span(requests).subspan(done), SIZE_MAX);
      if (done == 0) return session_.held = false, std::nullopt;
    }
    settle_unlogged_replies(session_, persistence().commit());
    std::string replies(session_.reply.buffer().view());
    session_.reply.buffer().clear();
    return replies;
  }

  std::string call(const Command& command) {
    for (;; turn()) {
      if (auto reply = try_call({command})) return *reply;
    }
  }

  // What the event loop does between commands.
  void turn() {
    core_.keyspace.housekeeper.run_slice();
    persistence().poll();
    std::this_thread::yield();
  }

  void finish_snapshot() {
    while (persistence().running()) turn();
  }

  // Each key with its deadline and value, in an order that does not depend on how they are stored.
  std::map<std::string, std::vector<std::string>> contents() {
    struct Parts final : rdb::ValueSink {
      void string_piece(Bytes piece) override { list_element(piece); }
      void list_element(Bytes text) override { all.push_back(std::to_string(all.size()) + " " + std::string(text)); }
      void set_member(Bytes member) override { all.emplace_back(member); }
      void scored_member(Bytes member, double score) override { field(member, NumberText(score).view(), 0); }
      void field(Bytes name, Bytes value, int64_t deadline) override {
        all.push_back(std::string(name) + "=" + std::string(value) + " " + std::to_string(deadline));
      }
      void stream_entry(StreamId id, std::span<const Bytes> fields) override {
        for (const Bytes text : fields) list_element(fmt::format("{}-{} {}", id.ms, id.seq, text));
      }
      std::vector<std::string> all;
    };
    std::map<std::string, std::vector<std::string>> found;
    for (Database& database : core_.keyspace.databases) {
      database.table().for_each([&](const Table::Item& item) {
        rdb::Output out(false);
        ValueWriter writer(core_.keyspace.storage, item.value, item.key, rdb::kFieldDeadlineVersion);
        writer.write_rest(out);
        rdb::Input input(out.buffer().view());
        Parts parts;
        rdb::ValueReader(input, rdb::kFieldDeadlineVersion).read(writer.type(), parts);
        std::ranges::sort(parts.all);
        found[std::to_string(database.index()) + " " + std::string(item.key) + " " + std::to_string(item.deadline)] =
            parts.all;
      });
    }
    return found;
  }

  Keyspace& keyspace() { return core_.keyspace; }
  Persistence& persistence() const { return *services_.persistence; }

 private:
  void shut_down() override {}
  size_t resident_bytes() override { return 0; }

  Core core_;
  Services services_;
  Session session_;
};

}  // namespace sardine
