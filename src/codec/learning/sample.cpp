#include "codec/learning/sample.h"

namespace sardine {

void Sample::add(Bytes item, size_t stored_size) {
  text_.append(item);
  items_.push_back({static_cast<uint32_t>(item.size()), static_cast<uint32_t>(stored_size)});
  stored_bytes_ += stored_size;
  if (memory_bytes() > max_bytes_) thin();
}

void Sample::thin() {
  const char* from = text_.data();
  char* to = text_.data();
  std::erase_if(items_, [&](Item item) {
    from += item.size;
    const bool dropped = random_.below(4) == 0;
    if (dropped) {
      stored_bytes_ -= item.stored_size;
    } else {
      std::memmove(to, from - item.size, item.size);
      to += item.size;
    }
    return dropped;
  });
  text_.commit(to);
  threshold_ -= threshold_ / 4;
}

std::vector<Bytes> Sample::items() const {
  std::vector<Bytes> views;
  views.reserve(items_.size());
  ByteReader reader(text_.view());
  for (const Item item : items_) views.push_back(reader.take(item.size));
  return views;
}

}  // namespace sardine
