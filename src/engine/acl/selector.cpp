#include "engine/acl/selector.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/numbers.h"
#include "config/syntax.h"
#include "engine/acl/categories.h"
#include "engine/command_keys.h"

namespace sardine::acl {
namespace {

constexpr const char* kSyntaxError = "Syntax error";
constexpr const char* kUnknownName = "Unknown command or category name in ACL";

// Returns whether the text has no space or zero byte. Text with one could not be read back from an ACL file.
bool is_one_word(Bytes text) {
  return std::ranges::none_of(text, [](char c) { return is_space(c) || c == '\0'; });
}

// Returns whether this is a command of Redis 8 or Valkey 9 that Sardine lacks. Their ACL files may name such a command,
// and the rule then has no effect.
bool is_lacking(Bytes name) {
  constexpr Bytes kNames =
      "arcount ardel ardelrange arget argetrange argrep arinfo arinsert arlastitems arlen armget armset arnext arop "
      "arring "
      "arscan arseek arset client|import-source cluster|cancelslotmigrations cluster|getslotmigrations "
      "cluster|slot-stats clusterscan commandlog hotkeys "
      "vadd vcard vdim vemb vgetattr vinfo vismember vlinks vrandmember vrange vrem vsetattr vsim";
  const auto names = config::split_at_spaces(kNames);
  return std::ranges::count(names, name) + std::ranges::count(names, name.substr(0, name.find('|'))) > 0;
}

Words channels_in(const Command& command, Words request) {
  if (command.has(kNamesChannels)) return request.subspan(1);
  return command.has(kPublishes) ? request.subspan(1, 1) : Words();
}

}  // namespace

void Selector::apply(Bytes rule) {
  const std::string word = lowercase(rule);
  if (word == "allkeys" || word == "~*" || word == "resetkeys") {
    all_keys_ = word != "resetkeys";
    keys_.clear();
  } else if (word == "allchannels" || word == "&*" || word == "resetchannels") {
    all_channels_ = word != "resetchannels";
    channels_.clear();
  } else if (word == "alldbs") {
    databases_.reset();
  } else if (word == "resetdbs") {
    databases_.emplace();
  } else if (word.starts_with("db=")) {
    set_databases(rule.substr(3));
  } else if (word == "allcommands" || word == "+@all") {
    reset_commands(true);
  } else if (word == "nocommands" || word == "-@all") {
    reset_commands(false);
  } else if (word.starts_with('~') || word.starts_with('%')) {
    add_key_pattern(rule);
  } else if (word.starts_with('&')) {
    if (all_channels_) {
      throw RuleError(
          "Adding a pattern after the * pattern (or the 'allchannels' flag) is not valid and does not have any effect. "
          "Try 'resetchannels' to start with an empty list of channels");
    }
    add_pattern(channels_, rule.substr(1), kBoth);
  } else if (word.starts_with('+') || word.starts_with('-')) {
    apply_command_rule(word);
  } else {
    throw RuleError(kSyntaxError);
  }
}

void Selector::add_pattern(std::vector<Pattern>& patterns, Bytes text, uint8_t rights) {
  if (!is_one_word(text)) throw RuleError(kSyntaxError);
  if (const auto known = std::ranges::find(patterns, text, &Pattern::text); known != patterns.end()) {
    known->rights |= rights;
    return;
  }
  try {
    patterns.push_back({std::string(text), Glob(text), rights});
  } catch (const CommandError&) {
    throw RuleError("The pattern is too complex");
  }
}

// Parses "~pattern", which gives both rights, or a rule such as "%R~pattern", which gives only those that it names.
void Selector::add_key_pattern(Bytes rule) {
  if (all_keys_) {
    throw RuleError(
        "Adding a pattern after the * pattern (or the 'allkeys' flag) is not valid and does not have any effect. Try "
        "'resetkeys' to start with an empty list of patterns");
  }
  const size_t tilde = rule.find('~');
  if (tilde == Bytes::npos || tilde == 1) throw RuleError(kSyntaxError);
  uint8_t rights = tilde == 0 ? kBoth : 0;
  for (size_t at = 1; at < tilde; ++at) {
    const char letter = to_upper(rule[at]);
    if (letter != 'R' && letter != 'W') throw RuleError(kSyntaxError);
    rights |= letter == 'R' ? kRead : kWrite;
  }
  add_pattern(keys_, rule.substr(tilde + 1), rights);
}

void Selector::set_databases(Bytes list) {
  std::set<int64_t> databases;
  for (const auto word : std::views::split(list, ',')) {
    const auto number = parse_integer(Bytes(word.begin(), word.end()));
    if (number.value_or(-1) < 0) throw RuleError(kSyntaxError);
    databases.insert(*number);
  }
  if (databases.empty()) throw RuleError(kSyntaxError);
  databases_ = std::move(databases);
}

void Selector::reset_commands(bool allowed) {
  allowed_.assign(allowed_.size(), allowed);
  starts_with_all_commands_ = all_commands_ = allowed;
  first_arguments_.clear();
  command_rules_.clear();
}

void Selector::apply_command_rule(const std::string& rule) {
  const bool allowed = rule[0] == '+';
  const Bytes name = Bytes(rule).substr(1);
  if (name.starts_with('@')) {
    if (!is_category(name.substr(1))) throw RuleError(kUnknownName);
    for (const ListedCommand& listed : commands_->all()) {
      if (is_in_category(listed, name.substr(1))) set_allowed(listed, allowed);
    }
  } else if (const ListedCommand* listed = commands_->find_original(name)) {
    set_allowed(*listed, allowed);
  } else if (!is_lacking(name)) {
    if (!allowed || name.find('|') == Bytes::npos) throw RuleError(kUnknownName);
    allow_first_argument(name);
  }
  // This rule overrides any earlier rule about the same name or one of its subcommands.
  std::erase_if(command_rules_, [&](Bytes earlier) {
    earlier.remove_prefix(1);
    return earlier.starts_with(name) && (earlier.size() == name.size() || earlier[name.size()] == '|');
  });
  command_rules_.push_back(rule);
}

void Selector::allow_first_argument(Bytes name) {
  const size_t bar = name.rfind('|');
  const Bytes argument = name.substr(bar + 1);
  const ListedCommand* listed = commands_->find_original(name.substr(0, bar));
  if (listed == nullptr) throw RuleError(kUnknownName);
  if (listed->parent != nullptr) throw RuleError("Allowing first-arg of a subcommand is not supported");
  if (argument.empty() || !is_one_word(argument)) throw RuleError(kSyntaxError);
  if (!listed->command->subcommands.empty()) throw RuleError(kUnknownName);
  first_arguments_.emplace(commands_->id_of(*listed->command), argument);
}

void Selector::set_allowed(const ListedCommand& listed, bool allowed) {
  const size_t id = commands_->id_of(*listed.command);
  std::fill_n(allowed_.begin() + static_cast<ptrdiff_t>(id), 1 + listed.command->subcommands.size(), allowed);
  first_arguments_.erase(id);
  all_commands_ = all_commands_ && allowed;
}

std::optional<Denial> Selector::check(const Command& command, Words request, size_t database) const {
  if (databases_ && !allows_databases(command, request, database)) {
    return Denial{Denial::Reason::kDatabase, command.name};
  }
  if (!allows_command(command, request)) return Denial{Denial::Reason::kCommand, command.name};
  if (!all_keys_) {
    std::optional<Denial> denial;
    size_t seen = 0;
    // With a bad count of keys, the command refuses to run.
    const bool has_keys = for_each_key(command, request, [&](Bytes key, uint16_t flags) {
      if (!denial && !allows_key(key, flags)) denial = {Denial::Reason::kKey, key, seen};
      ++seen;
    });
    if (has_keys && denial) return denial;
  }
  const Words channels = channels_in(command, request);
  for (size_t i = 0; i < channels.size(); ++i) {
    if (!allows_channel(channels[i], command.has(kNamesPatterns))) return {{Denial::Reason::kChannel, channels[i], i}};
  }
  return std::nullopt;
}

bool Selector::allows_command(const Command& command, Words request) const {
  const size_t id = commands_->id_of(command);
  if (allowed_[id] || command.has(kNoAuth)) return true;
  const auto [first, end] = first_arguments_.equal_range(id);
  return request.size() > 1 &&
         std::any_of(first, end, [&](const auto& entry) { return equals_ignoring_case(entry.second, request[1]); });
}

bool Selector::allows_databases(const Command& command, Words request, size_t database) const {
  // A word that is not a number is left for the command to refuse.
  const auto allows = [&](Bytes word) {
    const auto number = parse_integer(word);
    return !number || databases_->contains(*number);
  };
  if (command.has(kUsesAllDatabases)) return false;
  if (command.find_databases != nullptr && !std::ranges::all_of(command.find_databases(request), allows)) return false;
  const bool uses_data =
      command.has(kReadOnly | sardine::kWrite | kAclKeyspace | kUsesDatabase) && !command.has(kNamesOnlyDatabases);
  return !uses_data || databases_->contains(static_cast<int64_t>(database));
}

bool Selector::allows_key(Bytes key, uint16_t key_flags) const {
  const bool reads = (key_flags & kKeyAccess) != 0;
  const bool writes = (key_flags & (kKeyInsert | kKeyUpdate | kKeyDelete)) != 0;
  int needed = 0;
  if (reads) needed |= kRead;
  if (writes) needed |= kWrite;
  return std::ranges::any_of(
      keys_, [&](const Pattern& pattern) { return (pattern.rights & needed) == needed && pattern.glob.matches(key); });
}

bool Selector::reads_every_key() const {
  return all_keys_ || std::ranges::any_of(keys_, [](const Pattern& pattern) {
           return pattern.text == "*" && (pattern.rights & kRead) != 0;
         });
}

bool Selector::allows_channel(Bytes name, bool is_pattern) const {
  return all_channels_ || std::ranges::any_of(channels_, [&](const Pattern& pattern) {
           return is_pattern ? pattern.text == name : pattern.glob.matches(name);
         });
}

std::string Selector::describe_commands() const {
  std::string text = starts_with_all_commands_ ? "+@all" : "-@all";
  for (const std::string& rule : command_rules_) text += ' ' + rule;
  return text;
}

std::string Selector::describe_keys() const {
  std::vector<std::string> rules;
  rules.reserve(keys_.size());
  for (const auto& [text, glob, rights] : keys_) {
    if (rights == kBoth) {
      rules.push_back("~" + text);
    } else {
      rules.push_back((rights == kRead ? "%R~" : "%W~") + text);
    }
  }
  return all_keys_ ? "~*" : config::join(rules);
}

std::string Selector::describe_channels() const {
  std::vector<std::string> rules;
  rules.reserve(channels_.size());
  for (const Pattern& pattern : channels_) rules.push_back('&' + pattern.text);
  return all_channels_ ? "&*" : config::join(rules);
}

std::string Selector::describe_databases() const {
  if (!databases_) return "";
  std::vector<std::string> numbers;
  for (const int64_t database : *databases_) numbers.push_back(std::to_string(database));
  return numbers.empty() ? "resetdbs" : "db=" + config::join(numbers, ",");
}

std::string Selector::describe() const {
  std::vector<std::string> parts = {describe_keys(), all_channels_ ? "" : "resetchannels", describe_channels(),
                                    describe_databases(), describe_commands()};
  std::erase(parts, "");
  return config::join(parts);
}

}  // namespace sardine::acl
