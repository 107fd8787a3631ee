#pragma once

#include <gtest/gtest.h>

#include <thread>

#include "base/function_ref.h"
#include "store/storage.h"

namespace sardine::testing {

// One turn of what housekeeping does. `recode_all` shows the codec everything that the test holds.
inline void run_housekeeping(Codec& codec, FunctionRef<void()> recode_all) {
  codec.tick();
  if (!codec.wants_pass()) return;
  codec.begin_pass();
  recode_all();
  codec.end_pass();
}

// Until the codec has nothing more to learn, recode or free.
inline void settle(Codec& codec, FunctionRef<void()> recode_all) {
  constexpr int kTicksToForget = 30;
  for (int idle = 0; idle < kTicksToForget; idle = codec.is_busy() ? 0 : idle + 1) {
    run_housekeeping(codec, recode_all);
    if (codec.is_busy()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// For when every value has been discarded: each use must have been counted once and released once.
inline void expect_nothing_held(Codec& codec) {
  settle(codec, [] {});
  EXPECT_EQ(codec.templates().size(), 0);
  EXPECT_EQ(codec.models().size(), 0);
  EXPECT_EQ(codec.totals().logical_bytes, 0);
  EXPECT_EQ(codec.totals().stored_bytes, 0);
}

inline void expect_nothing_held(Storage& storage) {
  storage.disposal.finish();
  EXPECT_EQ(storage.arena.block_count(), 0);
  EXPECT_EQ(storage.shapes.size(), 0);
  expect_nothing_held(storage.codec);
}

}  // namespace sardine::testing
