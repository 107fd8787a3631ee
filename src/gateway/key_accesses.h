#pragma once

#include <deque>

#include "base/error.h"
#include "pack/access.h"

namespace sardine::gateway {

// Throws CommandError with the error of the first access that has one.
inline void throw_any_error(pack::Accesses accesses) {
  for (const pack::Access* access : accesses) {
    if (!access->error.empty()) throw CommandError(access->error);
  }
}

// Owns an access for each of the given keys. The keys must be distinct, and must outlive this object.
struct KeyAccesses {
  template <class Keys>
  explicit KeyAccesses(const Keys& keys) {
    for (const auto& key : keys) pointers.push_back(&all.emplace_back(pack::Access{key}));
  }
  KeyAccesses(const KeyAccesses&) = delete;
  KeyAccesses& operator=(const KeyAccesses&) = delete;

  // Throws CommandError if any access has failed.
  void check() const { throw_any_error(pointers); }

  std::deque<pack::Access> all;
  std::vector<pack::Access*> pointers;  // A pointer to each of `all`, in the form that a Layout takes.
};

}  // namespace sardine::gateway
