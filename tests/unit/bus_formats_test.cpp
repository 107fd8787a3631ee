#include <fmt/core.h>
#include <gtest/gtest.h>

#include "bus/nodes_file.h"
#include "sample_bus_message.h"

namespace sardine::bus {
namespace {

TEST(BusMessage, EachTypeComesBackWholeAndNoOtherLengthIsTaken) {
  for (size_t number = 0; number < kMessageNames.size(); ++number) {
    const Message message = sample_message(static_cast<MessageType>(number));
    const std::string bytes = encode(message, number % 2 == 0);
    EXPECT_EQ(message_size(bytes, 100), bytes.size());
    if (message.type == MessageType::kModule) {
      EXPECT_FALSE(decode(bytes, false));
      continue;
    }
    EXPECT_EQ(decode(bytes, number % 2 == 0), message);
    EXPECT_THROW(decode(bytes + "12345678", false), MalformedMessage);
    EXPECT_THROW(decode(Bytes(bytes).substr(0, bytes.size() - 1), false), MalformedMessage);
  }
}

TEST(BusMessage, NoTextThatCouldForgeALineIsTaken) {
  Message message = sample_message(MessageType::kPing);
  message.extensions->host_name = "a b\nc";
  message.extensions->node_name = "x,shard-id=y";
  const Extensions taken = *decode(encode(message, false), false)->extensions;
  EXPECT_EQ(taken.host_name + taken.node_name, "");
  message.gossip[0].address.ip = "1.2.3.4 x";
  EXPECT_THROW(decode(encode(message, false), false), MalformedMessage);
}

class NodesFile : public ::testing::Test {
 protected:
  std::string text() const { return lines[0] + "\n" + lines[1] + "\n" + lines[2] + "\n" + lines[3] + "\n"; }
  // Returns the line that is blamed once this text in the given line has been replaced.
  size_t line_at_fault(size_t index, Bytes from, Bytes to) {
    const std::string whole = lines[index];
    lines[index].replace(whole.find(from), from.size(), to);
    const std::string damaged = text();
    lines[index] = whole;
    try {
      parse_nodes_file(damaged, false);
      return 0;
    } catch (const BadNodesFile& error) {
      return error.line;
    }
  }

  const std::string a = std::string(40, 'a');
  const std::string b = std::string(40, 'b');
  const std::string c = std::string(40, 'c');
  std::vector<std::string> lines = {
      fmt::format("{0} 10.0.0.1:7000@17000,one.example,nodename=one,tls-port=7100,shard-id={0} myself,master - 0 0 3 "
                  "connected 0-99 200 [5->-{1}] [100-<-{1}]",
                  a, b),
      fmt::format("{0} ::1:7001@17001,,tls-port=0,shard-id={0} master,fail - 0 0 4 disconnected 100-199", b),
      fmt::format("{0} :0@0,,tls-port=0,shard-id={1} slave,noaddr {1} 0 0 4 disconnected", c, b),
      "vars currentEpoch 7 lastVoteEpoch 6"};
};

TEST_F(NodesFile, IsPrintedAsItWasRead) {
  EXPECT_EQ(print_nodes_file(*parse_nodes_file(text(), false), false), text());
}

TEST_F(NodesFile, MayBeSavedByAnEditorOrByValkey) {
  const std::string clean = text();
  lines[1].insert(lines[1].find(" master"), ",client-ipv4=10.0.0.9,availability-zone=a");
  std::string edited = "\xEF\xBB\xBF";
  for (const std::string& line : lines) edited += line + " \r\n\r\n";
  EXPECT_EQ(print_nodes_file(*parse_nodes_file(edited, false), false), clean);
  EXPECT_FALSE(parse_nodes_file("\n", false));
}

TEST_F(NodesFile, KeepsItsPortsWhenTlsIsTurnedOn) {
  const std::string for_tls = print_nodes_file(*parse_nodes_file(text(), true), true);
  EXPECT_NE(for_tls.find("10.0.0.1:7100@17000,one.example,nodename=one,tcp-port=7000"), std::string::npos);
}

TEST_F(NodesFile, NamesTheLineThatIsDamaged) {
  EXPECT_EQ(line_at_fault(0, "0-99", "0-16384"), 1);
  EXPECT_EQ(line_at_fault(0, "[5->-", "[5->"), 1);
  EXPECT_EQ(line_at_fault(0, ":7000", ":70000"), 1);
  EXPECT_EQ(line_at_fault(1, "100-199", "99-199"), 2);
  EXPECT_EQ(line_at_fault(1, "master", "myself,master"), 2);
  EXPECT_EQ(line_at_fault(1, " 4 ", " x "), 2);
  EXPECT_EQ(line_at_fault(2, "noaddr " + b, "noaddr " + std::string(40, 'd')), 3);
  EXPECT_EQ(line_at_fault(2, c, b), 3);
  EXPECT_EQ(line_at_fault(2, " 0 0 4 disconnected", ""), 3);
  EXPECT_EQ(line_at_fault(3, " lastVoteEpoch 6", " lastVote"), 4);
  EXPECT_EQ(line_at_fault(3, lines[3], ""), 4);
  EXPECT_EQ(line_at_fault(0, "myself,", ""), 4);
}

}  // namespace
}  // namespace sardine::bus
