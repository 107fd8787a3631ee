#pragma once

#include <absl/functional/function_ref.h>

namespace sardine {

// Refers to a callable without owning it. The callable must outlive the reference.
template <class Signature>
using FunctionRef = absl::FunctionRef<Signature>;

}  // namespace sardine
