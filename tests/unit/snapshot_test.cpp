#include <gtest/gtest.h>

#include "fake_file_system.h"
#include "simulated_server.h"

namespace sardine {
namespace {

using Command = SimulatedServer::Command;

class Writes {
 public:
  Writes(uint64_t seed, const FakeClock& clock) : random_(seed), clock_(clock) {}

  Command growing() {
    switch (random_.below(15)) {
      case 0: return with_many({"HSET", key("h", 6)}, 2);
      case 1: return with_many({"RPUSH", key("l", 6)}, 1);
      case 2: return with_many({"SADD", key("s", 6)}, 1);
      case 3: return with_many({"ZADD", key("z", 6)}, 2);
      case 4: return {"SETRANGE", key("long", 4), number(300'000), std::string(random_.below(9000), 'x')};
      case 5: return {"HSET", key("row:", 300), "name", key("user", 50), "age", number(90)};
      case 6: return {"SET", key("u:", 3000), number(1000), "PXAT", soon()};
      case 7: return {"HPEXPIREAT", key("h", 6), soon(), "FIELDS", "1", number(5000)};
      case 8: return {"SELECT", number(2)};
      case 9: return {"XADD", key("x", 6), "MAXLEN", "~", "400", "*", "text", element()};
      case 10: return {"RPUSH", key("l", 6), element()};
      case 11: return {"HSET", key("h", 6), number(5000), element()};
      default: return {"SET", key("u:", 3000), key("value-", 1'000'000)};
    }
  }

  Command any() {
    const auto any_key = [&] {
      return random_.below(2) == 0 ? key("u:", 3000) : key(std::string(1, "hlszx"[random_.below(5)]), 6);
    };
    switch (random_.below(14)) {
      case 0: return {"RENAME", any_key(), any_key()};
      case 1: return {"MOVE", any_key(), number(3)};
      case 2: return {"COPY", any_key(), any_key(), "REPLACE"};
      case 3: return {"SWAPDB", number(3), number(3)};
      case 4: return random_.below(60) == 0 ? Command{random_.below(2) == 0 ? "FLUSHALL" : "FLUSHDB"} : growing();
      case 5: return {"LPOP", key("l", 6), number(500)};
      case 6: return {"SPOP", key("s", 6), number(200)};
      case 7: return {"ZPOPMIN", key("z", 6), number(200)};
      case 8: return {"DEL", key("u:", 3000), key("u:", 3000), key("u:", 3000), any_key()};
      default: return growing();
    }
  }

 private:
  std::string number(uint64_t bound) { return std::to_string(random_.below(bound)); }
  std::string key(const std::string& stem, uint64_t bound) { return stem + number(bound); }
  std::string element() { return number(1000) + std::string(random_.below(30) == 0 ? 40'000 : 20, 'e'); }
  std::string soon() { return std::to_string(clock_.now_us / 1000 + 1 + static_cast<int64_t>(random_.below(300))); }

  Command with_many(Command command, size_t words_each) {
    for (size_t left = words_each * (1 + random_.below(60)); left > 0; --left) {
      command.push_back(left % 2 == 1 && random_.below(2) == 0 ? key("member", 5000) : number(5000));
    }
    return command;
  }

  Random random_;
  const FakeClock& clock_;
};

TEST(Snapshot, HoldsTheDataOfTheMomentItBegan) {
  FakeClock clock;
  FakeFileSystem disk;
  Settings settings = SimulatedServer::usual_settings();
  settings.appendonly = false;
  SimulatedServer server(disk, clock, settings);
  Writes writes(1, clock);
  Random random(1);
  size_t writes_during_snapshots = 0;
  for (int round = 0; round < 12; ++round) {
    for (int i = 0; i < 2500; ++i) server.call(writes.growing());
    FakeClock then = clock;
    then.now_us = 1;
    const auto expected = server.contents();
    ASSERT_EQ(server.call({"BGSAVE"}), "+Background saving started\r\n");
    for (int i = 0; i < 3000 && server.persistence().running(); ++i, ++writes_during_snapshots) {
      const bool is_in_transaction = random.below(2) == 0;
      ASSERT_TRUE(is_in_transaction ? server.try_call({{"MULTI"}, writes.any(), {"EXEC"}})
                                    : server.try_call({writes.any()}));
      clock.now_us += 200;
      if (random.below(round % 2 == 0 ? 500 : 10) == 0) server.turn();
    }
    server.finish_snapshot();
    ASSERT_TRUE(SimulatedServer(disk, then, settings).contents() == expected) << "round " << round;
  }
  EXPECT_GT(writes_during_snapshots, 10'000U);
}

TEST(Snapshot, TheLogReplaysToTheSameDataAcrossRewrites) {
  FakeClock clock;
  FakeFileSystem disk;
  Settings settings = SimulatedServer::usual_settings();
  settings.auto_aof_rewrite_min_size = 100'000;
  SimulatedServer server(disk, clock, settings);
  Writes writes(2, clock);
  for (int round = 0; round < 8; ++round) {
    for (int i = 0; i < 2000; ++i) {
      server.call(i < 1000 ? writes.growing() : writes.any());
      clock.now_us += 500;
      if (i % 20 == 0) server.turn();
    }
    server.finish_snapshot();
    ASSERT_TRUE(SimulatedServer(disk, clock, settings).contents() == server.contents()) << "round " << round;
  }
  EXPECT_GT(server.persistence().record_of(Persistence::Purpose::kLogBase).count, 3U);
}

TEST(Snapshot, NeitherWritesNorReadsWaitForAStalledDump) {
  FakeClock clock;
  FakeFileSystem disk;
  Settings settings = SimulatedServer::usual_settings();
  settings.appendonly = settings.rdbcompression = settings.stress_store = false;
  SimulatedServer server(disk, clock, settings);
  const auto set = [](int i) { return Command{"SET", "key:" + std::to_string(i), std::string(1000, 'a')}; };
  for (int i = 0; i < 5000; ++i) server.call(set(i));
  disk.set_faults({.snapshots_stall = true});
  server.call({"BGSAVE"});
  int written = 0;
  while (written < 5000 && server.try_call({set(written)})) ++written;
  EXPECT_EQ(written, 5000);
  EXPECT_EQ(server.try_call({{"STRLEN", "key:1"}}), ":1000\r\n");
  disk.set_faults({});
  server.finish_snapshot();
  EXPECT_EQ(SimulatedServer(disk, clock, settings).call({"DBSIZE"}), ":5000\r\n");
}

}  // namespace
}  // namespace sardine
