// Writes that depend on what a string holds.
#pragma once

#include "engine/call.h"
#include "types/string.h"

namespace sardine {

// IFEQ or IFNE with a value, or IFDEQ or IFDNE with a digest.
class StringCondition {
 public:
  // Steps over one if it is next. It may be repeated, but not mixed with another.
  bool take(Args& args);
  explicit operator bool() const { return !keyword_.empty(); }

  // An absent value equals nothing.
  bool holds_for(const String& value) const;

 private:
  Bytes keyword_;
  Bytes operand_;
};

void digest(Call& c);
void delex(Call& c);
void delifeq(Call& c);

}  // namespace sardine
