// These are the parts of the string commands that make a write depend on what a string holds.
#pragma once

#include "engine/call.h"
#include "types/string/string.h"

namespace sardine {

// Parses and tests the option IFEQ or IFNE with a value, or IFDEQ or IFDNE with a digest.
class StringCondition {
 public:
  // Consumes a condition if one is next, and returns whether it did. The same keyword may be repeated, but mixing
  // keywords throws a syntax error.
  bool take(Args& args);
  // Returns whether a condition was given.
  explicit operator bool() const { return !keyword_.empty(); }

  // Returns whether the value meets the condition. An absent value is unequal to everything. Throws CommandError if it
  // has to compare with a digest that is not 16 characters long.
  bool holds_for(const String& value) const;

 private:
  Bytes keyword_;
  Bytes operand_;  // This is the value or the digest to compare with.
};

// The command table for these handlers is in string.cpp.
void digest(Call& c);
void delex(Call& c);
void delifeq(Call& c);

}  // namespace sardine
