#pragma once

#include "base/buffer.h"
#include "base/function_ref.h"
#include "base/numbers.h"
#include "base/spill_file.h"

namespace sardine::resp {

// Writes replies. RESP3's types fall back to the RESP2 forms that Redis uses.
class Writer {
 public:
  Buffer& buffer() { return out_; }
  bool resp3() const { return resp3_; }
  void use_resp3(bool resp3) { resp3_ = resp3; }

  // While the writer is capped, a bulk string that would take the unsent replies past kMaxBytes throws CommandError.
  static constexpr size_t kMaxBytes = size_t{2} << 30;
  void set_capped(bool capped) { limit_ = capped ? kMaxBytes : SIZE_MAX; }
  // Throws CommandError at once if this many bulk strings could not fit under the cap, even if they were empty.
  void expect_bulks(size_t count) const {
    if (count > limit_ / Bytes("$0\r\n\r\n").size()) throw_too_large();
  }

  void ok() { out_.append("+OK\r\n"); }
  void status(Bytes text) { line('+', text); }
  // Writes an error. `message` starts with its code, as in "ERR syntax error".
  void error(Bytes message) { line('-', message); }
  void integer(int64_t value) { out_.commit(header(out_.room(kMaxHeaderBytes), ':', value)); }
  void count(size_t value) { integer(static_cast<int64_t>(value)); }
  // Writes the integer 1 or 0, in both protocols.
  void flag(bool value) { integer(value ? 1 : 0); }
  void real(double value) { real(NumberText(value).view()); }
  void real(Bytes text);
  void null() { out_.append(resp3_ ? "_\r\n" : "$-1\r\n"); }
  void null_array() { out_.append(resp3_ ? "_\r\n" : "*-1\r\n"); }
  // Writes text that is meant for people, such as INFO's.
  void verbatim(Bytes text);

  void bulk(Bytes bytes) {
    if (bytes.size() <= Buffer::kWindowBytes) {
      copy_bytes(bulk_space(bytes.size()), bytes);
    } else {
      long_bulk(bytes.size(), [&](size_t offset, std::span<char> part) {
        bytes.copy(part.data(), part.size(), offset);
        note_touched(bytes.substr(offset, part.size()));
      });
    }
  }
  // Writes a bulk string by calling `fill` for one part at a time, so that a buffer on disk never holds much of it in
  // memory.
  void long_bulk(size_t size, FunctionRef<void(size_t offset, std::span<char> part)> fill);
  // Writes the framing of a bulk string, and returns the place for its `size` bytes. The caller must fill them in
  // before writing anything else.
  char* bulk_space(size_t size) {
    if (out_.size() + size > limit_) throw_too_large();
    char* body = header(out_.room(kMaxHeaderBytes + size + 2), '$', static_cast<int64_t>(size));
    out_.commit(end_line(body + size));
    return body;
  }

  // Writes an array of bulk strings, which is the form of a request.
  void request(std::span<const Bytes> words) {
    array(words.size());
    for (const Bytes word : words) bulk(word);
  }

  // Each of these writes the header of an aggregate. The caller then writes its elements.
  void array(size_t size) { aggregate('*', size); }
  void set(size_t size) { aggregate(resp3_ ? '~' : '*', size); }
  void push(size_t size) { aggregate(resp3_ ? '>' : '*', size); }
  void map(size_t pairs) { aggregate(resp3_ ? '%' : '*', resp3_ ? pairs : 2 * pairs); }

  // Returns the current position. For an aggregate whose size is known only afterwards, take a mark, write the
  // elements, and then insert the header with array_at(), set_at() or map_at().
  size_t mark() const { return out_.size(); }
  void array_at(size_t mark, size_t size) { insert_header(mark, '*', size); }
  void set_at(size_t mark, size_t size) { insert_header(mark, resp3_ ? '~' : '*', size); }
  void map_at(size_t mark, size_t pairs) { insert_header(mark, resp3_ ? '%' : '*', resp3_ ? pairs : 2 * pairs); }
  // Inserts a bulk string at the mark.
  void bulk_at(size_t mark, Bytes bytes);
  // Takes back everything written since the mark.
  void rewind(size_t mark) { out_.truncate(mark); }

 private:
  static constexpr size_t kMaxHeaderBytes = 1 + kMaxIntegerChars + 2;
  static constexpr int64_t kMaxOneDigit = 9;
  static constexpr int64_t kMaxTwoDigits = 99;

  static char* end_line(char* to) {
    to[0] = '\r';
    to[1] = '\n';
    return to + 2;
  }

  // Writes a line such as "*3\r\n" at `to`, and returns its end.
  static char* header(char* to, char type, int64_t number) {
    *to++ = type;
    if (number < 0 || number > kMaxTwoDigits) return end_line(print_integer(to, number));
    if (number > kMaxOneDigit) *to++ = static_cast<char>('0' + number / 10);
    *to++ = static_cast<char>('0' + number % 10);
    return end_line(to);
  }

  void aggregate(char type, size_t size) {
    out_.commit(header(out_.room(kMaxHeaderBytes), type, static_cast<int64_t>(size)));
  }
  [[noreturn]] static void throw_too_large();
  void insert_header(size_t mark, char type, size_t size);
  void line(char type, Bytes text);

  Buffer out_;
  size_t limit_ = SIZE_MAX;  // It is kMaxBytes while the writer is capped.
  bool resp3_ = false;
};

}  // namespace sardine::resp
