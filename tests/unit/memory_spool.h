#pragma once

#include <deque>
#include <string>

#include "store/arena/block_spool.h"
#include "store/arena/size_class.h"

namespace sardine::testing {

class MemorySpool final : public BlockSpool {
 public:
  uint64_t keep(Bytes block) noexcept override {
    blocks_.push_back(std::string(block) + std::string(SizeClass::kReadSlack, '\0'));
    return blocks_.size() - 1;
  }
  Bytes fetch(uint64_t place) override {
    return Bytes(blocks_[place]).substr(0, blocks_[place].size() - SizeClass::kReadSlack);
  }

 private:
  std::deque<std::string> blocks_;
};

}  // namespace sardine::testing
