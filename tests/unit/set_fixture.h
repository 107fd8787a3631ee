// What the tests of sets and of sorted sets share.
#pragma once

#include <gtest/gtest.h>

#include "sample_text.h"
#include "settle.h"

namespace sardine::testing {

enum class Members : uint8_t { kIntegers, kWords, kAnything };

// Whether the store is stressed, and what the members are.
inline auto every_mix() {
  return ::testing::Combine(::testing::Bool(),
                            ::testing::Values(Members::kIntegers, Members::kWords, Members::kAnything));
}

template <class Collection>
class SetFixture : public ::testing::TestWithParam<std::tuple<bool, Members>> {
 protected:
  void TearDown() override {
    value.discard();
    expect_nothing_held(storage);
  }

  // Dense, sparse, rising, or at the ends of the range.
  std::string pick_integer() {
    switch (random.below(8)) {
      case 0: return std::to_string(static_cast<int64_t>(random.next()) >> random.below(64));
      case 1:
        return std::to_string(random.below(2) == 0 ? INT64_MIN + int64_t(random.below(9)) : INT64_MAX - rising % 9);
      case 2:
      case 3: return std::to_string(++rising);
      case 4: return std::to_string(random.below(50'000'000));
      default: return std::to_string(static_cast<int64_t>(random.below(3000)) - 1000);
    }
  }

  std::string pick_member() {
    switch (std::get<Members>(GetParam())) {
      case Members::kIntegers: return pick_integer();
      case Members::kWords: return "player:" + std::to_string(random.below(30'000));
      default: break;
    }
    if (random.below(1500) == 0) return std::string(70'000, 'x') + pick_integer();
    if (random.below(20) == 0) return random_bytes(random, random.below(2) == 0 ? random.below(3) : random.below(400));
    return random.below(3) == 0 ? pick_integer() : sample_text(random);
  }

  // What happens between commands.
  void tidy() {
    storage.arena.compact();
    if (random.below(300) == 0) run_housekeeping(storage.codec, [&] { value.recode(); });
  }

  void replace_with_copy() {
    if (!value) return;
    const Cell copy = value.duplicate();
    value.discard();
    value = Collection(storage, copy.view(), "key");
  }

  PackingSettings settings;
  Storage storage{{.stress = std::get<bool>(GetParam()), .settings = &settings}};
  Collection value{storage, {}, "key"};
  Random random{1};
  int64_t rising = 1'000'000'000'000;
};

}  // namespace sardine::testing
