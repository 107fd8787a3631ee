#include "types/any.h"

#include "types/hash/hash.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"
#include "types/stream/stream.h"

namespace sardine {
namespace {

constexpr size_t kSampledElements = 512;
constexpr size_t kSampledBytes = size_t{128} * 1024;

// Estimates the size of a whole collection's text from the sizes of some of its elements.
struct TextEstimate {
  void add(size_t size) {
    ++elements;
    bytes += size;
  }
  size_t of(size_t count) const { return elements == 0 ? 0 : bytes * count / elements; }

  size_t elements = 0;
  size_t bytes = 0;
};

size_t logical_bytes_of(const String& string) { return string.size(); }

size_t logical_bytes_of(const Hash& hash) {
  TextEstimate text;
  uint64_t cursor = 0;
  do {
    cursor = hash.scan(cursor, SIZE_MAX,
                       [&](Bytes name, FieldValue, Deadline) { text.add(name.size() + *hash.value_size(name)); });
  } while (cursor != 0 && text.elements < kSampledElements);
  return text.of(hash.size());
}

size_t logical_bytes_of(const List& list) {
  TextEstimate text;
  list.for_each(List::End::kFront, 0, std::min(list.size(), kSampledElements),
                [&](Bytes element) { text.add(element.size()); });
  return text.of(list.size());
}

size_t logical_bytes_of(const Set& set) {
  TextEstimate text;
  set.for_each_while([&](Bytes member) {
    text.add(member.size());
    return text.elements < kSampledElements;
  });
  return text.of(set.size());
}

size_t logical_bytes_of(const SortedSet& set) {
  TextEstimate text;
  set.for_each(0, std::min(set.size(), kSampledElements), false,
               [&](Bytes member, double score) { text.add(member.size() + sizeof score); });
  return text.of(set.size());
}

size_t logical_bytes_of(const Stream& stream) {
  TextEstimate text;
  stream.for_each({}, [&](StreamId id, const StreamEntry& entry) {
    size_t bytes = sizeof id;
    entry.for_each([&](Bytes name, FieldValue value, Deadline) { bytes += name.size() + value().size(); });
    text.add(bytes);
    return text.elements < kSampledElements && text.bytes < kSampledBytes;
  });
  return text.of(stream.size());
}

}  // namespace

Bytes type_name(Type type) {
  constexpr std::array<Bytes, 6> kNames = {"string", "hash", "list", "set", "zset", "stream"};
  return kNames[static_cast<size_t>(type)];
}

template <class Action>
auto Any::as_own_type(Action action) const {
  switch (type()) {
    case Type::kHash: return action(Hash(*storage_, cell(), key_));
    case Type::kList: return action(List(*storage_, cell(), key_));
    case Type::kSet: return action(Set(*storage_, cell(), key_));
    case Type::kSortedSet: return action(SortedSet(*storage_, cell(), key_));
    case Type::kStream: return action(Stream(*storage_, cell(), key_));
    default: return action(String(*storage_, cell(), key_));
  }
}

void Any::assign(Bytes text) {
  if (*this && type() != Type::kString) discard();
  String string(*storage_, cell(), key_);
  string.assign(text);
  cell_.assign(string.cell());
}

void Any::assign_raw(Bytes text) {
  discard();
  String string(*storage_, {}, key_);
  string.assign_raw(text);
  cell_.assign(string.cell());
}

void Any::prefetch_members(Words members) const {
  if (!is_object()) return;
  if (type() == Type::kHash) Hash(*storage_, cell(), key_).prefetch(members);
  if (type() == Type::kSet) Set(*storage_, cell(), key_).prefetch(members);
  if (type() == Type::kSortedSet) SortedSet(*storage_, cell(), key_).prefetch(members);
}

void Any::discard() {
  if (*this) as_own_type([](auto value) { value.discard(); });
  cell_.clear();
}

Cell Any::duplicate() const {
  return as_own_type([](auto value) { return value.duplicate(); });
}

bool Any::recode() {
  return !is_object() && as_own_type([this](auto value) {
    const bool changed = value.recode();
    if (changed) cell_.assign(value.cell());
    return changed;
  });
}

uint64_t Any::recode_part(uint64_t cursor) {
  return is_object() ? as_own_type([&](auto value) { return value.recode_part(cursor); }) : 0;
}

size_t Any::memory_bytes(Sizing sizing) const {
  return as_own_type([&](auto value) { return value.memory_bytes(sizing); });
}

size_t Any::logical_bytes() const {
  return as_own_type([](const auto& value) { return logical_bytes_of(value); });
}

void Any::outline(Buffer& out) const {
  if (type() == Type::kString) return String(*storage_, cell(), key_).outline(out);
  if (type() == Type::kHash && !is_object()) return Hash(*storage_, cell(), key_).outline(out);
  const size_t start = out.size();
  const auto outline_first = [&](const StoredText& element) {
    if (out.size() == start) element.outline(out);
  };
  if (type() == Type::kHash) {
    Random random(1);
    Hash(*storage_, cell(), key_).visit_random(random, [&](Bytes, FieldValue value, Deadline) { value.outline(out); });
  } else if (type() == Type::kList) {
    List(*storage_, cell(), key_).for_each_stored(List::End::kFront, 0, 1, outline_first);
  } else if (type() == Type::kSet) {
    Set(*storage_, cell(), key_).visit_part(0, outline_first);
  } else if (type() == Type::kSortedSet) {
    SortedSet(*storage_, cell(), key_).visit_part(0, [&](const StoredText& member, double) { outline_first(member); });
  } else {
    Stream(*storage_, cell(), key_).for_each({}, [&](StreamId, const StreamEntry& entry) {
      entry.outline(out);
      return false;
    });
  }
}

void Any::leave_key(Bytes old_key) {
  if (is_object() || old_key == key_) return;
  const auto recode_as = [&](auto value) {
    value.leave_key(old_key);
    cell_.assign(value.cell());
  };
  if (type() == Type::kString) {
    recode_as(String(*storage_, cell(), key_));
  } else if (type() == Type::kHash) {
    recode_as(Hash(*storage_, cell(), key_));
  }
}

Bytes Any::encoding() const {
  return as_own_type([](auto value) { return value.encoding(); });
}

}  // namespace sardine
