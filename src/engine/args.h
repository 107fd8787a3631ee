#pragma once

#include <span>

#include "base/ascii.h"
#include "base/words.h"
#include "keyspace/refusal.h"

namespace sardine {

// Returns as much of a word as Redis quotes in an error, which is up to its first zero byte.
inline Bytes quotable(Bytes word) { return word.substr(0, word.find('\0')); }

std::string wrong_arity_message(Bytes command_name);
// These throw CommandError with Redis's usual messages.
[[noreturn]] void throw_syntax_error();
[[noreturn]] void throw_wrong_arity(Bytes command_name);
inline constexpr const char* kSyntaxError = "ERR syntax error";
inline constexpr const char* kNotAnInteger = "ERR value is not an integer or out of range";
inline constexpr const char* kOutOfMemory = "OOM command not allowed when used memory > 'maxmemory'.";
inline constexpr const char* kNotAFloat = "ERR value is not a valid float";

// The to_...() functions parse a word as a number. If it is not one, they throw CommandError with `error` as the
// message.
int64_t to_integer(Bytes word, const char* error = kNotAnInteger);
// Also throws if the number is not from `min` to `max` inclusive. With a null `error`, it uses Redis's usual messages.
int64_t to_integer_in(Bytes word, int64_t min, int64_t max, const char* error = nullptr);
double to_double(Bytes word, const char* error = kNotAFloat);
long double to_long_double(Bytes word, const char* error = kNotAFloat);

// Reads a command's arguments in order. Reading past the end throws a syntax error. The words that it returns point
// into the request.
class Args {
 public:
  // Errors are raised on `refusal`, or thrown if that is null.
  explicit Args(Words words, Refusal* refusal = nullptr) : rest_(words), refusal_(refusal) {}

  bool empty() const { return rest_.empty(); }
  size_t size() const { return rest_.size(); }

  Bytes peek() const {
    if (empty()) throw_syntax_error();
    return rest_.front();
  }
  Bytes next() { return next(1).front(); }
  Words next(size_t count) {
    if (count > size()) throw_syntax_error();
    const Words taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }
  // Consumes and returns all the remaining words.
  Words rest() { return next(size()); }

  // These parse a word as the to_...() functions do, but raise their errors. They then return a number near 1 that
  // would have been accepted.
  int64_t as_integer(Bytes word, const char* error = kNotAnInteger) const;
  double as_double(Bytes word, const char* error = kNotAFloat) const;
  int64_t next_integer(const char* error = kNotAnInteger) { return as_integer(next(), error); }
  int64_t next_integer_in(int64_t min, int64_t max, const char* error = nullptr);
  // Parses a count that must not be negative, such as how many elements to pop.
  size_t next_count();
  double next_double(const char* error = kNotAFloat) { return as_double(next(), error); }

  // Consumes the next word if it is `keyword`, ignoring case, and at least `operands` words follow it. Returns whether
  // it did.
  bool take(Bytes keyword, size_t operands = 0) {
    const bool present = size() > operands && equals_ignoring_case(rest_.front(), keyword);
    if (present) next();
    return present;
  }

  // Consumes the next word and sets `flag` if that word is `keyword`, ignoring case. Returns whether it was.
  bool take_flag(Bytes keyword, bool& flag) {
    const bool present = take(keyword);
    flag = flag || present;
    return present;
  }

  // Raises a syntax error for a word that is no option of the command's, and drops the remaining words.
  void reject_rest() {
    raise(kSyntaxError);
    rest_ = {};
  }
  void expect_end() {
    if (!empty()) reject_rest();
  }

 private:
  void raise(Bytes message) const;

  Words rest_;
  Refusal* refusal_;
};

}  // namespace sardine
