// A small set's payload has one of three forms:
//
//   only integers:  kIntegers | IntegerLeaf
//   no integers:    kTexts | MemberLeaf
//   both:           kMixed | varint size of the IntegerLeaf | IntegerLeaf | MemberLeaf
#include "types/set/set.h"

#include <absl/container/fixed_array.h>

#include <algorithm>
#include <utility>

#include "base/numbers.h"
#include "types/set/large_set.h"

namespace sardine {
namespace {

constexpr uint8_t kIntegers = lead::kSet;
constexpr uint8_t kTexts = lead::kSet + 1;
constexpr uint8_t kMixed = lead::kSet + 2;

}  // namespace

struct Set::Parts {
  Bytes integers;
  Bytes texts;
};

Set::Parts Set::parts() const {
  if (!*this) return {};
  ByteReader reader(payload());
  switch (reader.byte()) {
    case kIntegers: return {.integers = reader.rest()};
    case kTexts: return {.texts = reader.rest()};
    default: return {.integers = reader.sized(), .texts = reader.rest()};
  }
}

const LargeSet& Set::large() const { return object<LargeSet>(); }
LargeSet& Set::edit_large() { return edit_object<LargeSet>(); }

size_t Set::size() const {
  if (is_object()) return large().integers.size() + large().texts.size();
  const auto [integers, texts] = parts();
  return IntegerLeaf(integers).size() + MemberLeaf(texts).size();
}

bool Set::contains(Bytes member) const {
  if (const auto value = parse_integer(member)) {
    return is_object() ? large().integers.contains(*value) : IntegerLeaf(parts().integers).find(*value).found;
  }
  const HashedMember hashed(*storage_, member);
  if (is_object()) return large().texts.contains(hashed);
  return MemberLeaf(parts().texts).find(hashed, MemberCoder(*storage_)).has_value();
}

void Set::prefetch(Words members) const {
  if (!is_object()) return;
  large().integers.prefetch(members);
  large().texts.prefetch(members);
}

void Set::visit_at(size_t rank, FunctionRef<void(Bytes member)> visit) const {
  Scratch scratch;
  if (is_object()) {
    const size_t integers = large().integers.size();
    visit(rank < integers ? NumberText(large().integers.at(rank)).view() : large().texts.at(rank - integers, scratch));
  } else if (const IntegerLeaf integers(parts().integers); rank < integers.size()) {
    visit(NumberText(integers.at(rank)).view());
  } else {
    visit(MemberCoder(*storage_).text(MemberLeaf(parts().texts).stored(rank - integers.size()), scratch));
  }
}

void Set::for_each(FunctionRef<void(Bytes member)> visit) const {
  for_each_while([&](Bytes member) {
    visit(member);
    return true;
  });
}

void Set::for_each_while(FunctionRef<bool(Bytes member)> visit) const {
  for_each_filtered({}, simd::Keep::kAbsent, visit);
}

void Set::for_each_filtered(std::span<const Set* const> others, simd::Keep keep, FunctionRef<bool(Bytes)> visit) const {
  if (for_each_filtered_integer(others, keep, visit)) for_each_filtered_text(others, keep, visit);
}

bool Set::for_each_filtered_integer(std::span<const Set* const> others, simd::Keep keep,
                                    FunctionRef<bool(Bytes)> visit) const {
  const size_t integer_count = is_object() ? large().integers.size() : IntegerLeaf(parts().integers).size();
  std::vector<int64_t> values;
  for (size_t rank = 0; rank < integer_count; values.clear()) {
    (is_object() ? large().integers.leaf_at(rank) : IntegerLeaf(parts().integers)).unpack(values);
    rank += values.size();
    for (const Set* other : others) {
      if (!values.empty()) other->filter(values, keep);
    }
    if (!std::ranges::all_of(values, [&](int64_t value) { return visit(NumberText(value).view()); })) return false;
  }
  return true;
}

void Set::for_each_filtered_text(std::span<const Set* const> others, simd::Keep keep,
                                 FunctionRef<bool(Bytes)> visit) const {
  const MemberCoder coder(*storage_);
  const auto visit_leaf = [&](MemberLeaf leaf, MemberTree::KeyRange range) {
    if (others.empty()) return leaf.for_each_text(coder, visit);
    constexpr size_t kUsualMembers = 256;
    absl::FixedArray<uint8_t, kUsualMembers> is_out(leaf.size(), 0);
    for (const Set* other : others) {
      // Members that are out already are marked as found, so that they are not looked for.
      absl::FixedArray<uint8_t, kUsualMembers> found = is_out;
      if (other->is_object()) {
        other->large().texts.find_all(leaf, range, found);
      } else {
        MemberLeaf(other->parts().texts).find_all(leaf, coder, found);
      }
      for (size_t i = 0; i < leaf.size(); ++i) is_out[i] |= found[i] ^ (keep == simd::Keep::kPresent ? 1 : 0);
      if (std::ranges::find(is_out, 0) == is_out.end()) return true;
    }
    Scratch text;
    bool goes_on = true;
    leaf.for_each([&](size_t index, Bytes stored) {
      if (goes_on && is_out[index] == 0) goes_on = visit(coder.text(stored, text));
    });
    return goes_on;
  };
  if (is_object()) {
    large().texts.for_each_leaf(visit_leaf);
  } else if (const MemberLeaf leaf(parts().texts); leaf.size() > 0) {
    visit_leaf(leaf, {});
  }
}

void Set::filter(std::vector<int64_t>& sorted, simd::Keep keep) const {
  const int64_t* end = is_object() ? large().integers.filter(sorted, keep, sorted.data())
                                   : IntegerLeaf(parts().integers).filter(sorted, keep, sorted.data());
  sorted.resize(static_cast<size_t>(end - sorted.data()));
}

uint64_t Set::scan(uint64_t cursor, size_t count, FunctionRef<void(Bytes member)> visit) const {
  if (is_object()) return large().scan(cursor, count, visit);
  for_each(visit);
  return 0;
}

// The cursor is a rank.
uint64_t Set::visit_part(uint64_t cursor, StoredTextVisitor visit) const {
  const size_t integer_count = is_object() ? large().integers.size() : IntegerLeaf(parts().integers).size();
  if (cursor < integer_count) {
    const IntegerLeaf leaf = is_object() ? large().integers.leaf_at(cursor) : IntegerLeaf(parts().integers);
    leaf.for_each(0, [&](int64_t value) {
      const NumberText text(value);
      const auto decode = [&] { return text.view(); };
      visit(StoredText(decode));
      return true;
    });
    return (cursor + leaf.size()) % size();
  }
  const MemberLeaf leaf = is_object() ? large().texts.leaf_at(cursor - integer_count) : MemberLeaf(parts().texts);
  Scratch scratch;
  leaf.for_each([&](size_t, Bytes stored) { MemberCoder(*storage_).visit(stored, scratch, visit); });
  return (cursor + leaf.size()) % size();
}

bool Set::add(Bytes member) {
  const auto value = parse_integer(member);
  return value ? add_integer(*value) : add_text(member);
}

bool Set::add_integer(int64_t value) {
  if (is_object()) return edit_large().integers.add(value);
  if (Storage::is_in_block(cell())) prefetch_lines(payload());
  const Parts old = parts();
  const IntegerLeaf leaf(old.integers);
  const auto [index, found] = leaf.find(value);
  if (found) return false;
  Scratch edited;
  leaf.insert(index, value, edited);
  grow_to(edited.view(), old.texts);
  return true;
}

bool Set::add_text(Bytes text) {
  const HashedMember member(*storage_, text);
  if (is_object()) return edit_large().texts.add(member, key_);
  const MemberCoder coder(*storage_);
  const Parts old = parts();
  const MemberLeaf leaf(old.texts);
  if (leaf.find(member, coder)) return false;
  Scratch stored;
  coder.encode(member, key_, stored);
  Scratch edited;
  leaf.insert(leaf.size(), member.tag(), stored.view(), edited);
  grow_to(old.integers, edited.view());
  return true;
}

// Many integers are sorted and packed together, which is quicker than fitting in each.
size_t Set::add_all(std::span<const Bytes> members) {
  constexpr size_t kInsertsPerRepack = 32;
  const size_t old_size = members.size() == 1 ? 0 : size();
  if (members.size() == 1 || is_object() || members.size() < old_size / kInsertsPerRepack) {
    size_t added = 0;
    for_each_prefetched_member(*this, members, [&](Bytes member) { added += add(member) ? 1 : 0; });
    return added;
  }
  std::vector<int64_t> values;
  std::vector<Bytes> texts;
  values.reserve(members.size());
  for (const Bytes member : members) {
    if (const auto value = parse_integer(member)) {
      values.push_back(*value);
    } else {
      texts.push_back(member);
    }
  }
  add_integers(values);
  for (const Bytes text : texts) add_text(text);
  return size() - old_size;
}

void Set::add_integers(std::vector<int64_t>& values) {
  // Fewer would make a leaf that is mostly empty.
  constexpr size_t kMinAppended = 512;
  if (values.empty()) return;
  const Parts old = is_object() ? Parts() : parts();
  IntegerLeaf(old.integers).unpack(values);
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  if (is_object()) {
    const IntegerTree& present = large().integers;
    if (values.size() < kMinAppended || (present.size() > 0 && values.front() <= present.at(present.size() - 1))) {
      for (const int64_t value : values) edit_large().integers.add(value);
      return;
    }
  }
  Scratch packed;
  IntegerLeaf::pack(values, packed);
  if (is_object()) {
    edit_large().integers.append(IntegerLeaf(packed.view()));
  } else {
    grow_to(packed.view(), old.texts);
  }
}

bool Set::remove(Bytes member) {
  const auto value = parse_integer(member);
  if (is_object()) {
    const bool removed = value ? edit_large().integers.remove(*value) : edit_large().texts.remove({*storage_, member});
    if (removed) shrink_if_small();
    return removed;
  }
  const IntegerLeaf integers(parts().integers);
  if (value) {
    const auto [index, found] = integers.find(*value);
    if (found) remove_inline(index);
    return found;
  }
  const auto found = MemberLeaf(parts().texts).find({*storage_, member}, MemberCoder(*storage_));
  if (found) remove_inline(integers.size() + found->index);
  return found.has_value();
}

void Set::remove_at(std::span<const size_t> ranks) {
  for (const size_t rank : ranks) {
    if (!is_object()) {
      remove_inline(rank);
    } else if (const size_t integers = large().integers.size(); rank < integers) {
      edit_large().integers.remove_at(rank);
    } else {
      edit_large().texts.remove_at(rank - integers);
    }
  }
  if (is_object()) shrink_if_small();
}

void Set::remove_inline(size_t rank) {
  const Parts old = parts();
  const IntegerLeaf integers(old.integers);
  Scratch edited;
  if (rank < integers.size()) {
    integers.erase(rank, edited);
    set_parts(edited.view(), old.texts);
    return;
  }
  const MemberLeaf texts(old.texts);
  MemberCoder(*storage_).release(texts.stored(rank - integers.size()));
  texts.erase(rank - integers.size(), 1, edited);
  set_parts(old.integers, edited.view());
}

void Set::set_parts(Bytes integers, Bytes texts) {
  Scratch packed;
  if (!integers.empty() && !texts.empty()) {
    packed.append_byte(kMixed);
    packed.append_varint(integers.size());
  } else if (!integers.empty() || !texts.empty()) {
    packed.append_byte(texts.empty() ? kIntegers : kTexts);
  }
  packed.append(integers);
  packed.append(texts);
  storage_->set_payload(cell_, packed.view());
}

bool Set::fits_inline(size_t integers, size_t texts) const {
  return std::cmp_less_equal(integers, storage_->settings().set_max_intset_entries) &&
         std::cmp_less_equal(texts, storage_->settings().set_max_listpack_entries);
}

void Set::grow_to(Bytes integers, Bytes texts) {
  if (fits_inline(IntegerLeaf(integers).size(), MemberLeaf(texts).size())) {
    set_parts(integers, texts);
    return;
  }
  LargeSet grown(*storage_);
  grown.integers.append(IntegerLeaf(integers));
  grown.texts.adopt(MemberLeaf(texts));
  storage_->set_payload(cell_, {});
  cell_ = cell_for(grown);
}

// A set returns to a payload only at half the limits, so that a set near them does not keep changing its form.
void Set::shrink_if_small() {
  if (!fits_inline(2 * large().integers.size(), 2 * large().texts.size())) return;
  std::vector<int64_t> values;
  large().integers.for_each(INT64_MIN, [&](int64_t value) {
    values.push_back(value);
    return true;
  });
  Scratch integers;
  IntegerLeaf::pack(values, integers);
  Scratch texts;
  edit_large().texts.give_up(texts);
  discard();
  set_parts(integers.view(), texts.view());
}

void Set::discard() {
  if (is_object()) {
    dispose_object<LargeSet>();
  } else {
    MemberLeaf(parts().texts).release(MemberCoder(*storage_));
    storage_->set_payload(cell_, {});
  }
}

Cell Set::duplicate() const {
  Set copy(*storage_, {}, key_);
  if (is_object()) {
    copy.cell_ = cell_for(large().clone());
  } else {
    Scratch texts;
    MemberLeaf(parts().texts).copy(MemberCoder(*storage_), texts);
    copy.set_parts(parts().integers, texts.view());
  }
  return copy.cell_;
}

bool Set::recode() {
  if (is_object()) return false;
  Scratch better;
  if (!MemberLeaf(parts().texts).recode(MemberCoder(*storage_), key_, better)) return false;
  set_parts(parts().integers, better.view());
  return true;
}

uint64_t Set::recode_part(uint64_t cursor) { return edit_large().recode(cursor, key_); }

size_t Set::memory_bytes(Sizing sizing) const {
  if (is_object()) return object_bytes<LargeSet>(sizing);
  return storage_->payload_footprint(cell()) + MemberLeaf(parts().texts).footprint(MemberCoder(*storage_));
}

// Redis counts a mixed set's integers against the limit for listpacks.
Bytes Set::encoding() const {
  if (is_object()) return "hashtable";
  if (parts().texts.empty()) return "intset";
  return fits_inline(0, size()) ? "listpack" : "hashtable";
}

}  // namespace sardine
