#include "codec/grammar/coding.h"

#include <stdexcept>

namespace sardine::grammar {

char* Decoder::grow(char* to, size_t bytes) {
  out_.commit(to);
  return make_room(bytes);
}

char* Decoder::print(const Repeat& repeat, char* to) const {
  const Bytes part = repeat.part_of(text_of(repeat.source));
  if (part.empty()) throw std::logic_error("a stored value was read without its key");
  return respell(part, repeat.spelling, to);
}

inline void Decoder::print_length(const Deferred& deferred, size_t measured_end) {
  const uint64_t number = measured_end - deferred.end - static_cast<uint64_t>(deferred.length->excess);
  char* const to = out_.data() + deferred.end - deferred.size;
  const bool is_decimal = deferred.length->format.kind == NumberFormat::Kind::kDecimal;
  if (deferred.size == 1) {
    *to = static_cast<char>(is_decimal ? '0' + number : number);
  } else if (is_decimal && deferred.size == 2) {
    to[0] = static_cast<char>('0' + number / 10);
    to[1] = static_cast<char>('0' + number % 10);
  } else {
    std::array<char, NumberFormat::kMaxChars> text;
    deferred.length->format.print(number, text.data());
    copy_bytes(to, {text.data(), deferred.size});
  }
}

void Decoder::print_due_lengths(const char* to) {
  for (size_t index = waiting_count_; index-- > 0;) {
    if (waiting_[index].due_at != fields_) continue;
    print_length(waiting_[index], offset_of(to));
    waiting_[index] = waiting_[--waiting_count_];
  }
}

void Decoder::print_last_lengths() {
  for (ByteReader list(to_the_end_.view()); !list.done();) print_length(list.fixed<Deferred>(), out_.size());
}

}  // namespace sardine::grammar
