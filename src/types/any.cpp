#include "types/any.h"

#include "types/hash/hash.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"

namespace sardine {

Bytes type_name(Type type) {
  constexpr std::array<Bytes, 5> kNames = {"string", "hash", "list", "set", "zset"};
  return kNames[static_cast<size_t>(type)];
}

template <class Action>
auto Any::as_own_type(Action action) const {
  switch (type()) {
    case Type::kHash: return action(Hash(*storage_, cell(), key_));
    case Type::kList: return action(List(*storage_, cell(), key_));
    case Type::kSet: return action(Set(*storage_, cell(), key_));
    case Type::kSortedSet: return action(SortedSet(*storage_, cell(), key_));
    default: return action(String(*storage_, cell(), key_));
  }
}

void Any::assign(Bytes text) {
  if (*this && type() != Type::kString) discard();
  String string(*storage_, cell(), key_);
  string.assign(text);
  cell_.assign(string.cell());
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

size_t Any::memory_bytes() const {
  return as_own_type([](auto value) { return value.memory_bytes(); });
}

Bytes Any::encoding() const {
  return as_own_type([](auto value) { return value.encoding(); });
}

}  // namespace sardine
