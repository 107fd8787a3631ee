#pragma once

#include "client/client.h"
#include "pack/layout.h"
#include "pack/tree/tree.h"

namespace sardine::pack {

// Finds the stored records of keys. It uses only plain commands that name one backend key each, so it works while slots
// are being moved. tree.h explains the tree of hashes, and its tags, leaves, runs and stems.
//
// A key is in one place at a time, so a record that is found in any place is the right one. A miss proves that the key
// is absent only if the tree, in its current state, leads to the place that was read.
class TreeReader {
 public:
  // Holds the state of the search for one key, which may take several round trips.
  struct Search {
    explicit Search(Access& target) : access(&target), field(target.key), tag(field.tag()) {}

    // Says where the next round trip looks.
    enum class Step : uint8_t {
      kGuessedRun,   // The run that recent keys of this shape suggest.
      kLeaf,         // The likely leaf.
      kCheckedLeaf,  // The leaf, with checks that it has no pointer to a run and that its parent is split.
      kRun,          // The run that the leaf points to.
      kOverflow,     // The key that holds a record that overflows.
      kDone,
    };

    Access* access;
    Field field;
    size_t tag;
    Step step = Step::kLeaf;
    size_t parts = 1;        // The number of the record's parts to ask for.
    size_t first_reply = 0;  // The index in the batch of this search's first request.
    // The key was last looked for in the run with this stem, or in `leaf` if there is no stem.
    std::optional<std::string> stem;
    NodeId leaf = 0;
    // These record where and when the key was first missed. That miss counts if the place turns out to be the right
    // one.
    std::optional<std::string> missed_stem;
    NodeId missed_leaf = 0;
    uint64_t missed_moment = 0;
    // If the record overflows, this holds all of it, and the access's version holds only its stub, which is its first
    // 17 bytes.
    std::string overflow;
    // This is the last stub whose record was missing. If the same stub is found again, the record has been evicted.
    std::string stub_without_record;
    bool is_evicted = false;
  };

  TreeReader(client::Client& client, Tree& tree) : client_(client), tree_(tree) {}

  // Sets each access's `version` and `read_moment`, or its error. Returns one finished search for each access, in the
  // same order. The span is good until the next call. With `at_once`, which needs a single server, each round trip is
  // one moment, unless the server is full.
  std::span<Search> find(Accesses accesses, bool at_once = false);

 private:
  // Adds the requests for the search's current step to the batch.
  void ask(Search& search);
  // Adds the request that reads the record's parts from the leaf or the run. A checked leaf is also asked for its
  // pointer to the key's run.
  void ask_bucket(Search& search);
  // Reads the replies to those requests, and chooses the search's next step.
  void take_answer(Search& search);
  // Chooses the next step after a bucket did not have the key. `pointer` is the leaf's pointer to the key's run, or
  // null if there is none or it was not asked for.
  void take_miss(Search& search, resp::Reply pointer);
  // Joins the parts into the access's version, and chooses the next step. If too few parts were asked for, the step is
  // repeated with more.
  void take_record(Search& search, std::span<const resp::Reply> parts);
  resp::Reply answer(size_t index) const { return answers_.empty() ? batch_[index] : answers_[index]; }

  client::Client& client_;
  Tree& tree_;
  client::Batch batch_;
  size_t asked_ = 0;                  // This counts the commands of the current round trip.
  std::vector<resp::Reply> answers_;  // These are their replies, if they were sent as a transaction.
  std::vector<Search> searches_;
  // This rises with each moment at which the backend answered, and is the source of Access::read_moment.
  uint64_t moment_ = 0;
};

}  // namespace sardine::pack
