// Defines the forms that a directive's value can take, and how each is read and printed.
#pragma once

#include <stdexcept>

#include "base/bytes.h"
#include "config/settings.h"

namespace sardine::config {

// Is thrown for a bad configuration. The message never quotes a value, which could be a password.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// These are the letters of notify-keyspace-events that 'A' stands for.
inline constexpr Bytes kCommonEventClasses = "g$lshzxetd";

// Describes the values that a directive accepts.
struct Syntax {
  enum class Form : uint8_t {
    kYesNo,
    kInteger,
    kSize,
    kSizeOrPercent,  // A percentage is kept as a negative number.
    kOctal,
    kText,
    kFolder,
    kFileName,
    kAnnouncedIp,
    kHostName,
    kNodeName,
    kEventClasses,
    kChoice,   // The value is one of `words`.
    kChoices,  // The value is several of `words`.
    kList,
    kPercentiles,
    kSavePoints,
    kEndpoint,  // The value is a host and a port.
    kOutputLimits
  };

  Form form;
  int64_t min = 0;
  int64_t max = INT64_MAX;
  // For a choice, these are the words to choose from, separated by spaces. For a list or an endpoint, this is a text
  // that stands for the empty value, such as "no one".
  Bytes words{};

  bool takes_many_words() const { return form >= Form::kChoices; }
};

// Each of these parses `text` into `value`, whose type must suit the form. If the text is bad, it throws Error and
// leaves `value` as it was.
void parse(const Syntax& syntax, Bytes text, bool& value);
void parse(const Syntax& syntax, Bytes text, int64_t& value);
void parse(const Syntax& syntax, Bytes text, std::string& value);
void parse(const Syntax& syntax, Bytes text, std::vector<std::string>& value);
void parse(const Syntax& syntax, Bytes text, OutputLimits& value);

// Each of these returns the value as CONFIG GET prints it.
std::string print(const Syntax& syntax, bool value);
std::string print(const Syntax& syntax, int64_t value);
std::string print(const Syntax& syntax, const std::string& value);
std::string print(const Syntax& syntax, const std::vector<std::string>& value);
std::string print(const Syntax& syntax, const OutputLimits& value);

// Parses the text and prints it again: "1kb" becomes "1024".
std::string normalize(const Syntax& syntax, Bytes text);

// Returns the words between spaces and tabs, as views into `text`. Quotes have no special meaning.
std::vector<Bytes> split_at_spaces(Bytes text);
std::string join(const std::vector<std::string>& words, Bytes separator = " ");

}  // namespace sardine::config
