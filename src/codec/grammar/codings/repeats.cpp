#include "codec/grammar/codings/repeats.h"

namespace sardine::grammar {
namespace {

class Repeats final : public Coding {
 public:
  explicit Repeats(const Repeat& repeat) : repeat_(repeat) {}

  bool encode(Bytes text, Encoder& encoder) const override {
    Repeat::Space space;
    if (repeat_.text_from(encoder.source_of(repeat_), space) != text) return false;
    encoder.choose(0);
    return true;
  }
  Cursor decode(size_t /*symbol*/, Cursor at, Decoder& decoder) const override {
    return {at.bits, decoder.print(repeat_, at.to)};
  }

  Bytes name() const override { return repeat_.source == Repeat::kKey ? "key" : "repeat"; }
  size_t memory_bytes() const override { return sizeof *this; }

 private:
  Repeat repeat_;
};

}  // namespace

std::shared_ptr<const Coding> repeat_coding(const Repeat& repeat) { return make_model_part<Repeats>(repeat); }

}  // namespace sardine::grammar
