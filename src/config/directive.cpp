#include "config/directive.h"

#include <fmt/core.h>

#include <map>

#include "base/ascii.h"

namespace sardine::config {
namespace {

template <class Member>
constexpr bool kIsField = !std::is_same_v<Member, std::monostate>;

void set_without_field(const Directive& directive, Settings& settings, Bytes text) {
  std::string value = normalize(directive.syntax, text);
  if (directive.lacking_feature.empty()) {
    settings.inert[directive.name()] = std::move(value);
  } else if (value != directive.initial) {
    throw Unsupported(fmt::format("Sardine does not support {}", directive.lacking_feature));
  }
}

}  // namespace

std::string Directive::get(const Settings& settings) const {
  const auto read = [&]<class Member>(Member member) {
    if constexpr (kIsField<Member>) {
      return print(syntax, settings.*member);
    } else {
      const auto given = settings.inert.find(name());
      return given == settings.inert.end() ? std::string(initial) : given->second;
    }
  };
  return std::visit(read, field);
}

void Directive::set(Settings& settings, Bytes text) const {
  const auto write = [&]<class Member>(Member member) {
    if constexpr (kIsField<Member>) {
      parse(syntax, text, settings.*member);
    } else {
      set_without_field(*this, settings, text);
    }
  };
  std::visit(write, field);
  if (name().starts_with("tls-")) ++settings.tls_directives_set;
}

const Directive* find_directive(Bytes name) {
  static const auto by_name = [] {
    std::map<Bytes, const Directive*> all;
    for (const Directive& directive : directives()) {
      for (const Bytes each : split_at_spaces(directive.names)) all.emplace(each, &directive);
    }
    return all;
  }();
  const auto found = by_name.find(lowercase(name));
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace sardine::config
