#include "engine/args.h"

#include <fmt/core.h>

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

void throw_syntax_error() { throw CommandError("ERR syntax error"); }

std::string wrong_arity_message(Bytes command_name) {
  return fmt::format("ERR wrong number of arguments for '{}' command", command_name);
}

void throw_wrong_arity(Bytes command_name) { throw CommandError(wrong_arity_message(command_name)); }

int64_t to_integer(Bytes word, const char* error) { return or_throw(parse_integer(word), error); }

int64_t to_integer_in(Bytes word, int64_t min, int64_t max, const char* error) {
  const int64_t value = to_integer(word, error != nullptr ? error : kNotAnInteger);
  if (value >= min && value <= max) return value;
  if (error != nullptr) throw CommandError(error);
  throw CommandError(fmt::format("ERR value is out of range, value must between {} and {}", min, max));
}

size_t to_count(Bytes word) {
  return static_cast<size_t>(to_integer_in(word, 0, INT64_MAX, "ERR value is out of range, must be positive"));
}

double to_double(Bytes word, const char* error) { return or_throw(parse_double(word), error); }

long double to_long_double(Bytes word, const char* error) { return or_throw(parse_long_double(word), error); }

}  // namespace sardine
