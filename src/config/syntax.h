// The forms that a directive's value can take, and how each is read and printed.
#pragma once

#include <stdexcept>

#include "base/bytes.h"
#include "config/settings.h"

namespace sardine::config {

// The message never quotes a value, which could be a password.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The letters of notify-keyspace-events that its 'A' stands for.
inline constexpr Bytes kCommonEventClasses = "g$lshzxetd";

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
    kEventClasses,
    kChoice,
    kChoices,
    kList,
    kPercentiles,
    kSavePoints,
    kEndpoint,
    kOutputLimits
  };

  Form form;
  int64_t min = 0;
  int64_t max = INT64_MAX;
  // Separated by spaces: the words to choose from, or for a list, another way to say that it is empty.
  Bytes words{};

  bool takes_many_words() const { return form >= Form::kChoices; }
};

// These throw Error, and then leave `value` as it was. The type of `value` must suit the form.
void parse(const Syntax& syntax, Bytes text, bool& value);
void parse(const Syntax& syntax, Bytes text, int64_t& value);
void parse(const Syntax& syntax, Bytes text, std::string& value);
void parse(const Syntax& syntax, Bytes text, std::vector<std::string>& value);
void parse(const Syntax& syntax, Bytes text, OutputLimits& value);

std::string print(const Syntax& syntax, bool value);
std::string print(const Syntax& syntax, int64_t value);
std::string print(const Syntax& syntax, const std::string& value);
std::string print(const Syntax& syntax, const std::vector<std::string>& value);
std::string print(const Syntax& syntax, const OutputLimits& value);

// Parses the text and prints it again: "1kb" becomes "1024".
std::string normalize(const Syntax& syntax, Bytes text);

std::vector<Bytes> split_at_spaces(Bytes text);
std::string join(const std::vector<std::string>& words, Bytes separator = " ");

}  // namespace sardine::config
