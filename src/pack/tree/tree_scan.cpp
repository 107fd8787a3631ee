#include "pack/tree/tree_scan.h"

#include "sardine/pack.h"

namespace sardine::pack {
namespace {

using Position = TreeScan::Position;

constexpr size_t kNodesAtOnce = 64;

// Returns the position that follows this node and all of its descendants.
Position after(Position position) {
  while (position.node != kRoot && (position.node & 3) == 3) position.node >>= 2;
  return position.node == kRoot ? Position{position.tag + 1} : Position{position.tag, position.node + 1};
}

resp::Reply checked(resp::Reply reply) {
  if (reply.is_error() && !reply.is_error("WRONGTYPE")) throw Error(std::string(reply.text()));
  return reply;
}

}  // namespace

// Asks for the sizes of the next nodes as if all were leaves, and takes them up to the first that is not.
std::vector<Position> TreeScan::choose_leaves(Position& next, size_t end_tag, size_t count,
                                              client::Client::RetryPolicy retry_policy) {
  leaves_.clear();
  for (Position at = next; at.tag < end_tag && leaves_.size() < kNodesAtOnce; at = after(at)) {
    leaves_.add({tree_.slot(at.tag)}, {"HLEN", tree_.node_name(at.tag, at.node)});
  }
  client_.run(leaves_, retry_policy);
  std::vector<Position> chosen;
  for (size_t i = 0, entries = 0; i < leaves_.size() && entries < count; ++i) {
    if (checked(leaves_[i]).is_error() && depth_of(next.node) < Path::kMaxDepth) {
      next.node <<= 2;
      break;
    }
    entries += static_cast<size_t>(leaves_[i].integer());
    if (leaves_[i].integer() > 0) chosen.push_back(next);
    next = after(next);
  }
  return chosen;
}

Position TreeScan::step(Position from, size_t end_tag, size_t count, client::Client::RetryPolicy retry_policy,
                        Visitor visit) {
  // A cursor that no scan gave out could otherwise lead off the tree.
  if (std::bit_width(from.node) % 2 == 0 || depth_of(from.node) > Path::kMaxDepth) from.node = kRoot;
  Position next = from;
  const std::vector<Position> chosen = choose_leaves(next, end_tag, count, retry_policy);
  leaves_.clear();
  for (const Position leaf : chosen) {
    leaves_.add({tree_.slot(leaf.tag)}, {"HGETALL", tree_.node_name(leaf.tag, leaf.node)});
  }
  client_.run(leaves_, retry_policy);

  std::vector<std::pair<size_t, Bytes>> groups;
  runs_.clear();
  for (size_t i = 0; i < chosen.size(); ++i) {
    const size_t tag = chosen[i].tag;
    // The step ends here if the leaf has been split in the meantime, or if enough has been found. Each pointer stands
    // for up to a hundred keys.
    if (checked(leaves_[i]).is_error() || groups.size() * kRunSize > count) {
      next = chosen[i];
      break;
    }
    const std::vector<resp::Reply> words = leaves_[i].elements();
    for (size_t at = 0; at + 1 < words.size(); at += 2) {
      const Bytes field = words[at].text();
      const uint8_t mark = field.empty() ? kDigestMark + 1 : byte_at(field, 0);
      if (mark == kPointerMark) {
        groups.emplace_back(tag, field.substr(1));
        runs_.add({tree_.slot(tag)}, {"HGETALL", tree_.run_name(tag, words[at + 1].text(), field.substr(1))});
      } else if (mark <= kDigestMark || mark >= kFirstMemberMark) {
        visit(tag, field, words[at + 1].text());
      }
    }
  }

  client_.run(runs_, retry_policy);
  for (size_t i = 0; i < groups.size(); ++i) {
    std::string field(1, '\0');
    field += groups[i].second;
    const std::vector<resp::Reply> words = checked(runs_[i]).elements();
    field[0] = static_cast<char>(kFirstMemberMark);
    if (words.empty()) visit(groups[i].first, field, {});
    for (size_t at = 0; at + 1 < words.size(); at += 2) {
      const auto member = static_cast<uint64_t>(words[at].integer());
      field[0] = static_cast<char>(kFirstMemberMark + member);
      if (member < kRunSize) visit(groups[i].first, field, words[at + 1].text());
    }
  }
  return next;
}

}  // namespace sardine::pack
