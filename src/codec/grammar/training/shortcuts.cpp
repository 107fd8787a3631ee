#include "codec/grammar/training/shortcuts.h"

#include <algorithm>

#include "codec/grammar/training/tally.h"

namespace sardine::grammar {
namespace {

constexpr size_t kMaxTexts = 500;
constexpr size_t kMaxShortcutsOfNode = 10;
// A shortcut must be taken this often, and in this share of the visits to its node.
constexpr uint32_t kMinUses = 4;
constexpr uint32_t kRarestOneIn = 20;

struct Path {
  Bytes literal;
  Graph::NodeId from = 0;
  Graph::NodeId to = 0;
  uint32_t uses = 0;
};

}  // namespace

void add_shortcuts(std::vector<Graph::NodePlan>& plans, std::span<const Bytes> texts) {
  const Graph graph(plans);
  Tally<Path> paths;
  std::vector<uint32_t> visits(plans.size());
  for (const Bytes text : texts.first(std::min(texts.size(), kMaxTexts))) {
    Graph::Parse parse;
    graph.parse(text, parse);
    const std::span<const Graph::Step> steps = parse.steps();
    const auto jumps = [&](size_t step) { return steps[step].choice == plans[steps[step].node].edges.size(); };
    for (size_t first = 0, end = 1; first < steps.size(); first = end++) {
      ++visits[steps[first].node];
      while (!jumps(first) && end < steps.size() && steps[end].begin == steps[end].end && !jumps(end)) ++end;
      if (end == first + 1) continue;
      const Bytes literal =
          text.substr(steps[first].end, end < steps.size() ? steps[end].begin - steps[first].end : Bytes::npos);
      const Graph::NodeId to = end < steps.size() ? steps[end].node : Graph::kEnd;
      Path& path = paths[hash_padded(literal, hash_pair(steps[first].node, to))];
      path = {literal, steps[first].node, to, path.uses + 1};
    }
  }

  std::vector<const Path*> frequent;
  paths.for_each([&](const Path& path) {
    if (path.uses >= std::max(kMinUses, visits[path.from] / kRarestOneIn) &&
        path.literal.size() <= Graph::kMaxLiteralBytes)
      frequent.push_back(&path);
  });
  std::ranges::sort(frequent, std::greater(), &Path::uses);
  frequent.resize(std::min(frequent.size(), Graph::kMaxEdges - graph.edges().size()));
  std::vector<size_t> added(plans.size());
  for (const Path* path : frequent) {
    if (added[path->from]++ < kMaxShortcutsOfNode)
      plans[path->from].edges.push_back({std::string(path->literal), path->to});
  }
}

}  // namespace sardine::grammar
