#include "engine/args.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.h"
#include "base/numbers.h"

namespace sardine {
namespace {

template <class Number>
Number or_throw(std::optional<Number> parsed, const char* error) {
  if (!parsed) throw CommandError(error);
  return *parsed;
}

}  // namespace

void throw_syntax_error() { throw CommandError(kSyntaxError); }

std::string wrong_arity_message(Bytes command_name) {
  return fmt::format("ERR wrong number of arguments for '{}' command", command_name);
}

void throw_wrong_arity(Bytes command_name) { throw CommandError(wrong_arity_message(command_name)); }

int64_t to_integer(Bytes word, const char* error) { return or_throw(parse_integer(word), error); }

int64_t to_integer_in(Bytes word, int64_t min, int64_t max, const char* error) {
  return Args({&word, 1}).next_integer_in(min, max, error);
}

double to_double(Bytes word, const char* error) { return or_throw(parse_double(word), error); }

long double to_long_double(Bytes word, const char* error) { return or_throw(parse_long_double(word), error); }

void Args::raise(Bytes message) const {
  if (refusal_ == nullptr) throw CommandError(std::string(message));
  refusal_->raise(message);
}

int64_t Args::as_integer(Bytes word, const char* error) const {
  if (const std::optional<int64_t> number = parse_integer(word)) return *number;
  raise(error);
  return 1;
}

double Args::as_double(Bytes word, const char* error) const {
  if (const std::optional<double> number = parse_double(word)) return *number;
  raise(error);
  return 1;
}

int64_t Args::next_integer_in(int64_t min, int64_t max, const char* error) {
  const int64_t value = next_integer(error != nullptr ? error : kNotAnInteger);
  if (value >= min && value <= max) return value;
  raise(error != nullptr ? error : fmt::format("ERR value is out of range, value must between {} and {}", min, max));
  return std::clamp<int64_t>(1, min, max);
}

size_t Args::next_count() {
  return static_cast<size_t>(next_integer_in(0, INT64_MAX, "ERR value is out of range, must be positive"));
}

}  // namespace sardine
