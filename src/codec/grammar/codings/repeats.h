#pragma once

#include "codec/grammar/field.h"

namespace sardine::grammar {

// Returns a coding for text that is exactly this repeat. It has one symbol.
std::shared_ptr<const Coding> repeat_coding(const Repeat& repeat);

}  // namespace sardine::grammar
