#include "commands/bitmap/bitop.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "commands/common/detached.h"
#include "commands/common/payload.h"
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

template <class Combine>
void combine_into(char* to, Bytes piece, Combine combine) {
  size_t at = 0;
  for (; at + sizeof(uint64_t) <= piece.size(); at += sizeof(uint64_t)) {
    store(to + at, combine(load<uint64_t>(to + at), load<uint64_t>(&piece[at])));
  }
  for (; at < piece.size(); ++at) to[at] = static_cast<char>(combine(to[at], piece[at]));
}

// Computes one chunk of the result. Its bytes are not touched while they are known to be zero, so the stretches of
// zeros in sparse sources cost almost nothing.
class Window {
 public:
  Window(size_t offset, size_t size) : offset_(offset), size_(size) {}

  void compute(Operator op, std::span<const String> sources) {
    if (op >= Operator::kDiff) return compare_first_with_rest(op, sources);
    if (op == Operator::kNot) fill('\xFF');
    merge(sources.front(), std::bit_xor());
    for (const String& source : sources.subspan(1)) {
      if (op == Operator::kAnd) intersect(source);
      if (op == Operator::kOr) merge(source, std::bit_or());
      if (op == Operator::kXor) merge(source, std::bit_xor());
    }
  }

  void write_to(String& result) const {
    if (!is_zero_) result.write(offset_, Bytes(bytes_.data(), size_));
  }

 private:
  void compare_first_with_rest(Operator op, std::span<const String> sources) {
    Window once(offset_, size_);
    Window twice(offset_, size_);
    for (Window* window : {this, &once, &twice}) window->fill('\0');
    merge(sources.front(), std::bit_or());
    for (const String& source : sources.subspan(1)) {
      source.for_each_piece(offset_, size_, [&](size_t start, Bytes piece) {
        for (size_t i = 0; i < piece.size(); ++i) {
          const size_t at = start - offset_ + i;
          twice.bytes_[at] = static_cast<char>(twice.bytes_[at] | (once.bytes_[at] & piece[i]));
          once.bytes_[at] = static_cast<char>(once.bytes_[at] | piece[i]);
        }
        return true;
      });
    }
    for (size_t at = 0; at < size_; ++at) {
      const int first = static_cast<uint8_t>(bytes_[at]);
      const int rest = static_cast<uint8_t>(once.bytes_[at]);
      bytes_[at] = static_cast<char>(compare_byte(op, first, rest, twice.bytes_[at]));
    }
  }

  // `rest` has the bits that are set in any source after the first, and `repeated` those set in two or more of them.
  static int compare_byte(Operator op, int first, int rest, int repeated) {
    if (op == Operator::kDiff) return first & ~rest;
    if (op == Operator::kDiff1) return rest & ~first;
    if (op == Operator::kAndOr) return first & rest;
    return (first ^ rest) & ~repeated;
  }

  void fill(char byte) {
    std::fill_n(bytes_.data(), size_, byte);
    is_zero_ = false;
  }

  // Combines the source into the window. It skips absent chunks, so zeros must change nothing under `combine`.
  template <class Combine>
  void merge(const String& source, Combine combine) {
    source.for_each_piece(offset_, size_, [&](size_t at, Bytes piece) {
      if (is_zero_) fill('\0');
      combine_into(&bytes_[at - offset_], piece, combine);
      return true;
    });
  }

  void intersect(const String& source) {
    if (is_zero_) return;
    char* done = bytes_.data();
    source.for_each_piece(offset_, size_, [&](size_t at, Bytes piece) {
      char* start = &bytes_[at - offset_];
      std::fill(done, start, '\0');
      combine_into(start, piece, std::bit_and());
      done = start + piece.size();
      return true;
    });
    is_zero_ = done == bytes_.data();
    if (!is_zero_) std::fill(done, bytes_.data() + size_, '\0');
  }

  size_t offset_;
  size_t size_;
  bool is_zero_ = true;
  std::array<char, LongString::kChunkBytes> bytes_;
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
    throw CommandError("ERR BITOP NOT must be called with a single source key.");
  }
  if (op >= Operator::kDiff && op != Operator::kOne && c.args.size() < 2) {
    throw CommandError("ERR BITOP " + uppercase(name) + " must be called with at least two source keys.");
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
