#include <gtest/gtest.h>

#include "simulated_cluster.h"

namespace sardine::bus {
namespace {

using Machine = SimulatedCluster::Machine;

constexpr int64_t kTimeoutMs = 2000;

TEST(Bus, NoSlotHasTwoOwnersInAnEpochWhateverGoesWrong) {
  uint64_t votes = 0;
  for (uint64_t seed = 1; seed <= 24; ++seed) {
    const size_t primaries = 3 + seed % 3;
    SimulatedCluster cluster(primaries * (2 + seed % 2), primaries, kTimeoutMs, seed);
    cluster.run_chaos(30);
    EXPECT_TRUE(cluster.run_until([&] { return cluster.has_settled(); })) << "seed " << seed;
    EXPECT_EQ(cluster.violations, std::vector<std::string>()) << "seed " << seed;
    votes += cluster.votes_sent;
  }
  EXPECT_GT(votes, 500);
}

TEST(Bus, AHundredNodesSettleAfterChaos) {
  SimulatedCluster cluster(100, 34, 5000, 1);
  cluster.run_chaos(3);
  EXPECT_TRUE(cluster.run_until([&] { return cluster.has_settled(); }));
  EXPECT_EQ(cluster.violations, std::vector<std::string>());
  EXPECT_GT(cluster.votes_sent, 0);
}

TEST(Bus, TheReplicaWithTheMostDataWinsAndTheOthersFollowIt) {
  SimulatedCluster cluster(9, 3, kTimeoutMs, 1);
  auto& machines = cluster.machines;
  machines[6].offset = 100;
  machines[0].crash();
  ASSERT_TRUE(cluster.run_until([&] { return cluster.has_settled(); }));
  EXPECT_TRUE(machines[6].takes_writes(0));
  machines[0].boot();
  EXPECT_TRUE(cluster.run_until([&] {
    EXPECT_FALSE(machines[0].takes_writes(0));
    return machines[0].myself().is_replica();
  }));
  for (const size_t index : {0, 3}) EXPECT_EQ(machines[index].myself().primary->id, machines[6].myself().id);
}

TEST(Bus, AMinorityStopsTakingWritesAndElectsNobody) {
  SimulatedCluster cluster(6, 3, kTimeoutMs, 2);
  auto& machines = cluster.machines;
  machines[0].side = machines[4].side = 1;
  cluster.run_for(2 * kTimeoutMs);
  EXPECT_FALSE(machines[0].takes_writes(0));
  cluster.run_for(10 * kTimeoutMs);
  EXPECT_TRUE(machines[3].takes_writes(0));
  EXPECT_TRUE(machines[4].myself().is_replica());
}

TEST(Bus, APrimaryThatRestartsCutOffTakesNoWrites) {
  SimulatedCluster cluster(6, 3, 15'000, 3);
  Machine& machine = cluster.machines[0];
  machine.crash();
  machine.side = 1;
  machine.boot();
  EXPECT_FALSE(cluster.run_until([&] { return machine.takes_writes(0); }));
}

TEST(Bus, VotersThatCannotSaveDoNotVote) {
  SimulatedCluster cluster(6, 3, kTimeoutMs, 4);
  cluster.machines[1].has_disk = cluster.machines[2].has_disk = false;
  cluster.machines[0].crash();
  cluster.run_for(10 * kTimeoutMs);
  EXPECT_EQ(cluster.votes_sent, 0);
  cluster.machines[1].has_disk = cluster.machines[2].has_disk = true;
  EXPECT_TRUE(cluster.run_until([&] { return cluster.machines[3].takes_writes(0); }));
}

TEST(Bus, AnOrderlyFailoverWaitsForTheLastWrite) {
  SimulatedCluster cluster(6, 3, kTimeoutMs, 5);
  Machine& primary = cluster.machines[0];
  Machine& replica = cluster.machines[3];
  primary.offset = 50;
  replica.bus->failover().begin_manual(Failover::Mode::kOrderly);
  cluster.run_for(3000);
  EXPECT_TRUE(primary.is_paused);
  EXPECT_TRUE(replica.myself().is_replica());
  cluster.run_for(4000);
  EXPECT_TRUE(primary.takes_writes(0));

  replica.offset = 50;
  replica.bus->failover().begin_manual(Failover::Mode::kOrderly);
  EXPECT_TRUE(cluster.run_until([&] {
    EXPECT_FALSE(primary.takes_writes(0) && replica.takes_writes(0));
    return primary.myself().is_replica();
  }));
  EXPECT_FALSE(primary.is_paused);
}

TEST(Bus, OneSpareReplicaMovesToAnOrphan) {
  SimulatedCluster cluster(8, 3, kTimeoutMs, 6);
  cluster.machines[5].crash();
  cluster.run_for(10 * kTimeoutMs);
  std::vector<size_t> counts;
  for (size_t i = 0; i < 3; ++i) {
    const auto is_alive = [](const Node* node) { return node->health == Health::kOk; };
    counts.push_back(static_cast<size_t>(std::ranges::count_if(cluster.machines[i].myself().replicas, is_alive)));
  }
  EXPECT_EQ(counts[2], 1);
  EXPECT_EQ(counts[0] + counts[1], 3);
}

TEST(Bus, AForgottenNodeIsForgottenEverywhere) {
  SimulatedCluster cluster(7, 3, kTimeoutMs, 7);
  Bus& first = *cluster.machines[0].bus;
  first.forget(*first.topology().find(cluster.machines[4].myself().id));
  cluster.run_for(5 * kTimeoutMs);
  for (const size_t index : {0, 1, 2, 3, 5, 6}) EXPECT_EQ(cluster.machines[index].bus->topology().nodes().size(), 6);
}

}  // namespace
}  // namespace sardine::bus
