#include "rdb/input.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>

#include "base/numbers.h"

namespace sardine::rdb {
namespace {

constexpr size_t kReadBytes = size_t{128} * 1024;
constexpr size_t kMaxKeptBufferBytes = 4 * kReadBytes;

// LZF is a series of steps. The first byte's top three bits are 0 for up to 32 literal bytes, or else a length to copy
// from up to 8 KB back.
constexpr size_t kMaxStepBytes = 33;
constexpr size_t kMaxDistance = 8192;

[[noreturn]] void throw_bad_compression() { throw Error("a compressed string is damaged"); }

// Appends the output of one LZF step, and returns how many packed bytes the step took.
size_t expand_step(Bytes packed, size_t produced, Buffer& out) {
  const uint8_t first = byte_at(packed, 0);
  size_t count = first >> 5;
  if (count == 0) {
    if (packed.size() < first + 2U) throw_bad_compression();
    out.append(packed.substr(1, first + 1));
    return first + 2U;
  }
  const size_t step_bytes = count == 7 ? 3 : 2;
  if (packed.size() < step_bytes) throw_bad_compression();
  count += 2 + (count == 7 ? byte_at(packed, 1) : 0);
  const size_t distance = ((first & 0x1FU) << 8 | byte_at(packed, step_bytes - 1)) + 1;
  if (distance > produced) throw_bad_compression();
  char* to = out.extend(count);
  if (distance >= count) {
    copy_bytes(to, {to - distance, count});
  } else if (distance == 1) {
    std::memset(to, to[-1], count);
  } else {
    for (const char* from = to - distance; count > 0; --count) *to++ = *from++;
  }
  return step_bytes;
}

}  // namespace

bool Input::read_more() {
  if (source_ == nullptr) return false;
  checksum();
  if (rest_.size() < window_.size()) window_.splice(0, window_.size() - rest_.size(), {});
  // The memory that one long command has needed is given back.
  if (window_.empty() && window_.capacity() > kMaxKeptBufferBytes) window_.release();
  const size_t count = source_->read({window_.room(kReadBytes), kReadBytes});
  window_.extend(count);
  window_.drop_resident_pages();
  read_bytes_ += count;
  rest_ = window_.view();
  summed_until_ = rest_.data();
  return count > 0;
}

void Input::wait_for(size_t count) {
  while (rest_.size() < count) {
    if (!read_more()) throw Error("the data ends too soon");
  }
}

uint64_t Input::checksum() {
  for_each_window({summed_until_, rest_.data()}, [&](Bytes window) {
    checksum_ = extend_checksum(checksum_, window);
    if (copy_ != nullptr) (*copy_)(window);
  });
  summed_until_ = rest_.data();
  return checksum_;
}

void Input::copy_while(FunctionRef<void()> read, FunctionRef<void(Bytes piece)> copy) {
  checksum();
  copy_ = &copy;
  const absl::Cleanup stop = [&] { copy_ = nullptr; };
  read();
  checksum();
}

uint64_t Input::length_after(uint8_t first) {
  if (first < 0x40) return first;
  if (first < 0x80) return (first & 0x3FU) << 8 | byte();
  if (first == kLength32) return __builtin_bswap32(fixed<uint32_t>());
  if (first == kLength64) return __builtin_bswap64(fixed<uint64_t>());
  throw Error("a length is damaged");
}

size_t Input::checked_size(uint64_t size) const {
  if (size > max_string_bytes_) throw Error("a string is too long");
  return size;
}

Bytes Input::string(Buffer& into) {
  if (into.capacity() > kMaxKeptBufferBytes) into.release();
  into.clear();
  if (!rest_.empty() && byte_at(rest_, 0) < 0x40) {
    into.append(take(byte()));
  } else {
    read_string(into, [&] { into.drop_resident_pages(); });
  }
  return into.view();
}

void Input::string_in_pieces(FunctionRef<void(Bytes piece)> visit) {
  Scratch text;
  const auto drain_to = [&](size_t kept) {
    while (text.size() > kPieceBytes + kept) {
      visit(text.view().substr(0, kPieceBytes));
      text.splice(0, kPieceBytes, {});
    }
  };
  read_string(text, [&] { drain_to(kMaxDistance); });
  drain_to(0);
  visit(text.view());
}

void Input::read_string(Buffer& into, FunctionRef<void()> drain) {
  const auto print = [&](int64_t value) { into.commit(print_integer(into.room(kMaxIntegerChars), value)); };
  switch (const uint8_t first = byte()) {
    case kInteger8: return print(fixed<int8_t>());
    case kInteger16: return print(fixed<int16_t>());
    case kInteger32: return print(fixed<int32_t>());
    case kCompressed: return expand(into, drain);
    default:
      for (size_t left = checked_size(length_after(first)); left > 0; drain()) {
        const Bytes piece = take(std::min(left, kPieceBytes));
        into.append(piece);
        left -= piece.size();
      }
  }
}

// liblzf is not used because it needs a whole string at once, and a sparse bitmap that is small in Sardine may expand
// to 512 MB.
void Input::expand(Buffer& into, FunctionRef<void()> drain) {
  uint64_t packed_left = length();
  const size_t size = checked_size(length());
  size_t produced = 0;
  for (size_t drained_at = 0; packed_left > 0 && produced < size;) {
    const size_t before = into.size();
    const size_t used = expand_step(peek(std::min(packed_left, kMaxStepBytes)), produced, into);
    rest_.remove_prefix(used);
    packed_left -= used;
    produced += into.size() - before;
    if (produced - drained_at < kPieceBytes) continue;
    drain();
    drained_at = produced;
  }
  if (packed_left > 0 || produced != size) throw_bad_compression();
}

}  // namespace sardine::rdb
