#pragma once

#include <span>
#include <vector>

#include "base/bytes.h"
#include "base/random.h"

namespace sardine {

// Splits a sample at random into items to train on and items to test on. A model that was tested on its own training
// items would look better than it is.
struct Holdout {
  static constexpr size_t kTestedOneIn = 8;

  explicit Holdout(std::span<const Bytes> items) {
    Random random(1);
    for (size_t index = 0; index < items.size(); ++index) {
      if (random.below(kTestedOneIn) == 0) {
        test.push_back(items[index]);
        test_indexes.push_back(index);
      } else {
        training.push_back(items[index]);
      }
    }
  }

  std::vector<Bytes> training;
  std::vector<Bytes> test;
  std::vector<size_t> test_indexes;  // Where each test item was in the sample.
};

}  // namespace sardine
