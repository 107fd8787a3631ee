#include "server/cgroup.h"

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>

namespace sardine {
namespace {

class CgroupTest : public ::testing::Test {
 protected:
  CgroupTest() {
    std::string pattern = ::testing::TempDir() + "cgroup-XXXXXX";
    root_ = mkdtemp(pattern.data());
  }
  ~CgroupTest() override { std::filesystem::remove_all(root_); }

  void write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text << '\n';
  }
  std::optional<uint64_t> limit() const { return cgroup_memory_limit(root_); }
  std::optional<uint64_t> cores() const { return cgroup_core_limit(root_); }

 private:
  std::filesystem::path root_;
};

TEST_F(CgroupTest, Version2TakesTheLowestLimitAtAnyDepth) {
  EXPECT_FALSE(limit());
  write("proc/self/mountinfo", "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate");
  write("proc/self/cgroup", "0::/system.slice/app.slice/sardine.service");
  write("sys/fs/cgroup/system.slice/app.slice/sardine.service/memory.max", "max");
  write("sys/fs/cgroup/system.slice/other.slice/memory.max", "1000");
  EXPECT_FALSE(limit());
  write("sys/fs/cgroup/system.slice/memory.max", "8000");
  EXPECT_EQ(limit(), 8000U);
  write("sys/fs/cgroup/system.slice/app.slice/sardine.service/memory.high", "7000");
  EXPECT_EQ(limit(), 7000U);
}

TEST_F(CgroupTest, Version1IsFoundAmongOtherControllers) {
  write("proc/self/mountinfo",
        "31 25 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
        "32 25 0:28 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
        "33 25 0:29 / /sys/fs/cgroup/my\\040memory rw shared:9 - cgroup cgroup rw,memory");
  write("proc/self/cgroup", "5:cpu,cpuacct:/other\n4:memory:/jobs/a:b\n0::/");
  write("sys/fs/cgroup/my memory/memory.limit_in_bytes", "9223372036854771712");
  EXPECT_FALSE(limit());
  write("sys/fs/cgroup/my memory/jobs/a:b/memory.limit_in_bytes", "5000");
  EXPECT_EQ(limit(), 5000U);
}

TEST_F(CgroupTest, TheLowestQuotaGivesTheCores) {
  write("proc/self/mountinfo",
        "30 23 0:26 / /sys/fs/cgroup/unified rw - cgroup2 cgroup2 rw\n"
        "31 25 0:27 / /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct");
  write("proc/self/cgroup", "5:cpu,cpuacct:/job\n0::/pods/one");
  write("sys/fs/cgroup/unified/pods/one/cpu.max", "max 100000");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_period_us", "50000");
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "-1");
  EXPECT_FALSE(cores());
  write("sys/fs/cgroup/unified/pods/cpu.max", "650000 100000");
  EXPECT_EQ(cores(), 6U);
  write("sys/fs/cgroup/cpu/job/cpu.cfs_quota_us", "100000");
  EXPECT_EQ(cores(), 2U);
}

TEST_F(CgroupTest, AContainerSeesOnlyItsOwnPartOfTheTree) {
  write("proc/self/mountinfo", "33 25 0:29 /pods/one /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory");
  write("proc/self/cgroup", "4:memory:/pods/one");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "6000");
  EXPECT_EQ(limit(), 6000U);
  write("sys/fs/cgroup/memory/memory.stat", "cache 10\nhierarchical_memory_limit 4000");
  EXPECT_EQ(limit(), 4000U);
}

}  // namespace
}  // namespace sardine
