#pragma once

#include <algorithm>
#include <memory>
#include <span>

#include "base/buffer.h"

namespace sardine {

// Holds a text, and the key that it may repeat. The key is empty if the text must decode without one.
struct Example {
  // A longer key is never repeated, so samples leave it out.
  static constexpr size_t kMaxKeyBytes = 512;

  // Returns the example that a sample's item holds.
  static Example of_item(Bytes item) {
    ByteReader reader(item);
    return {reader.sized(), reader.rest()};
  }
  // Appends the example as an item of a sample, and returns all of `item`.
  Bytes to_item(Buffer& item) const {
    item.append_sized(key.size() <= kMaxKeyBytes ? key : Bytes());
    item.append(text);
    return item.view();
  }
  size_t item_size() const { return 1 + (key.size() <= kMaxKeyBytes ? key.size() : 0) + text.size(); }

  Bytes key;
  Bytes text;
  Bytes sibling{};  // In a row, this is the value of another field that the text may repeat.
};

inline size_t text_bytes(std::span<const Example> examples) {
  size_t bytes = 0;
  for (const Example& example : examples) bytes += example.text.size();
  return bytes;
}

// Names the bytes of a text from `begin` up to but not including `end`.
struct TextRange {
  // Returns how many of the `size` bytes from `offset` lie in the range.
  size_t overlap(size_t offset, size_t size) const {
    return std::clamp(offset + size, begin, end) - std::clamp(offset, begin, end);
  }

  size_t begin = 0;
  size_t end = SIZE_MAX;
};

// A model is what training makes from a sample. It never changes, so any thread may use it.
class Model {
 public:
  virtual ~Model() = default;

  virtual size_t memory_bytes() const = 0;
  // Returns the size that one of a sample's items would be coded in. Models are compared by this.
  virtual size_t coded_size(Bytes item) const = 0;
  // Returns whether what it codes may need its key to be decoded.
  virtual bool repeats_key() const = 0;
  // Returns whether it uses tokens or zstd, which `compression no` turns off.
  virtual bool compresses() const = 0;
};

// A TextModel is a model whose items are Examples. A text must be decoded with the key that it was encoded with.
class TextModel : public Model {
 public:
  // Appends the coded text if that is shorter than the text, and returns whether it did. The same text and key always
  // give the same bytes.
  virtual bool encode(Bytes text, Bytes key, Buffer& out) const = 0;
  // Appends the text that encode() made `coded` from.
  virtual void decode(Bytes coded, Bytes key, Buffer& out) const = 0;
  // Does the same to an empty buffer, but may leave any bytes outside the range unwritten.
  virtual void decode_part(Bytes coded, Bytes key, TextRange /*wanted*/, Buffer& out) const { decode(coded, key, out); }
  // Returns the size of the text that decode() would append.
  virtual size_t text_size(Bytes coded, Bytes key) const = 0;
  // Appends a description for users of how it codes this text.
  virtual void outline(Bytes text, Bytes key, Buffer& out) const = 0;

  size_t coded_size(Bytes item) const final {
    const auto [key, text, no_sibling] = Example::of_item(item);
    Scratch coded;
    return encode(text, key, coded) ? coded.size() : text.size();
  }
};

// A Trainer makes a model, or returns null if the items have too little in common. Each item of the sample represents
// `scale` similar items of the whole data.
using Trainer = std::unique_ptr<Model> (*)(std::span<const Bytes> items, double scale);

}  // namespace sardine
