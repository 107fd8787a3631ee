#include "replication/backlog.h"

#include <gtest/gtest.h>

#include "base/log.h"
#include "fake_file_system.h"

namespace sardine {
namespace {

class BacklogTest : public ::testing::Test {
 protected:
  static constexpr uint64_t kFirstOffset = 1000;
  static constexpr size_t kMemoryBytes = 100'000;
  static constexpr size_t kMostInMemory = kMemoryBytes + size_t{128} * 1024;

  BacklogTest() {
    log::set_level("nothing");
    backlog.restart(kFirstOffset);
  }

  void need_from(uint64_t offset) { backlog.configure(kMemoryBytes, offset, "/data/backlog"); }
  void write(size_t bytes) {
    for (const size_t end = written.size() + bytes; written.size() < end;) {
      std::string piece(std::min<size_t>(1 + random.below(90'000), end - written.size()), '\0');
      for (char& c : piece) c = static_cast<char>(random.next());
      backlog.take(piece);
      written += piece;
    }
  }
  bool reads_back_from(uint64_t offset) const {
    Buffer read;
    while (offset + read.size() < backlog.end()) backlog.read(offset + read.size(), read);
    return read.view() == Bytes(written).substr(offset - kFirstOffset);
  }

  FakeFileSystem files;
  Backlog backlog{files};
  Random random{1};
  std::string written;
};

TEST_F(BacklogTest, KeepsOnlyTheNewestBytesWhileNoReplicaLags) {
  need_from(UINT64_MAX);
  write(1'000'000);
  EXPECT_EQ(backlog.end(), kFirstOffset + 1'000'000);
  EXPECT_GE(backlog.end() - backlog.start(), kMemoryBytes);
  EXPECT_LE(backlog.end() - backlog.start(), kMostInMemory);
  EXPECT_TRUE(reads_back_from(backlog.start()) && reads_back_from(backlog.end() - 1));
}

TEST_F(BacklogTest, ASlowReplicaCostsDiskUntilItCatchesUp) {
  need_from(kFirstOffset + 70'000);
  write(1'000'000);
  EXPECT_LE(backlog.memory_bytes(), kMostInMemory);
  ASSERT_LE(backlog.start(), kFirstOffset + 70'000);
  EXPECT_TRUE(reads_back_from(kFirstOffset + 70'000));
  need_from(backlog.end());
  EXPECT_EQ(backlog.end() - backlog.start(), backlog.memory_bytes());
}

TEST_F(BacklogTest, AFailingDiskLosesTheOldestBytesAndLeavesNoGap) {
  need_from(kFirstOffset);
  write(500'000);
  files.set_faults({.writes_fail = true});
  write(500'000);
  EXPECT_GT(backlog.start(), kFirstOffset + 500'000);
  EXPECT_TRUE(reads_back_from(backlog.start()));
}

TEST_F(BacklogTest, ARestartForgetsEverything) {
  need_from(kFirstOffset);
  write(500'000);
  backlog.restart(7);
  EXPECT_TRUE(backlog.start() == 7 && backlog.end() == 7 && backlog.memory_bytes() == 0);
}

}  // namespace
}  // namespace sardine
