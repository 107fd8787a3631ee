#include "types/set/sorted_set.h"

#include <algorithm>
#include <utility>

#include "types/set/large_sorted_set.h"

namespace sardine {
namespace {

// Holds a payload that is being written. It starts with the lead, and payload() is empty if nothing follows that.
struct Packed : Scratch {
  Packed() { append_byte(lead::kSortedSet); }

  Bytes payload() const { return size() == 1 ? Bytes() : view(); }
};

}  // namespace

const LargeSortedSet& SortedSet::large() const { return object<LargeSortedSet>(); }
LargeSortedSet& SortedSet::edit_large() { return edit_object<LargeSortedSet>(); }

size_t SortedSet::size() const { return is_object() ? large().size() : inline_leaf().size(); }

std::optional<ScoredPlace> SortedSet::find(const HashedMember& member) const {
  return is_object() ? large().find(member) : inline_leaf().find(member, coder());
}

std::optional<double> SortedSet::score(Bytes member) const {
  const auto place = find({*storage_, member});
  return place ? std::optional(place->score) : std::nullopt;
}

size_t SortedSet::count_before(const OrderBound& bound) const {
  return is_object() ? large().count_before(bound) : inline_leaf().count_before(bound, coder());
}

void SortedSet::prefetch(Words members) const {
  if (is_object()) large().prefetch(members);
}

void SortedSet::for_each_leaf(size_t first, size_t count, bool backwards, ScoredLeaf::PartVisitor visit) const {
  if (count == 0) return;
  if (is_object()) {
    large().for_each_leaf(first, count, backwards, visit);
  } else {
    visit(inline_leaf(), first, count);
  }
}

void SortedSet::for_each(size_t first, size_t count, bool backwards, Visitor visit) const {
  for_each_leaf(first, count, backwards, [&](const ScoredLeaf& leaf, size_t index, size_t here) {
    leaf.for_each(index, here, backwards, coder(), visit);
  });
}

void SortedSet::for_each_where(size_t first, size_t count, FunctionRef<bool(double)> passes, Visitor visit) const {
  Scratch scratch;
  for_each_leaf(first, count, false, [&](const ScoredLeaf& leaf, size_t index, size_t here) {
    leaf.members().slice(index, here).for_each([&](size_t step, Bytes stored) {
      if (const double score = leaf.score(index + step); passes(score)) visit(coder().text(stored, scratch), score);
    });
  });
}

uint64_t SortedSet::scan(uint64_t cursor, size_t count, Visitor visit) const {
  if (is_object()) return large().scan(cursor, count, visit);
  for_each(visit);
  return 0;
}

// The cursor is a rank.
uint64_t SortedSet::visit_part(uint64_t cursor, FunctionRef<void(const StoredText&, double)> visit) const {
  const ScoredLeaf part = is_object() ? large().leaf_at(cursor) : inline_leaf();
  Scratch scratch;
  part.members().for_each([&](size_t index, Bytes stored) {
    coder().visit(stored, scratch, [&](const StoredText& member) { visit(member, part.score(index)); });
  });
  return (cursor + part.size()) % size();
}

void SortedSet::update(Bytes member, Decision decide) {
  const HashedMember hashed(*storage_, member);
  const auto place = find(hashed);
  const auto wanted = decide(place ? std::optional(place->score) : std::nullopt);
  if (!wanted || (place && place->score == *wanted)) return;

  Scratch stored;
  if (!place) {
    coder().encode(hashed, key_, stored);
  } else {
    stored.append(place->stored);
    extract(hashed, *place);
  }
  insert(hashed, *wanted, stored.view());
}

void SortedSet::assign(Bytes member, double score) {
  update(member, [&](std::optional<double>) { return std::optional(score); });
}

void SortedSet::assign_sorted(std::span<const ScoredMember> members) {
  constexpr size_t kMembersAtOnce = 1024;
  const bool is_small = fits_inline(members.size());
  while (!members.empty()) {
    const auto some = is_small ? members : members.first(std::min(members.size(), kMembersAtOnce));
    members = members.subspan(some.size());
    MemberLeafBuilder builder;
    std::vector<double> scores;
    for (const auto& [score, text] : some) {
      const HashedMember member(*storage_, text);
      Scratch stored;
      coder().encode(member, key_, stored);
      builder.add(member.tag(), stored.view());
      scores.push_back(score);
    }
    Packed packed;
    ScoredLeaf::pack(builder.leaf(), scores, packed);
    const ScoredLeaf leaf(packed.view().substr(1));
    if (is_small) {
      storage_->set_payload(cell_, packed.payload());
    } else if (is_object()) {
      edit_large().append(leaf);
    } else {
      cell_ = cell_for(LargeSortedSet(*storage_, leaf));
    }
  }
}

void SortedSet::insert(const HashedMember& member, double score, Bytes stored) {
  if (is_object()) {
    edit_large().insert(member, score, stored);
    return;
  }
  const ScoredLeaf old = inline_leaf();
  Packed edited;
  old.insert(old.count_before({score, member.text}, coder()), score, member.tag(), stored, edited);
  if (fits_inline(old.size() + 1)) {
    storage_->set_payload(cell_, edited.payload());
  } else {
    storage_->set_payload(cell_, {});
    cell_ = cell_for(LargeSortedSet(*storage_, ScoredLeaf(edited.view().substr(1))));
  }
}

// Takes a member out without releasing it.
void SortedSet::extract(const HashedMember& member, const ScoredPlace& place) {
  if (!is_object()) {
    erase_inline(place.index, 1);
    return;
  }
  edit_large().extract(member, place);
  if (large().size() == 0) discard();
}

bool SortedSet::remove(Bytes member) {
  const HashedMember hashed(*storage_, member);
  const auto place = find(hashed);
  if (!place) return false;
  const Cell stored(place->stored);
  extract(hashed, *place);
  coder().release(stored.view());
  shrink_if_small();
  return true;
}

void SortedSet::remove_range(size_t first, size_t count) {
  if (count == size()) {
    discard();
  } else if (is_object()) {
    edit_large().remove_range(first, count);
    shrink_if_small();
  } else {
    inline_leaf().members().slice(first, count).release(coder());
    erase_inline(first, count);
  }
}

void SortedSet::erase_inline(size_t first, size_t count) {
  Packed edited;
  inline_leaf().erase(first, count, edited);
  storage_->set_payload(cell_, edited.payload());
}

bool SortedSet::fits_inline(size_t count) const {
  return std::cmp_less_equal(count, storage_->settings().zset_max_listpack_entries);
}

// A set returns to a payload only at half the limit, so that a set near it does not keep changing its form.
void SortedSet::shrink_if_small() {
  if (!is_object() || !fits_inline(2 * large().size())) return;
  Packed whole;
  edit_large().give_up(whole);
  discard();
  storage_->set_payload(cell_, whole.payload());
}

void SortedSet::discard() {
  if (is_object()) {
    dispose_object<LargeSortedSet>();
  } else {
    inline_leaf().members().release(coder());
    storage_->set_payload(cell_, {});
  }
}

Cell SortedSet::duplicate() const {
  Cell copy;
  if (is_object()) {
    copy = cell_for(large().clone());
  } else {
    Packed copied;
    inline_leaf().copy(coder(), copied);
    storage_->set_payload(copy, copied.payload());
  }
  return copy;
}

bool SortedSet::recode() {
  if (is_object()) return false;
  Packed better;
  if (!inline_leaf().recode(coder(), key_, better)) return false;
  storage_->set_payload(cell_, better.payload());
  return true;
}

uint64_t SortedSet::recode_part(uint64_t cursor) { return edit_large().recode(cursor, key_); }

size_t SortedSet::memory_bytes(Sizing sizing) const {
  if (is_object()) return object_bytes<LargeSortedSet>(sizing);
  return storage_->payload_footprint(cell()) + inline_leaf().members().footprint(coder());
}

}  // namespace sardine
