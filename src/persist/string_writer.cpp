#include "persist/string_writer.h"

namespace sardine {
namespace {

constexpr size_t kPartBytes = size_t{32} * 1024;
// Packing this many zeros takes about as long as copying a byte.
constexpr size_t kZerosPerByte = 32;

}  // namespace

StringWriter::StringWriter(const String& string, Form form) : string_(string), size_(string.size()) {
  if (form == Form::kWithLength) phase_ = string.is_mostly_sparse() ? Phase::kMeasuring : Phase::kLength;
}

bool StringWriter::write_some(rdb::Output& out, ByteBudget& budget) {
  const auto remains = [&] { return position_ < size_ || phase_ == Phase::kMeasuring; };
  while (remains() && !budget.is_spent()) write_part(out, budget);
  return remains();
}

void StringWriter::write_part(rdb::Output& out, ByteBudget& budget) {
  const size_t count = std::min(kPartBytes, size_ - position_);
  switch (phase_) {
    case Phase::kMeasuring:
      for_each_stretch(count, budget,
                       [&](size_t zeros, Bytes then) { packed_size_ += rdb::Output::packed_size(zeros, then); });
      if (const size_t too_large_to_pack = size_ / 2; packed_size_ >= too_large_to_pack) {
        phase_ = Phase::kLength;
        position_ = 0;
      } else if (position_ == size_) {
        out.begin_packed(size_, packed_size_);
        phase_ = Phase::kPacked;
        position_ = 0;
      }
      break;
    case Phase::kPacked:
      for_each_stretch(count, budget, [&](size_t zeros, Bytes then) { out.packed(zeros, then); });
      break;
    case Phase::kLength:
      out.length(size_);
      phase_ = Phase::kRaw;
      break;
    case Phase::kRaw:
      Scratch scratch;
      out.raw(string_.read(position_, count, scratch));
      budget.charge(count);
      position_ += count;
  }
}

void StringWriter::for_each_stretch(size_t count, ByteBudget& budget, FunctionRef<void(size_t, Bytes)> visit) {
  const size_t end = position_ + count;
  string_.for_each_piece(position_, count, [&](size_t at, Bytes piece) {
    visit(at - position_, piece);
    budget.charge(piece.size());
    position_ = at + piece.size();
    return true;
  });
  visit(end - position_, {});
  budget.charge(count / kZerosPerByte);
  position_ = end;
}

}  // namespace sardine
