#pragma once

#include <absl/cleanup/cleanup.h>

#include <span>
#include <utility>

#include "store/table/key_locality.h"
#include "store/table/prefetch.h"

namespace sardine {

// Calls `visit(index)` for the index of every `stride`th word, having hashed that word and prefetched it as a key of
// the table. `visit` may change the table, but must not destroy it. If `locality` is not null, it is told of the keys,
// and may make the prefetch needless.
template <class Visitor>
void for_each_prefetched(const Table& table, std::span<const Bytes> words, size_t stride, Prefetch::Purpose purpose,
                         KeyLocality* locality, Visitor visit) {
  constexpr size_t kMinKeys = 3;
  constexpr size_t kGroup = 16;
  Storage& storage = table.storage();
  if (words.size() < kMinKeys * stride || !Prefetch::is_worthwhile(storage)) {
    for (size_t index = 0; index < words.size(); index += stride) visit(index);
    return;
  }

  const absl::Cleanup restore = [&storage, before = storage.hashed_ahead] { storage.hashed_ahead = before; };
  std::array<HashedKey, kGroup> keys;
  std::array<Prefetch, kGroup> prefetches;
  for (size_t first = 0; first < words.size(); first += kGroup * stride) {
    const size_t count = std::min(kGroup, (words.size() - first + stride - 1) / stride);
    for (size_t i = 0; i < count; ++i) {
      new (&keys[i]) HashedKey(words[first + i * stride], storage.options.secret);
      prefetches[i] = Prefetch(purpose);
      if (locality != nullptr) locality->note(keys[i]);
    }
    const auto step_each = [&]<size_t Step>() {
      for (size_t i = 0; i < count; ++i) prefetches[i].step<Step>(table, keys[i]);
    };
    const auto step_all = [&]<size_t... Steps>(std::index_sequence<Steps...>) {
      (step_each.template operator()<Steps>(), ...);
    };
    if (locality == nullptr || !locality->is_cached()) step_all(std::make_index_sequence<Prefetch::kSteps>());
    for (size_t i = 0; i < count; ++i) {
      storage.hashed_ahead = &keys[i];
      visit(first + i * stride);
    }
  }
}

}  // namespace sardine
