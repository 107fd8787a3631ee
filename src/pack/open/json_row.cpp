#include "pack/open/json_row.h"

#include <simdjson.h>

#include "base/ascii.h"

namespace sardine::pack {
namespace {

namespace json = simdjson::ondemand;

// Returns whether the text has the syntax of a number. The parser checks only the values that it is asked to convert,
// and it is never asked to convert numbers, so that none is rounded or rejected as too large.
bool is_number(Bytes text) {
  const auto take_digits = [&] {
    const size_t count = std::min(text.find_first_not_of("0123456789"), text.size());
    text.remove_prefix(count);
    return count > 0;
  };
  const auto take = [&](Bytes any_of) {
    const bool found = !text.empty() && any_of.find(text[0]) != Bytes::npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  take("-");
  if (!take_digits()) return false;
  if (take(".") && !take_digits()) return false;
  if (take("eE")) {
    take("+-");
    if (!take_digits()) return false;
  }
  return text.empty();
}

Bytes trimmed(Bytes text) {
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::optional<Bytes> text_of(json::value value) {
  switch (value.type()) {
    case json::json_type::string: return value.get_string().value();
    case json::json_type::object: return trimmed(value.get_object().value().raw_json().value());
    case json::json_type::array: return trimmed(value.get_array().value().raw_json().value());
    default: break;
  }
  const Bytes token = trimmed(value.raw_json_token());
  if (token == "null") return std::nullopt;
  if (token != "true" && token != "false" && !is_number(token)) throw simdjson::simdjson_error(simdjson::TAPE_ERROR);
  return token;
}

}  // namespace

bool is_utf8(Bytes text) { return simdjson::validate_utf8(text); }

bool has_only_strings(Bytes object) {
  thread_local json::parser parser;
  const simdjson::padded_string padded(object);
  json::document document = parser.iterate(padded);
  for (json::field member : document.get_object()) {
    if (member.value().type() != json::json_type::string) return false;
  }
  return true;
}

Bytes read_json_object(Bytes text, MemberVisitor visit) {
  thread_local json::parser parser;
  thread_local std::string padded;
  thread_local std::vector<std::pair<Bytes, std::optional<Bytes>>> members;
  padded.assign(text).append(simdjson::SIMDJSON_PADDING, ' ');
  members.clear();
  try {
    json::document document = parser.iterate(padded.data(), text.size(), padded.size());
    if (document.type() != json::json_type::object) return "it is not an object";
    for (json::field member : document.get_object()) {
      const Bytes name = member.unescaped_key();
      members.emplace_back(name, text_of(member.value()));
    }
    if (document.current_location().error() == simdjson::SUCCESS) return "something follows the object";
  } catch (const simdjson::simdjson_error& error) {
    return error.what();
  }
  for (const auto& [name, value] : members) visit(name, value);
  return {};
}

}  // namespace sardine::pack
