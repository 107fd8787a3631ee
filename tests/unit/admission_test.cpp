#include "transport/admission.h"

#include <gtest/gtest.h>

#include "transport/address.h"

namespace sardine {
namespace {

// Only reads the numbers: no socket is opened.
Address address(const std::string& host) { return Address::resolve(host, 6379).value(); }

TEST(Address, KnowsLoopback) {
  for (const char* host : {"127.0.0.1", "127.255.0.9", "::1"}) EXPECT_TRUE(address(host).is_loopback()) << host;
  for (const char* host : {"192.0.2.127", "128.0.0.1", "2001:db8::1", "*", "::*"}) {
    EXPECT_FALSE(address(host).is_loopback()) << host;
  }
  EXPECT_FALSE(Address().is_loopback());
}

TEST(Address, PrintsAsRedisDoes) {
  EXPECT_EQ(address("127.0.0.1").text(), "127.0.0.1:6379");
  EXPECT_EQ(address("::1").text(), "[::1]:6379");
  EXPECT_EQ(address("*").text(), "0.0.0.0:6379");
  EXPECT_EQ(address("::*").text(), "[::]:6379");
}

TEST(Admission, ProtectedModeRefusesOtherMachinesByDefault) {
  EXPECT_TRUE(reason_to_refuse({}, true, 0, false).value().starts_with("DENIED "));
  EXPECT_FALSE(reason_to_refuse({}, true, 0, true));
}

TEST(Admission, APasswordOrAChoiceLiftsProtectedMode) {
  EXPECT_FALSE(reason_to_refuse({}, false, 0, false));
  EXPECT_FALSE(reason_to_refuse({.protected_mode = false}, true, 0, false));
}

TEST(Admission, StopsAtMaxclients) {
  EXPECT_FALSE(reason_to_refuse({.maxclients = 2}, true, 1, true));
  EXPECT_EQ(reason_to_refuse({.maxclients = 2}, true, 2, true), "ERR max number of clients reached");
}

}  // namespace
}  // namespace sardine
