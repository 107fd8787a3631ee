#pragma once

#include <deque>

#include "base/error.h"
#include "pack/access.h"

namespace sardine::gateway {

// Throws the first of their errors as a CommandError.
inline void throw_any_error(pack::Accesses accesses) {
  for (const pack::Access* access : accesses) {
    if (!access->error.empty()) throw CommandError(access->error);
  }
}

// An access for each of some keys, none of which is there twice. The keys must outlast it.
struct KeyAccesses {
  template <class Keys>
  explicit KeyAccesses(const Keys& keys) {
    for (const auto& key : keys) pointers.push_back(&all.emplace_back(pack::Access{key}));
  }
  KeyAccesses(const KeyAccesses&) = delete;
  KeyAccesses& operator=(const KeyAccesses&) = delete;

  void check() const { throw_any_error(pointers); }

  std::deque<pack::Access> all;
  std::vector<pack::Access*> pointers;
};

}  // namespace sardine::gateway
