#pragma once

#include <memory>

#include "codec/grammar/code_stream.h"
#include "codec/grammar/graph.h"
#include "codec/grammar/repeat.h"
#include "codec/number_format.h"

namespace sardine::grammar {

// Remembers the text that a Repeat may refer to, while one value is coded. `outside` must outlive it.
class Sources {
 public:
  // This stands for a field that nothing repeats. It is otherwise the key's number.
  static constexpr uint8_t kNone = Repeat::kKey;

  explicit Sources(const Outside& outside) : outside_(outside) {}

  const Outside& outside() const { return outside_; }
  void note(uint8_t source, size_t begin, size_t size) {
    fields_[source] = {static_cast<uint32_t>(begin), static_cast<uint32_t>(size)};
  }
  // Returns the source's text. `value` is where the value's text is now.
  Bytes get(uint8_t source, const char* value) const {
    if (source > Repeat::kSibling) return {value + fields_[source].begin, fields_[source].size};
    return source == Repeat::kKey ? outside_.key : outside_.sibling;
  }

 private:
  struct Range {
    uint32_t begin;
    uint32_t size;
  };

  const Outside& outside_;
  std::array<Range, Repeat::kMaxSources> fields_{};
};

// Describes a number that gives the size of the text after it.
struct Length {
  static constexpr uint8_t kToTheEnd = 0;
  static constexpr uint8_t kMaxStepsAhead = 12;

  auto operator<=>(const Length&) const = default;

  NumberFormat format;
  // The measured text runs from the number's end to the end of the field this many steps on.
  uint8_t steps_ahead = kToTheEnd;
  int32_t excess = 0;  // The text's size less the number.
};

// Holds the state of encoding one value.
struct Encoder {
  // Writes which of the current coding's symbols applies. A coding does this before it writes anything else.
  void choose(size_t symbol) { code.choose(*symbols, first_symbol + symbol); }
  Bytes source_of(const Repeat& repeat) const { return sources.get(repeat.source, value.data()); }

  CodeWriter& code;
  Bytes value;
  std::span<const Graph::Step> steps;
  Sources sources;
  const Graph::Step* step = nullptr;
  // These are the current field's code, and the place of the current coding's symbols in it.
  const PrefixCode* symbols = nullptr;
  size_t first_symbol = 0;
};

// Holds the state of decoding one value, apart from the Cursor.
class Decoder {
 public:
  // A coding may write this many bytes without calling reserve(), and overwrite kPadding more.
  static constexpr size_t kFieldRoom = Repeat::kMaxSourceBytes;

  Decoder(ChoiceReader& reader, const Outside& outside, TextRange range, Buffer& out)
      : choices(reader), sources(outside), wanted(range), out_(out) {}

  // Returns the end of the text, where the first field goes.
  char* start() { return make_room(0); }
  // Makes room for this many bytes at `to`, and for kFieldRoom after them. Returns `to`, which may have moved.
  char* reserve(char* to, size_t bytes) { return limit_ - to >= static_cast<ptrdiff_t>(bytes) ? to : grow(to, bytes); }
  size_t offset_of(const char* to) const { return static_cast<size_t>(to - out_.view().data()); }

  // Returns the text of a source. It is good until reserve() is called.
  Bytes text_of(uint8_t source) const { return sources.get(source, out_.data()); }
  // Prints the text that is repeated. Throws std::logic_error if there is none, which means that the key is wrong.
  char* print(const Repeat& repeat, char* to) const;
  // Leaves `size` bytes of room for a length, which is filled in once the text that it measures has been decoded.
  char* defer(const Length& length, size_t size, char* to) {
    const Deferred deferred = {&length, static_cast<uint32_t>(offset_of(to) + size), static_cast<uint16_t>(size),
                               static_cast<uint8_t>(fields_ + 1 + length.steps_ahead)};
    if (length.steps_ahead == Length::kToTheEnd) {
      to_the_end_.append_fixed(deferred);
    } else {
      waiting_[waiting_count_++] = deferred;
      due_ |= 1U << length.steps_ahead;
    }
    return to + size;
  }
  // Call this after each field, with its end.
  void end_field(const char* to) {
    if (due_ == 0) return;
    ++fields_;
    if ((due_ & 1) != 0) print_due_lengths(to);
    due_ >>= 1;
  }
  void finish(char* to) {
    out_.commit(to);
    if (!to_the_end_.empty()) print_last_lengths();
  }

  ChoiceReader& choices;
  Sources sources;
  TextRange wanted;  // A coding may leave long stretches outside this range unwritten.

 private:
  struct Deferred {
    const Length* length;
    uint32_t end;  // The offset after the number.
    uint16_t size;
    uint8_t due_at;  // What `fields_` will be when the measured text has ended.
  };

  // The room after the limit is for one field, and for what the literal before it and the field itself may overwrite.
  char* make_room(size_t bytes) {
    constexpr size_t kRoomAfterLimit = kFieldRoom + 2 * kPadding;
    char* const to = out_.room(bytes + kRoomAfterLimit);
    limit_ = out_.data() + out_.capacity() - kRoomAfterLimit;
    return to;
  }
  char* grow(char* to, size_t bytes);
  void print_length(const Deferred& deferred, size_t measured_end);
  void print_due_lengths(const char* to);
  void print_last_lengths();

  Buffer& out_;
  char* limit_ = nullptr;
  uint32_t due_ = 0;    // This has a bit for each of the coming fields after which a length is due.
  uint8_t fields_ = 0;  // This counts the fields that end while a length waits, and wraps around.
  size_t waiting_count_ = 0;
  std::array<Deferred, Length::kMaxStepsAhead + 1> waiting_;
  Scratch to_the_end_;
};

// Codes some of the texts that a field can have. It has one or more symbols, such as one for each range of numbers. The
// field's prefix code says which symbol of which coding applies, and the coding writes any further bits.
class Coding {
 public:
  virtual ~Coding() = default;

  // Writes a symbol and its further bits. The text is padded and not empty. Returns false, with nothing written, if the
  // coding does not suit the text.
  virtual bool encode(Bytes text, Encoder& encoder) const = 0;
  // Reads the symbol's further bits, and prints the text.
  virtual Cursor decode(size_t symbol, Cursor at, Decoder& decoder) const = 0;

  // Returns a word that tells a user what sort of text this codes.
  virtual Bytes name() const = 0;
  virtual size_t memory_bytes() const = 0;
};

// Returns one owner's part of the memory of something that has several owners.
template <class T>
size_t share_of_memory(const std::shared_ptr<T>& shared) {
  return shared->memory_bytes() / static_cast<size_t>(shared.use_count());
}

}  // namespace sardine::grammar
