#include "codec/grammar/text_index.h"

#include <algorithm>
#include <string>

namespace sardine::grammar {

TextIndex::TextIndex(std::span<const Bytes> texts) : slots_(std::bit_ceil(2 * texts.size()), kFree) {
  std::string joined;
  starts_.reserve(texts.size() + 1);
  for (const Bytes text : texts) {
    starts_.push_back(static_cast<uint32_t>(joined.size()));
    joined.append(text);
    max_size_ = std::max(max_size_, text.size());
  }
  starts_.push_back(static_cast<uint32_t>(joined.size()));
  texts_ = to_model_vector(joined.append(kPadding, '\0'));
  for (size_t index = 0; index < texts.size(); ++index) {
    size_t slot = first_slot((*this)[index]);
    while (slots_[slot] != kFree) slot = next_slot(slot);
    slots_[slot] = static_cast<uint16_t>(index);
  }
}

}  // namespace sardine::grammar
