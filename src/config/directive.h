// One table of directives feeds the config file, the command line, CONFIG GET and CONFIG SET.
#pragma once

#include <span>
#include <variant>

#include "config/syntax.h"

namespace sardine::config {

// Is thrown for a well-formed value that asks for something Sardine does not do.
class Unsupported : public Error {
 public:
  using Error::Error;
};

// Says when a directive may be set.
enum class Access : uint8_t {
  kAnyTime,
  kProtected,  // CONFIG SET needs enable-protected-configs.
  kAtStart,    // CONFIG GET shows it, but CONFIG SET cannot change it.
  kFileOnly,   // CONFIG does not know it.
};

// Describes one directive, which is of one of three sorts. It sets a field of Settings; or it is inert, and its value
// is only remembered; or it names a feature that Sardine lacks, and accepts only its initial value.
struct Directive {
  using Field = std::variant<std::monostate, bool Settings::*, int64_t Settings::*, std::string Settings::*,
                             std::vector<std::string> Settings::*, OutputLimits Settings::*>;

  Bytes names;  // The main name and then any aliases, separated by spaces.
  Syntax syntax;
  Access access = Access::kAnyTime;
  Field field{};            // This is the member of Settings that it sets, if any.
  Bytes initial{};          // The default value of a directive that has no field.
  Bytes lacking_feature{};  // The unsupported feature, as an error message names it.

  Bytes name() const { return names.substr(0, names.find(' ')); }

  // Returns the directive's value as CONFIG GET prints it.
  std::string get(const Settings& settings) const;
  // Parses `text` and stores the value in `settings`. Throws Error if the value is bad, and then changes nothing.
  void set(Settings& settings, Bytes text) const;
};

std::span<const Directive> directives();

// Returns the directive that has this name or alias, ignoring case, or null if there is none.
const Directive* find_directive(Bytes name);

}  // namespace sardine::config
