#pragma once

#include "client/client.h"
#include "pack/layout.h"
#include "pack/tree.h"

namespace sardine::pack {

// Finds what is stored for keys, with plain commands on one backend key each, so that it works while slots move.
//
// A key is in one place at a time, so a hit anywhere is right. A miss counts only in the place that the tree, as it is
// now, leads to.
class TreeReader {
 public:
  struct Search {
    explicit Search(Access& target) : access(&target), field(target.key), tag(field.tag()) {}

    enum class Step : uint8_t { kGuessedRun, kLeaf, kCheckedLeaf, kRun, kOverflow, kDone };

    Access* access;
    Field field;
    size_t tag;
    Step step = Step::kLeaf;
    size_t parts = 1;
    size_t first_reply = 0;
    // Where it was last looked for: in the run with this stem, or else in the leaf.
    std::optional<std::string> stem;
    NodeId leaf = 0;
    // The first place where it was missed, which counts once that turns out to be the right place.
    std::optional<std::string> missed_stem;
    NodeId missed_leaf = 0;
    uint64_t missed_moment = 0;
    // A record that overflows. The access's version has its stub.
    std::string overflow;
  };

  TreeReader(client::Client& client, Tree& tree) : client_(client), tree_(tree) {}

  // Sets each access's version and moment, or its error. The result lasts until the next call.
  std::span<Search> find(Accesses accesses);

 private:
  void ask(Search& search);
  void ask_bucket(Search& search);
  void take_answer(Search& search);
  void take_miss(Search& search, resp::Reply pointer);
  void take_record(Search& search, std::span<const resp::Reply> parts);

  client::Client& client_;
  Tree& tree_;
  client::Batch batch_;
  std::vector<Search> searches_;
  // Counts the answers.
  uint64_t moment_ = 0;
};

}  // namespace sardine::pack
