#include "transfer/ledger.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <map>

#include "base/random.h"

namespace sardine::transfer {
namespace {

constexpr Bytes kIdentity = "0123456789abcdef";

class LedgerTest : public ::testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  std::string path = ::testing::TempDir() + "ledger-" + std::to_string(getpid());
};

TEST_F(LedgerTest, ShortKeysOfNeighbouringDatabasesStayApart) {
  Ledger ledger;
  for (int key = 0; key < 1000; ++key) ledger.enter(0, std::to_string(key), 0);
  for (int database = 1; database < 16; ++database) {
    for (int key = 0; key < 1000; ++key) ASSERT_EQ(ledger.source_of(database, std::to_string(key)), std::nullopt);
  }
}

TEST_F(LedgerTest, AgreesWithAMapThroughGrowthAndReopening) {
  Random random(1);
  std::map<std::string, std::optional<size_t>> expected;
  for (const uint64_t key_count : {100U, 80'000U, 100U}) {
    Ledger ledger(path, kIdentity);
    for (int step = 0; step < 100'000; ++step) {
      const std::string key = std::to_string(random.below(key_count));
      if (step % 16 == 0) {
        ASSERT_EQ(ledger.source_of(3, key), expected[key]);
      }
      expected[key] = random.below(4) == 0 ? std::nullopt : std::optional(random.below(Ledger::kMostSources));
      ledger.enter(3, key, expected[key]);
    }
    for (const auto& [key, source] : expected) ASSERT_EQ(ledger.source_of(3, key), source);
  }
}

TEST_F(LedgerTest, KeysThatComeAndGoDoNotPileUp) {
  Ledger ledger(path, kIdentity);
  for (int key = 0; key < 200'000; ++key) {
    ledger.enter(0, std::to_string(key), 0);
    ledger.enter(0, std::to_string(key - 1), std::nullopt);
    if (key % 1000 == 0) {
      ASSERT_EQ(ledger.source_of(0, std::to_string(key)), 0U);
    }
  }
  EXPECT_LT(std::filesystem::file_size(path), 2'000'000U);
  EXPECT_THROW(Ledger(path, kIdentity), std::runtime_error);
}

TEST_F(LedgerTest, AnEntryThatIsCutShortIsDropped) {
  {
    Ledger ledger(path, kIdentity);
    ledger.set_stage(Ledger::Stage::kCopying);
    for (const Bytes key : {"whole", "cut"}) ledger.enter(0, key, 1);
    ledger.flush();
  }
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 3);
  EXPECT_THROW(Ledger(path, "fedcba9876543210"), std::runtime_error);
  Ledger ledger(path, kIdentity);
  ledger.enter(0, "later", 2);
  EXPECT_EQ(ledger.stage(), Ledger::Stage::kCopying);
  EXPECT_EQ(ledger.source_of(0, "whole"), 1U);
  EXPECT_EQ(ledger.source_of(0, "cut"), std::nullopt);
  EXPECT_EQ(ledger.source_of(0, "later"), 2U);
}

}  // namespace
}  // namespace sardine::transfer
