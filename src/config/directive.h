// One table of directives feeds the config file, the command line, CONFIG GET and CONFIG SET.
#pragma once

#include <span>
#include <variant>

#include "config/syntax.h"

namespace sardine::config {

// A well-formed value that asks for something Sardine does not do.
class Unsupported : public Error {
 public:
  using Error::Error;
};

enum class Access : uint8_t {
  kAnyTime,
  kProtected,  // CONFIG SET needs enable-protected-configs.
  kAtStart,
  kFileOnly,  // CONFIG does not know it.
};

// A directive is one of three kinds. It sets a field of Settings; or it is inert, and its value is only remembered; or
// it names a feature that is lacking, and takes no value but its initial one.
struct Directive {
  using Field = std::variant<std::monostate, bool Settings::*, int64_t Settings::*, std::string Settings::*,
                             std::vector<std::string> Settings::*, OutputLimits Settings::*>;

  Bytes names;  // Its own, then any aliases, separated by spaces.
  Syntax syntax;
  Access access = Access::kAnyTime;
  Field field{};
  Bytes initial{};  // Where there is no field.
  Bytes lacking_feature{};

  Bytes name() const { return names.substr(0, names.find(' ')); }

  std::string get(const Settings& settings) const;
  // Throws Error, and then changes nothing.
  void set(Settings& settings, Bytes text) const;
};

std::span<const Directive> directives();

// By name or alias, in any case.
const Directive* find_directive(Bytes name);

}  // namespace sardine::config
