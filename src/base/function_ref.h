#pragma once

#include <absl/functional/function_ref.h>

namespace sardine {

template <class Signature>
using FunctionRef = absl::FunctionRef<Signature>;

}  // namespace sardine
