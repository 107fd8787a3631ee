#include "config/syntax.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "base/ascii.h"
#include "base/numbers.h"
#include "config/node_names.h"

namespace sardine::config {
namespace {

using Form = Syntax::Form;

constexpr int64_t kMaxPort = 65'535;
// An output limit is a class of client, a hard limit, a soft limit and a number of seconds.
constexpr size_t kWordsPerOutputLimit = 4;

std::optional<int64_t> parse_digits(Bytes text, int base) {
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value, base);
  if (error != std::errc() || end != text.end() || text.starts_with('-')) return std::nullopt;
  return value;
}

std::optional<int64_t> parse_size(Bytes text) {
  constexpr std::pair<Bytes, int64_t> kUnits[] = {
      {"", 1},          {"b", 1},        {"k", 1000},          {"kb", 1 << 10},
      {"m", 1'000'000}, {"mb", 1 << 20}, {"g", 1'000'000'000}, {"gb", 1 << 30}};
  const Bytes digits = text.substr(0, text.find_first_not_of("0123456789"));
  const std::optional<int64_t> count = parse_digits(digits, 10);
  for (const auto& [unit, bytes] : kUnits) {
    if (count && equals_ignoring_case(text.substr(digits.size()), unit) && *count <= INT64_MAX / bytes) {
      return *count * bytes;
    }
  }
  return std::nullopt;
}

int64_t parse_number(Form form, Bytes text) {
  if (form == Form::kSize || form == Form::kSizeOrPercent) {
    if (const auto size = parse_size(text)) return *size;
    throw Error("argument must be a memory value");
  }
  if (form == Form::kOctal) {
    if (const auto mode = parse_digits(text, 8)) return *mode;
    throw Error("argument couldn't be parsed as an octal number");
  }
  if (const auto number = parse_integer(text)) return *number;
  throw Error("argument couldn't be parsed into an integer");
}

std::string choose(const Syntax& syntax, Bytes word) {
  const std::vector<Bytes> choices = split_at_spaces(syntax.words);
  for (const Bytes choice : choices) {
    if (equals_ignoring_case(choice, word)) return std::string(choice);
  }
  throw Error("argument(s) must be one of the following: " + join({choices.begin(), choices.end()}, ", "));
}

std::string existing_folder(Bytes path) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::canonical(std::filesystem::path(path) / "", error);
  if (error) throw Error(error.message());
  return folder;
}

bool is_file_name(Bytes text) {
  return !text.empty() && text != "." && text != ".." && text.find_first_of(Bytes("/\\\0", 3)) == Bytes::npos;
}

void check_save_points(const std::vector<std::string>& words) {
  bool valid = words.size() % 2 == 0;
  for (size_t i = 0; i < words.size(); ++i) valid = valid && parse_digits(words[i], 10) >= (i % 2 == 0 ? 1 : 0);
  if (!valid) throw Error("Invalid save parameters");
}

std::string event_classes(Bytes text) {
  if (text.find_first_not_of("Ag$lshzxeKEtmdn") != Bytes::npos) {
    throw Error("Invalid event class character. Use 'Ag$lshzxeKEtmdn'.");
  }
  const auto is_given = [&](char letter) { return text.find(letter) != Bytes::npos; };
  std::string letters;
  if (is_given('A') || std::ranges::all_of(kCommonEventClasses, is_given)) {
    letters = "A";
  } else {
    std::ranges::copy_if(kCommonEventClasses, std::back_inserter(letters), is_given);
  }
  std::ranges::copy_if(Bytes("nKEm"), std::back_inserter(letters), is_given);
  return letters;
}

std::string percentile(Bytes word) {
  const std::optional<double> percent = parse_double(word);
  if (!percent) throw Error("Invalid latency-tracking-info-percentiles parameters");
  if (*percent < 0 || *percent > 100) {
    throw Error("latency-tracking-info-percentiles parameters should sit between [0.0,100.0]");
  }
  return std::string(NumberText(*percent).view());
}

OutputLimit& limit_of(OutputLimits& limits, Bytes client_class) {
  const std::string name = lowercase(client_class);
  if (name == "normal") return limits.normal;
  if (name == "replica" || name == "slave") return limits.replica;
  if (name == "pubsub") return limits.pubsub;
  throw Error("Invalid client class specified in buffer limit configuration.");
}

template <class Value>
std::string reprint(const Syntax& syntax, Bytes text) {
  Value value{};
  parse(syntax, text, value);
  return print(syntax, value);
}

}  // namespace

void parse(const Syntax& /*syntax*/, Bytes text, bool& value) {
  const bool yes = equals_ignoring_case(text, "yes");
  if (!yes && !equals_ignoring_case(text, "no")) throw Error("argument must be 'yes' or 'no'");
  value = yes;
}

void parse(const Syntax& syntax, Bytes text, int64_t& value) {
  if (syntax.form == Form::kSizeOrPercent && text.ends_with('%')) {
    const auto percent = parse_digits(text.substr(0, text.size() - 1), 10);
    if (!percent || *percent > 100) throw Error("percentage argument must be less or equal to 100");
    value = -*percent;
    return;
  }
  const int64_t number = parse_number(syntax.form, text);
  if (number < syntax.min || number > syntax.max) {
    throw Error(fmt::format("argument must be between {} and {} inclusive", print(syntax, syntax.min),
                            print(syntax, syntax.max)));
  }
  value = number;
}

void parse(const Syntax& syntax, Bytes text, std::string& value) {
  if (syntax.form == Form::kChoice) {
    value = choose(syntax, text);
  } else if (syntax.form == Form::kEventClasses) {
    value = event_classes(text);
  } else if (syntax.form == Form::kFolder) {
    value = existing_folder(text);
  } else if (syntax.form == Form::kFileName && !is_file_name(text)) {
    throw Error("it must be the name of a file, and not a path");
  } else if (syntax.form == Form::kAnnouncedIp && !is_announced_ip(text)) {
    throw Error("it must be an IP address, or a host name of at most 45 characters");
  } else if (syntax.form == Form::kHostName && !is_host_name(text)) {
    throw Error(text.size() > kMaxNodeNameBytes
                    ? "Hostnames must be less than 256 characters"
                    : "Hostnames may only contain alphanumeric characters, hyphens or dots");
  } else if (syntax.form == Form::kNodeName && !is_node_name(text)) {
    throw Error("it may have up to 255 letters, digits and any of - . _ /");
  } else {
    value = text;
  }
}

void parse(const Syntax& syntax, Bytes text, std::vector<std::string>& value) {
  std::vector<std::string> words;
  for (const Bytes word : split_at_spaces(text)) {
    words.push_back(syntax.form == Form::kChoices ? choose(syntax, word) : std::string(word));
    if (syntax.form == Form::kPercentiles) words.back() = percentile(word);
  }
  if ((syntax.form == Form::kList || syntax.form == Form::kEndpoint) &&
      equals_ignoring_case(join(words), syntax.words)) {
    words.clear();
  }
  if (syntax.form == Form::kEndpoint && !words.empty() &&
      (words.size() != 2 || parse_digits(words[1], 10).value_or(kMaxPort + 1) > kMaxPort)) {
    throw Error("it must be a host and a port, or \"no one\"");
  }
  if (syntax.form == Form::kSavePoints) check_save_points(words);
  value = std::move(words);
}

// Classes that the text does not name keep their limits.
void parse(const Syntax& /*syntax*/, Bytes text, OutputLimits& value) {
  const std::vector<Bytes> words = split_at_spaces(text);
  if (words.empty() || words.size() % kWordsPerOutputLimit != 0) {
    throw Error("Wrong number of arguments in buffer limit configuration.");
  }
  OutputLimits limits = value;
  for (size_t i = 0; i < words.size(); i += kWordsPerOutputLimit) {
    OutputLimit& limit = limit_of(limits, words[i]);
    const auto hard = parse_size(words[i + 1]);
    const auto soft = parse_size(words[i + 2]);
    const auto seconds = parse_digits(words[i + 3], 10);
    if (!hard || !soft || !seconds) {
      throw Error("Error in hard, soft or soft_seconds setting in buffer limit configuration.");
    }
    limit = {*hard, *soft, *seconds};
  }
  value = limits;
}

std::string print(const Syntax& /*syntax*/, bool value) { return value ? "yes" : "no"; }

std::string print(const Syntax& syntax, int64_t value) {
  if (syntax.form == Form::kSizeOrPercent && value < 0) return std::to_string(-value) + '%';
  return syntax.form == Form::kOctal ? fmt::format("{:o}", value) : std::to_string(value);
}

std::string print(const Syntax& /*syntax*/, const std::string& value) { return value; }

std::string print(const Syntax& /*syntax*/, const std::vector<std::string>& value) { return join(value); }

std::string print(const Syntax& /*syntax*/, const OutputLimits& value) {
  const auto text = [](const OutputLimit& limit) {
    return fmt::format("{} {} {}", limit.hard_bytes, limit.soft_bytes, limit.soft_seconds);
  };
  return fmt::format("normal {} slave {} pubsub {}", text(value.normal), text(value.replica), text(value.pubsub));
}

std::string normalize(const Syntax& syntax, Bytes text) {
  switch (syntax.form) {
    case Form::kYesNo: return reprint<bool>(syntax, text);
    case Form::kInteger:
    case Form::kSize:
    case Form::kSizeOrPercent:
    case Form::kOctal: return reprint<int64_t>(syntax, text);
    case Form::kChoices:
    case Form::kList: return reprint<std::vector<std::string>>(syntax, text);
    case Form::kOutputLimits: return reprint<OutputLimits>(syntax, text);
    default: return reprint<std::string>(syntax, text);
  }
}

std::vector<Bytes> split_at_spaces(Bytes text) {
  std::vector<Bytes> words;
  for (size_t start = 0; start < text.size();) {
    const Bytes word = text.substr(start, text.find_first_of(" \t", start) - start);
    if (!word.empty()) words.push_back(word);
    start += word.size() + 1;
  }
  return words;
}

std::string join(const std::vector<std::string>& words, Bytes separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += separator;
    text += word;
  }
  return text;
}

}  // namespace sardine::config
