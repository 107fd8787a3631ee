#include "types/set/large_sorted_set.h"

#include <absl/container/inlined_vector.h>

#include <algorithm>
#include <numeric>

#include "types/prefetched_members.h"

namespace sardine {
namespace {

using Number = LeafIndex::Number;

constexpr LeafLimits kScoredLeaf = {.count = 144, .bytes = 2048};

// Returns how many leaves are searched directly and left out of the index: eight at first, and none once the set has 65
// leaves.
Number leaves_to_search(Number leaves) { return (72 - std::clamp<Number>(leaves, 8, 72)) / 8; }

// Maps scores to tree keys in the same order. Adding zero turns -0 into 0, so that the two get the same key.
uint64_t key_of(double score) {
  return static_cast<uint64_t>(ordinal_of(score + 0.0)) ^ uint64_t { 1 } << 63;
}

Number number_of(Bytes leaf) { return load<Number>(leaf.data()); }
ScoredLeaf leaf_of(Bytes leaf) { return ScoredLeaf(leaf.substr(sizeof(Number))); }

}  // namespace

LargeSortedSet::LargeSortedSet(Storage& storage, const ScoredLeaf& leaf)
    : tree_(storage), index_(storage.arena), searched_leaves_(leaves_to_search(0)) {
  append(leaf);
}

void LargeSortedSet::append(const ScoredLeaf& leaf) {
  add_leaves(size(), leaf, 0, tree_.pieces(leaf.size(), leaf.bytes().size(), kScoredLeaf), kNowhere);
}

ScoredLeaf LargeSortedSet::leaf_at(size_t rank) const { return leaf_of(tree_.view(tree_.at(rank))); }

void LargeSortedSet::give_up(Buffer& out) {
  MemberLeafBuilder members;
  std::vector<double> scores;
  tree_.for_each([&](Bytes each) {
    const ScoredLeaf leaf = leaf_of(each);
    members.add_all(leaf.members());
    for (size_t index = 0; index < leaf.size(); ++index) scores.push_back(leaf.score(index));
    return true;
  });
  ScoredLeaf::pack(members.leaf(), scores, out);
  tree_.clear([](Bytes) {});
}

std::optional<ScoredPlace> LargeSortedSet::find(const HashedMember& member) const {
  std::optional<ScoredPlace> place;
  const auto search = [&](Bytes each) {
    place = leaf_of(each).find(member, coder());
    return place.has_value();
  };
  index_.find(static_cast<uint32_t>(member.hash), [&](Number number) {
    prefetch_lines(leaf_bytes(number));
    return search(leaf_bytes(number));
  });
  for (Number number = std::min(searched_leaves_, index_.leaf_count()); !place && number > 0; --number) {
    search(leaf_bytes(number - 1));
  }
  return place;
}

void LargeSortedSet::prefetch(std::span<const Bytes> members) const {
  constexpr size_t kMaxCachedMembers = 100'000;
  if (size() <= kMaxCachedMembers) return;
  absl::InlinedVector<uint32_t, kPrefetchedMembers> hashes;
  for (const Bytes member : members)
    hashes.push_back(static_cast<uint32_t>(HashedMember(tree_.storage(), member).hash));
  for (const uint32_t hash : hashes) index_.prefetch(hash);
  for (const uint32_t hash : hashes) {
    index_.find(hash, [&](Number number) {
      prefetch_lines(leaf_bytes(number));
      return true;
    });
  }
}

LeafTree::Path LargeSortedSet::path_to(const OrderBound& bound) const {
  const uint64_t low = bound.score ? key_of(*bound.score) : 0;
  return tree_.find(low, bound.score ? low : UINT64_MAX, [&](BlockId block) {
    return leaf_of(tree_.storage().arena.view(block)).is_before(0, bound, coder());
  });
}

size_t LargeSortedSet::count_before(const OrderBound& bound) const {
  const Path path = path_to(bound);
  return path.rank() + leaf_of(tree_.view(path)).count_before(bound, coder());
}

void LargeSortedSet::for_each_leaf(size_t first, size_t count, bool backwards, ScoredLeaf::PartVisitor visit) const {
  size_t index = backwards ? first + count - 1 : first;
  for (Path path = tree_.at(index);; index = backwards ? path.count() - 1 : 0) {
    const size_t here = std::min(count, backwards ? index + 1 : path.count() - index);
    visit(leaf_of(tree_.view(path)), backwards ? index + 1 - here : index, here);
    count -= here;
    if (count == 0) return;
    const bool has_moved = backwards ? path.previous() : path.next();
    if (!has_moved) return;
  }
}

// Each call visits the members whose hashes fall in one page of the index, or in a part of it, whether or not their
// leaves are indexed. The cursor is incremented from its high bits down, as Table's is.
uint64_t LargeSortedSet::scan(uint64_t cursor, size_t count, ScoredLeaf::Visitor visit) const {
  auto hash = static_cast<uint32_t>(cursor);
  // The page's range of hashes is halved until a part has about as many members as are wanted and starts at the cursor.
  uint32_t mask = index_.page_mask(hash);
  const size_t max_members = count + count / 2;
  while (mask < UINT32_MAX && (hash > mask || size() / (size_t{mask} + 1) > max_members)) mask = mask << 1 | 1;
  std::vector<Number> numbers(std::min(searched_leaves_, index_.leaf_count()));
  std::iota(numbers.begin(), numbers.end(), 0);
  index_.list_leaves(hash, mask, numbers);
  std::ranges::sort(numbers);
  numbers.erase(std::ranges::unique(numbers).begin(), numbers.end());

  Scratch scratch;
  for (const Number number : numbers) {
    const ScoredLeaf leaf = leaf_of(leaf_bytes(number));
    leaf.members().for_each([&](size_t index, Bytes stored) {
      if (((leaf.members().tag(index) ^ hash) & mask & UINT8_MAX) != 0) return;
      if (mask > UINT8_MAX && ((coder().hash(stored) ^ hash) & mask) != 0) return;
      visit(coder().text(stored, scratch), leaf.score(index));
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
  const ScoredLeaf leaf = leaf_of(tree_.view(path));
  const size_t index = leaf.count_before(bound, coder());
  Scratch edited;
  edited.append_fixed(number);
  leaf.insert(index, score, member.tag(), stored, edited);
  reindex(member.hash, kNowhere, number);

  const size_t count = leaf.size() + 1;
  const size_t pieces = tree_.pieces(count, edited.size(), kScoredLeaf);
  if (pieces == 1) {
    tree_.write(path, edited.view(), count);
    return;
  }
  // A new last member starts a new leaf, so that scores added in rising order leave full leaves behind them.
  const size_t kept = index == leaf.size() && path.is_last() ? index : count / pieces;
  const ScoredLeaf whole = leaf_of(edited.view());
  Scratch first;
  first.append_fixed(number);
  whole.repack(0, kept, {}, first);
  tree_.write(path, first.view(), kept);
  add_leaves(path.rank() + kept, whole, kept, std::min(pieces - 1, count - kept), number);
}

// Inserts the members of `leaf` from `first` on at `rank`, as `pieces` new leaves. `from` is the number of the leaf
// under which the index has those members now.
void LargeSortedSet::add_leaves(size_t rank, const ScoredLeaf& leaf, size_t first, size_t pieces, Number from) {
  for (; pieces > 0; --pieces) {
    const size_t count = (leaf.size() - first) / pieces;
    const Number number = index_.leaf_count();
    Scratch added;
    added.append_fixed(number);
    leaf.repack(first, count, {}, added);
    index_.push_leaf(tree_.insert(rank, key_of(leaf.score(first)), added.view(), count));
    reindex(leaf.members().slice(first, count), from, number);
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
    const MemberLeaf members = leaf_of(tree_.view(path)).members().slice(index, here);
    reindex(members, number_of(tree_.view(path)), kNowhere);
    members.release(coder());
    erase(path, index, here);
    count -= here;
  }
}

// Erases members from the leaf at `path`. They must already have been removed from the index.
void LargeSortedSet::erase(const Path& path, size_t first, size_t count) {
  if (count == path.count()) {
    erase_leaf(path);
    return;
  }
  Scratch edited;
  edited.append_fixed(number_of(tree_.view(path)));
  leaf_of(tree_.view(path)).erase(first, count, edited);
  tree_.write(path, edited.view(), path.count() - count);

  const auto left = tree_.pair_to_join(path, kScoredLeaf);
  if (!left) return;
  Path right = *left;
  right.next();
  const Number number = number_of(tree_.view(*left));
  const ScoredLeaf moved = leaf_of(tree_.view(right));
  reindex(moved.members(), number_of(tree_.view(right)), number);
  edited.clear();
  edited.append_fixed(number);
  leaf_of(tree_.view(*left)).repack(0, left->count(), moved, edited);
  tree_.write(*left, edited.view(), left->count() + moved.size());
  erase_leaf(right);
}

// The highest-numbered leaf takes over the erased leaf's number, since the index needs consecutive numbers.
void LargeSortedSet::erase_leaf(const Path& path) {
  const Number number = number_of(tree_.view(path));
  tree_.erase(path);
  if (const Number last = index_.leaf_count() - 1; last != number) {
    reindex(leaf_of(leaf_bytes(last)).members(), last, number);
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

// This works in batches, so that the index pages of a batch are fetched from memory together.
void LargeSortedSet::reindex(MemberLeaf members, Number from, Number to) {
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
    reindex(leaf_of(leaf_bytes(searched_leaves_)).members(), kNowhere, searched_leaves_);
  }
  for (; searched_leaves_ < wanted; ++searched_leaves_) {
    reindex(leaf_of(leaf_bytes(searched_leaves_)).members(), searched_leaves_, kNowhere);
  }
}

LargeSortedSet LargeSortedSet::clone() const {
  std::optional<LargeSortedSet> copy;
  tree_.for_each([&](Bytes each) {
    Scratch copied;
    leaf_of(each).copy(coder(), copied);
    if (const ScoredLeaf leaf(copied.view()); copy) {
      copy->add_leaves(copy->size(), leaf, 0, 1, kNowhere);
    } else {
      copy.emplace(tree_.storage(), leaf);
    }
    return true;
  });
  return *copy;
}

size_t LargeSortedSet::memory_bytes(Sizing sizing) const {
  return index_.memory_bytes() +
         tree_.memory_bytes(sizing, [&](Bytes each) { return leaf_of(each).members().footprint(coder()); });
}

uint64_t LargeSortedSet::recode(uint64_t cursor, Bytes key) {
  if (cursor >= index_.leaf_count()) return 0;
  const auto number = static_cast<Number>(cursor);
  Scratch better;
  better.append_fixed(number);
  if (leaf_of(leaf_bytes(number)).recode(coder(), key, better)) {
    tree_.storage().arena.assign(index_.leaf(number), better.view());
  }
  return number + 1 == index_.leaf_count() ? 0 : cursor + 1;
}

bool LargeSortedSet::free_some() {
  return index_.free_some() || tree_.free_last([&](Bytes each) { leaf_of(each).members().release(coder()); });
}

}  // namespace sardine
