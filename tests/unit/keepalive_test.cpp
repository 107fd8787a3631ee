#include "net/keepalive.h"

#include <gtest/gtest.h>
#include <unistd.h>

namespace sardine {
namespace {

TEST(KeepAlive, ASilentPeerIsGivenUpAfterTwiceTheSetting) {
  const int descriptor = socket(AF_INET, SOCK_STREAM, 0);
  net::keep_alive(descriptor, 300);
  const auto option = [&](int name) {
    int value = 0;
    socklen_t size = sizeof value;
    getsockopt(descriptor, IPPROTO_TCP, name, &value, &size);
    return value;
  };
  EXPECT_EQ(option(TCP_KEEPIDLE), 300);
  EXPECT_EQ(option(TCP_KEEPINTVL), 100);
  EXPECT_EQ(option(TCP_KEEPCNT), 3);
  close(descriptor);
}

}  // namespace
}  // namespace sardine
