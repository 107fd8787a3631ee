#pragma once

#include <memory>
#include <span>

#include "base/buffer.h"

namespace sardine {

// What training makes from a sample. It never changes, so any thread may use it.
class Model {
 public:
  virtual ~Model() = default;

  virtual size_t memory_bytes() const = 0;
  // What one of a sample's items would take, by which models are compared.
  virtual size_t coded_size(Bytes item) const = 0;
};

// A model whose items are whole strings.
class TextModel : public Model {
 public:
  // Appends the coded text if that is shorter than the text, and returns whether it did.
  virtual bool encode(Bytes text, Buffer& out) const = 0;
  // Appends the text.
  virtual void decode(Bytes coded, Buffer& out) const = 0;
  virtual size_t text_size(Bytes coded) const = 0;

  size_t coded_size(Bytes item) const final {
    Scratch coded;
    return encode(item, coded) ? coded.size() : item.size();
  }
};

// Makes a model, or none if the items have too little in common. Each item stands for `scale` like it.
using Trainer = std::unique_ptr<Model> (*)(std::span<const Bytes> items, double scale);

}  // namespace sardine
