#pragma once

#include <memory>
#include <span>

#include "base/buffer.h"

namespace sardine {

// A model is what training makes from a sample. It never changes, so any thread may use it.
class Model {
 public:
  virtual ~Model() = default;

  virtual size_t memory_bytes() const = 0;
  // Returns the size that one of a sample's items would be coded in. Models are compared by this.
  virtual size_t coded_size(Bytes item) const = 0;
};

// A TextModel is a model whose items are whole strings.
class TextModel : public Model {
 public:
  // Appends the coded text if that is shorter than the text, and returns whether it did.
  virtual bool encode(Bytes text, Buffer& out) const = 0;
  // Appends the text that encode() made `coded` from.
  virtual void decode(Bytes coded, Buffer& out) const = 0;
  // Returns the size of the text that decode() would append.
  virtual size_t text_size(Bytes coded) const = 0;

  size_t coded_size(Bytes item) const final {
    Scratch coded;
    return encode(item, coded) ? coded.size() : item.size();
  }
};

// A Trainer makes a model, or returns null if the items have too little in common. Each item of the sample represents
// `scale` similar items of the whole data.
using Trainer = std::unique_ptr<Model> (*)(std::span<const Bytes> items, double scale);

}  // namespace sardine
