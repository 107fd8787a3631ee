#include "commands/bitmap/bitop.h"

#include <algorithm>
#include <vector>

#include "commands/common/detached.h"
#include "commands/common/payload.h"
#include "simd/kernels.h"
#include "types/string/long_string.h"

namespace sardine {
namespace {

enum class Operator : uint8_t { kAnd, kOr, kXor, kNot, kDiff, kDiff1, kAndOr, kOne };

Operator next_operator(Args& args) {
  if (args.take("and")) return Operator::kAnd;
  if (args.take("or")) return Operator::kOr;
  if (args.take("xor")) return Operator::kXor;
  if (args.take("not")) return Operator::kNot;
  if (args.take("diff")) return Operator::kDiff;
  if (args.take("diff1")) return Operator::kDiff1;
  if (args.take("andor")) return Operator::kAndOr;
  if (args.take("one")) return Operator::kOne;
  throw_syntax_error();
}

using simd::BitOperator;

// Computes one chunk of the result. Its bytes are not touched while they are known to be zero, so the stretches of
// zeros in sparse sources cost almost nothing.
class Window {
 public:
  Window(size_t offset, size_t size) : offset_(offset), size_(size) {}

  void compute(Operator op, std::span<const String> sources) {
    if (op >= Operator::kDiff) return compare_first_with_rest(op, sources);
    if (op == Operator::kNot) fill('\xFF');
    merge(sources.front(), BitOperator::kXor);
    for (const String& source : sources.subspan(1)) {
      if (op == Operator::kAnd) intersect(source);
      if (op == Operator::kOr) merge(source, BitOperator::kOr);
      if (op == Operator::kXor) merge(source, BitOperator::kXor);
    }
  }

  void write_to(String& result) const {
    if (!is_zero_) result.write(offset_, view());
  }

 private:
  void compare_first_with_rest(Operator op, std::span<const String> sources) {
    merge(sources.front(), BitOperator::kOr);
    if (op == Operator::kOne) return keep_unrepeated(sources.subspan(1));
    Window rest(offset_, size_);
    for (const String& source : sources.subspan(1)) rest.merge(source, BitOperator::kOr);
    if (op == Operator::kDiff1) std::swap(*this, rest);
    if (rest.is_zero_) {
      is_zero_ = is_zero_ || op == Operator::kAndOr;
    } else if (!is_zero_) {
      simd::combine_bits(op == Operator::kAndOr ? BitOperator::kAnd : BitOperator::kAndNot, bytes_.data(), rest.view());
    }
  }

  // Adds the bits of the other sources, and then clears those that two or more sources have.
  void keep_unrepeated(std::span<const String> others) {
    Window repeated(offset_, size_);
    repeated.fill('\0');
    for (const String& source : others) {
      source.for_each_piece(offset_, size_, [&](size_t at, Bytes piece) {
        if (is_zero_) fill('\0');
        std::array<char, LongString::kChunkBytes> common;
        copy_bytes(common.data(), piece);
        simd::combine_bits(BitOperator::kAnd, common.data(), view().substr(at - offset_, piece.size()));
        simd::combine_bits(BitOperator::kOr, &repeated.bytes_[at - offset_], {common.data(), piece.size()});
        simd::combine_bits(BitOperator::kOr, &bytes_[at - offset_], piece);
        return true;
      });
    }
    if (!is_zero_) simd::combine_bits(BitOperator::kAndNot, bytes_.data(), repeated.view());
  }

  Bytes view() const { return {bytes_.data(), size_}; }

  void fill(char byte) {
    std::fill_n(bytes_.data(), size_, byte);
    is_zero_ = false;
  }

  // Combines the source into the window. It skips absent chunks, so `op` must be kOr or kXor.
  void merge(const String& source, BitOperator op) {
    source.for_each_piece(offset_, size_, [&](size_t at, Bytes piece) {
      if (is_zero_ && piece.size() == size_) {
        copy_bytes(bytes_.data(), piece);
        is_zero_ = false;
        return true;
      }
      if (is_zero_) fill('\0');
      simd::combine_bits(op, &bytes_[at - offset_], piece);
      return true;
    });
  }

  void intersect(const String& source) {
    if (is_zero_) return;
    char* done = bytes_.data();
    source.for_each_piece(offset_, size_, [&](size_t at, Bytes piece) {
      char* start = &bytes_[at - offset_];
      std::fill(done, start, '\0');
      simd::combine_bits(BitOperator::kAnd, start, piece);
      done = start + piece.size();
      return true;
    });
    is_zero_ = done == bytes_.data();
    if (!is_zero_) std::fill(done, bytes_.data() + size_, '\0');
  }

  size_t offset_;
  size_t size_;
  bool is_zero_ = true;
  alignas(64) std::array<char, LongString::kChunkBytes> bytes_;
};

// Returns the result's size, which is the longest source's.
size_t compute(Operator op, std::vector<String> sources, Detached<String>& result) {
  const size_t size = std::ranges::max_element(sources, {}, &String::size)->size();
  for (size_t offset = 0; offset < size; offset += LongString::kChunkBytes) {
    // Sources that have ended are dropped. Otherwise many short ones beside a long one would be visited for every
    // window.
    size_t ended = 0;
    if (op < Operator::kDiff) {
      ended = std::erase_if(sources, [&](const String& source) { return source.size() <= offset; });
    }
    if (ended > 0 && op == Operator::kAnd) break;
    Window window(offset, std::min(LongString::kChunkBytes, size - offset));
    window.compute(op, sources);
    window.write_to(*result);
    result.allowance().check(offset + LongString::kChunkBytes, size);
  }
  result->pad_to(size);
  return size;
}

}  // namespace

void bitop(Call& c) {
  const Bytes name = c.args.peek();
  const Operator op = next_operator(c.args);
  const Bytes destination = c.args.next();
  if (op == Operator::kNot && c.args.size() != 1) {
    return c.fail("ERR BITOP NOT must be called with a single source key.");
  }
  if (op >= Operator::kDiff && op != Operator::kOne && c.args.size() < 2) {
    return c.fail("ERR BITOP " + uppercase(name) + " must be called with at least two source keys.");
  }
  std::vector<String> sources;
  for (const Bytes key : c.args.rest()) sources.push_back(c.db.find<String>(key));

  Detached<String> result(c, destination);
  c.reply.count(compute(op, std::move(sources), result));
  auto target = c.db.edit<Any>(destination);
  if (!target && !*result) return;
  target->replace(result.take().view());
  target.set_deadline(kNoDeadline);
  target.changed(target ? event::kSet : event::kDel);
  // Older replicas lack these operators.
  if (op >= Operator::kDiff) record_whole_value(c, destination);
}

}  // namespace sardine
