#include "types/set/large_sorted_set.h"

#include <algorithm>
#include <numeric>

namespace sardine {
namespace {

using Number = LeafIndex::Number;

constexpr LeafLimits kScoredLeaf = {.count = 144, .bytes = 2048};

// Eight at first, and none from 65 leaves on.
Number leaves_to_search(Number leaves) { return (72 - std::clamp<Number>(leaves, 8, 72)) / 8; }

// Adding zero turns -0 into 0, which it equals.
uint64_t key_of(double score) {
  return static_cast<uint64_t>(ordinal_of(score + 0.0)) ^ uint64_t { 1 } << 63;
}

Number number_of(Bytes leaf) { return load<Number>(leaf.data()); }
ScoredRun run_of(Bytes leaf) { return ScoredRun(leaf.substr(sizeof(Number))); }

}  // namespace

LargeSortedSet::LargeSortedSet(Storage& storage, const ScoredRun& run)
    : tree_(storage), index_(storage.arena), searched_leaves_(leaves_to_search(0)) {
  add_leaves(0, run, 0, tree_.pieces(run.size(), run.bytes().size(), kScoredLeaf), kNowhere);
}

ScoredRun LargeSortedSet::run_at(size_t rank) const { return run_of(tree_.view(tree_.at(rank))); }

void LargeSortedSet::give_up(Buffer& out) {
  MemberRunBuilder members;
  std::vector<double> scores;
  tree_.for_each([&](Bytes each) {
    const ScoredRun run = run_of(each);
    members.add_all(run.members());
    for (size_t index = 0; index < run.size(); ++index) scores.push_back(run.score(index));
    return true;
  });
  ScoredRun::pack(members.run(), scores, out);
  tree_.clear([](Bytes) {});
}

std::optional<ScoredPlace> LargeSortedSet::find(const HashedMember& member) const {
  std::optional<ScoredPlace> place;
  const auto search = [&](Bytes each) {
    place = run_of(each).find(member, coder());
    return place.has_value();
  };
  index_.find(static_cast<uint32_t>(member.hash), [&](Number number) {
    prefetch_lines(leaf(number));
    return search(leaf(number));
  });
  for (Number number = std::min(searched_leaves_, index_.leaf_count()); !place && number-- > 0;) search(leaf(number));
  return place;
}

LeafTree::Path LargeSortedSet::path_to(const OrderBound& bound) const {
  const uint64_t low = bound.score ? key_of(*bound.score) : 0;
  return tree_.find(low, bound.score ? low : UINT64_MAX, [&](BlockId block) {
    return run_of(tree_.storage().arena.view(block)).is_before(0, bound, coder());
  });
}

size_t LargeSortedSet::count_before(const OrderBound& bound) const {
  const Path path = path_to(bound);
  return path.rank() + run_of(tree_.view(path)).count_before(bound, coder());
}

void LargeSortedSet::for_each(size_t first, size_t count, bool backwards, ScoredRun::Visitor visit) const {
  size_t index = backwards ? first + count - 1 : first;
  for (Path path = tree_.at(index);; index = backwards ? path.count() - 1 : 0) {
    const size_t here = std::min(count, backwards ? index + 1 : path.count() - index);
    run_of(tree_.view(path)).for_each(backwards ? index + 1 - here : index, here, backwards, coder(), visit);
    count -= here;
    if (count == 0 || !(backwards ? path.previous() : path.next())) return;
  }
}

// A step takes the members whose hashes fall in one page of the index, indexed or not. The cursor counts through the
// hash's bits backwards, as Table's does.
uint64_t LargeSortedSet::scan(uint64_t cursor, size_t count, ScoredRun::Visitor visit) const {
  auto hash = static_cast<uint32_t>(cursor);
  // A page of the index is cut finer, until a part has about as many members as are wanted and starts at the cursor.
  uint32_t mask = index_.page_mask(hash);
  while (mask < UINT32_MAX && (hash > mask || size() / (size_t{mask} + 1) > count + count / 2)) mask = mask << 1 | 1;
  std::vector<Number> numbers(std::min(searched_leaves_, index_.leaf_count()));
  std::iota(numbers.begin(), numbers.end(), 0);
  index_.list_leaves(hash, mask, numbers);
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());

  Scratch scratch;
  for (const Number number : numbers) {
    const ScoredRun run = run_of(leaf(number));
    run.members().for_each([&](size_t index, Bytes stored) {
      if (((run.members().tag(index) ^ hash) & mask & UINT8_MAX) != 0) return;
      if (mask > UINT8_MAX && ((coder().hash(stored) ^ hash) & mask) != 0) return;
      visit(coder().text(stored, scratch), run.score(index));
    });
  }
  const uint32_t carried_to = std::bit_floor(~hash & mask);
  return carried_to == 0 ? 0 : (hash & (carried_to - 1)) | carried_to;
}

void LargeSortedSet::insert(const HashedMember& member, double score, Bytes stored) {
  const OrderBound bound = {score, member.text};
  const Path path = path_to(bound);
  prefetch_lines(tree_.view(path));
  const Number number = number_of(tree_.view(path));
  const ScoredRun run = run_of(tree_.view(path));
  const size_t index = run.count_before(bound, coder());
  Scratch edited;
  edited.append_fixed(number);
  run.insert(index, score, member.tag(), stored, edited);
  reindex(member.hash, kNowhere, number);

  const size_t count = run.size() + 1;
  const size_t pieces = tree_.pieces(count, edited.size(), kScoredLeaf);
  if (pieces == 1) {
    tree_.write(path, edited.view(), count);
    return;
  }
  // Rising scores leave full leaves behind them.
  const size_t kept = index == run.size() && path.is_last() ? index : count / pieces;
  const ScoredRun whole = run_of(edited.view());
  Scratch first;
  first.append_fixed(number);
  whole.repack(0, kept, {}, first);
  tree_.write(path, first.view(), kept);
  add_leaves(path.rank() + kept, whole, kept, std::min(pieces - 1, count - kept), number);
}

// Makes new leaves of the run's members from `first` on, which the index has in leaf `from`.
void LargeSortedSet::add_leaves(size_t rank, const ScoredRun& run, size_t first, size_t pieces, Number from) {
  for (; pieces > 0; --pieces) {
    const size_t count = (run.size() - first) / pieces;
    const Number number = index_.leaf_count();
    Scratch added;
    added.append_fixed(number);
    run.repack(first, count, {}, added);
    index_.push_leaf(tree_.insert(rank, key_of(run.score(first)), added.view(), count));
    reindex(run.members().slice(first, count), from, number);
    rank += count;
    first += count;
  }
  adjust_searched_leaves();
}

void LargeSortedSet::extract(const HashedMember& member, const ScoredPlace& place) {
  const Path path = path_to({place.score, member.text, true});
  reindex(member.hash, number_of(tree_.view(path)), kNowhere);
  erase(path, place.index, 1);
}

void LargeSortedSet::remove_range(size_t first, size_t count) {
  while (count > 0) {
    size_t index = first;
    const Path path = tree_.at(index);
    const size_t here = std::min(count, path.count() - index);
    const MemberRun members = run_of(tree_.view(path)).members().slice(index, here);
    reindex(members, number_of(tree_.view(path)), kNowhere);
    members.release(coder());
    erase(path, index, here);
    count -= here;
  }
}

// The members have already left the index.
void LargeSortedSet::erase(const Path& path, size_t first, size_t count) {
  if (count == path.count()) {
    erase_leaf(path);
    return;
  }
  Scratch edited;
  edited.append_fixed(number_of(tree_.view(path)));
  run_of(tree_.view(path)).erase(first, count, edited);
  tree_.write(path, edited.view(), path.count() - count);

  const auto left = tree_.pair_to_join(path, kScoredLeaf);
  if (!left) return;
  Path right = *left;
  right.next();
  const Number number = number_of(tree_.view(*left));
  const ScoredRun moved = run_of(tree_.view(right));
  reindex(moved.members(), number_of(tree_.view(right)), number);
  edited.clear();
  edited.append_fixed(number);
  run_of(tree_.view(*left)).repack(0, left->count(), moved, edited);
  tree_.write(*left, edited.view(), left->count() + moved.size());
  erase_leaf(right);
}

// The last leaf takes over the number, since the index needs numbers without gaps.
void LargeSortedSet::erase_leaf(const Path& path) {
  const Number number = number_of(tree_.view(path));
  tree_.erase(path);
  if (const Number last = index_.leaf_count() - 1; last != number) {
    reindex(run_of(leaf(last)).members(), last, number);
    store(tree_.storage().arena.edit(index_.leaf(last)), number);
    index_.set_leaf(number, index_.leaf(last));
  }
  index_.pop_leaf();
  adjust_searched_leaves();
}

void LargeSortedSet::reindex(uint64_t hash, Number from, Number to) {
  const auto short_hash = static_cast<uint32_t>(hash);
  if (is_indexed(from) && is_indexed(to)) {
    index_.move(short_hash, from, to);
  } else if (is_indexed(from)) {
    index_.remove(short_hash, from);
  } else if (is_indexed(to)) {
    index_.add(short_hash, to);
  }
}

// The pages of a batch are fetched from memory together.
void LargeSortedSet::reindex(MemberRun members, Number from, Number to) {
  if (!is_indexed(from) && !is_indexed(to)) return;
  std::array<uint32_t, 8> batch;
  members.for_each([&](size_t index, Bytes stored) {
    const size_t slot = index % batch.size();
    batch[slot] = static_cast<uint32_t>(coder().hash(stored));
    index_.prefetch(batch[slot]);
    if (slot + 1 < batch.size() && index + 1 < members.size()) return;
    for (size_t i = 0; i <= slot; ++i) reindex(batch[i], from, to);
  });
}

void LargeSortedSet::adjust_searched_leaves() {
  const Number wanted = leaves_to_search(index_.leaf_count());
  while (searched_leaves_ > wanted) {
    --searched_leaves_;
    reindex(run_of(leaf(searched_leaves_)).members(), kNowhere, searched_leaves_);
  }
  for (; searched_leaves_ < wanted; ++searched_leaves_) {
    reindex(run_of(leaf(searched_leaves_)).members(), searched_leaves_, kNowhere);
  }
}

LargeSortedSet LargeSortedSet::clone() const {
  std::optional<LargeSortedSet> copy;
  tree_.for_each([&](Bytes each) {
    Scratch copied;
    run_of(each).copy(coder(), copied);
    if (const ScoredRun run(copied.view()); copy) {
      copy->add_leaves(copy->size(), run, 0, 1, kNowhere);
    } else {
      copy.emplace(tree_.storage(), run);
    }
    return true;
  });
  return *copy;
}

size_t LargeSortedSet::memory_bytes(Sizing sizing) const {
  return index_.memory_bytes() +
         tree_.memory_bytes(sizing, [&](Bytes each) { return run_of(each).members().footprint(coder()); });
}

uint64_t LargeSortedSet::recode(uint64_t cursor, Bytes key) {
  if (cursor >= index_.leaf_count()) return 0;
  const auto number = static_cast<Number>(cursor);
  Scratch better;
  better.append_fixed(number);
  if (run_of(leaf(number)).recode(coder(), key, better))
    tree_.storage().arena.assign(index_.leaf(number), better.view());
  return number + 1 == index_.leaf_count() ? 0 : cursor + 1;
}

bool LargeSortedSet::free_some() {
  return index_.free_some() || tree_.free_last([&](Bytes each) { run_of(each).members().release(coder()); });
}

}  // namespace sardine
