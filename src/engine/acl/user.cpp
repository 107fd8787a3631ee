#include "engine/acl/user.h"

#include <fmt/core.h>
#include <sodium/crypto_hash_sha256.h>
#include <sodium/utils.h>

#include <algorithm>
#include <tuple>

#include "config/syntax.h"

namespace sardine::acl {
namespace {

constexpr size_t kHashChars = 2 * crypto_hash_sha256_BYTES;

std::string hash_of(Bytes password) {
  std::array<uint8_t, crypto_hash_sha256_BYTES> digest{};
  crypto_hash_sha256(digest.data(), reinterpret_cast<const uint8_t*>(password.data()), password.size());
  std::array<char, kHashChars + 1> hex{};
  return sodium_bin2hex(hex.data(), hex.size(), digest.data(), digest.size());
}

std::string checked_hash(Bytes text) {
  if (text.size() != kHashChars || text.find_first_not_of("0123456789abcdef") != Bytes::npos) {
    throw RuleError(
        "The password hash must be exactly 64 characters and contain only lowercase hexadecimal characters");
  }
  return std::string(text);
}

}  // namespace

std::vector<std::string> group_rules(Words words) {
  std::vector<std::string> rules;
  std::optional<Bytes> opener;
  for (const Bytes word : words) {
    if (opener) {
      rules.back().append(" ").append(word);
    } else {
      rules.emplace_back(word);
      if (word.starts_with('(')) opener = word;
    }
    if (word.ends_with(')')) opener.reset();
  }
  if (opener) throw RuleError(fmt::format("Unmatched parenthesis in acl selector starting at '{}'.", *opener));
  return rules;
}

User::User(Bytes name, const CommandTable& commands, bool all_channels)
    : name_(name), commands_(&commands), selectors_{Selector(commands, all_channels)} {}

void User::apply(Bytes rule, bool all_channels) {
  if (rule.empty()) return;
  const std::string word = lowercase(rule);
  if (word == "on" || word == "off") {
    enabled_ = word == "on";
  } else if (word == "nopass" || word == "resetpass") {
    no_password_ = word == "nopass";
    password_hashes_.clear();
  } else if (word == "sanitize-payload" || word == "skip-sanitize-payload") {
    skips_sanitizing_ = word != "sanitize-payload";
  } else if (word == "clearselectors") {
    selectors_.erase(selectors_.begin() + 1, selectors_.end());
  } else if (word == "reset") {
    *this = User(name_, *commands_, all_channels);
  } else if (Bytes("><#!").find(rule[0]) != Bytes::npos) {
    apply_password_rule(rule);
  } else if (rule.starts_with('(') && rule.ends_with(')')) {
    add_selector(rule.substr(1, rule.size() - 2), all_channels);
  } else {
    selectors_.front().apply(rule);
  }
}

void User::apply_password_rule(Bytes rule) {
  const std::string hash = rule[0] == '>' || rule[0] == '<' ? hash_of(rule.substr(1)) : checked_hash(rule.substr(1));
  if (rule[0] == '>' || rule[0] == '#') {
    if (std::ranges::count(password_hashes_, hash) == 0) password_hashes_.push_back(hash);
    no_password_ = false;
  } else if (std::erase(password_hashes_, hash) == 0) {
    throw RuleError("The password you are trying to remove from the user does not exist");
  }
}

void User::add_selector(Bytes rules, bool all_channels) {
  Selector selector(*commands_, all_channels);
  for (const Bytes rule : config::split_at_spaces(rules)) {
    selector.apply(rule);
    // In an ACL file, this parenthesis would end the selector, and the rules after it would apply to the user itself.
    if (rule.ends_with(')')) throw RuleError("Syntax error");
  }
  selectors_.push_back(std::move(selector));
}

bool User::accepts(Bytes password) const {
  const std::string given = hash_of(password);
  const auto is_given = [&](const std::string& hash) {
    return sodium_memcmp(hash.data(), given.data(), kHashChars) == 0;
  };
  return enabled_ && (no_password_ || std::ranges::any_of(password_hashes_, is_given));
}

std::optional<Denial> User::check(const Command& command, Words request, size_t database) const {
  std::optional<Denial> nearest;
  for (const Selector& selector : selectors_) {
    const std::optional<Denial> denial = selector.check(command, request, database);
    if (!denial) return std::nullopt;
    if (!nearest ||
        std::tie(denial->reason, denial->allowed_before) > std::tie(nearest->reason, nearest->allowed_before)) {
      nearest = denial;
    }
  }
  return nearest;
}

bool User::may_read_every_key(const Command& command, Words request, size_t database) const {
  return std::ranges::any_of(selectors_, [&](const Selector& selector) {
    return selector.reads_every_key() && !selector.check(command, request, database);
  });
}

bool User::may_use_channel(Bytes name, bool is_pattern) const {
  return std::ranges::any_of(selectors_,
                             [&](const Selector& selector) { return selector.allows_channel(name, is_pattern); });
}

std::vector<Bytes> User::flags() const {
  std::vector<Bytes> names = {enabled_ ? "on" : "off"};
  if (no_password_) names.emplace_back("nopass");
  names.emplace_back(skips_sanitizing_ ? "skip-sanitize-payload" : "sanitize-payload");
  return names;
}

std::string User::describe() const {
  std::string text = "user " + name_;
  for (const Bytes flag : flags()) text.append(" ").append(flag);
  for (const std::string& hash : password_hashes_) text += " #" + hash;
  text += ' ' + selectors_.front().describe();
  for (const Selector& selector : selectors().subspan(1)) text += " (" + selector.describe() + ')';
  return text;
}

}  // namespace sardine::acl
