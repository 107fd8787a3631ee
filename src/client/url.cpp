#include "client/url.h"

#include <charconv>

#include "base/ascii.h"
#include "base/numbers.h"

namespace sardine::client {
namespace {

// A % that starts no escape stands for itself, as it does in a password that was pasted in.
std::string unescape(Bytes text) {
  std::string plain;
  for (size_t i = 0; i < text.size(); ++i) {
    uint8_t byte = 0;
    const bool escaped = text[i] == '%' && i + 2 < text.size() &&
                         std::from_chars(&text[i + 1], &text[i + 1] + 2, byte, 16).ptr == &text[i + 1] + 2;
    plain += escaped ? static_cast<char>(byte) : text[i];
    i += escaped ? 2 : 0;
  }
  return plain;
}

// Cuts `text` short at the offset `separator`, and returns what followed the separator. Returns nullopt if the offset
// is npos.
std::optional<Bytes> cut_off(Bytes& text, size_t separator) {
  if (separator == Bytes::npos) return std::nullopt;
  const Bytes after = text.substr(separator + 1);
  text = text.substr(0, separator);
  return after;
}

net::Endpoint parse_endpoint(Bytes text) {
  const auto port = text.ends_with(']') ? std::nullopt : cut_off(text, text.rfind(':'));
  const int64_t number = port ? parse_integer(*port).value_or(-1) : 0;
  if (port && (number < 1 || number > UINT16_MAX)) throw std::runtime_error("an address has a port that is not valid");
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  return {std::string(text), static_cast<int>(number)};
}

}  // namespace

Url Url::parse(Bytes text) {
  const size_t scheme_end = text.find("://");
  if (scheme_end == Bytes::npos) throw std::runtime_error("an address must look like redis://HOST:PORT");
  Url url = {.scheme = lowercase(text.substr(0, scheme_end))};
  text.remove_prefix(scheme_end + 3);

  // The credentials reach to the last @, so that no part of a password is ever taken for a host and shown.
  if (const auto place = cut_off(text, text.rfind('@'))) {
    if (const auto password = cut_off(text, text.find(':'))) url.password = unescape(*password);
    url.user = unescape(text);
    text = *place;
  }
  for (auto rest = cut_off(text, text.find('?')); rest;) {
    Bytes name = *rest;
    rest = cut_off(name, name.find('&'));
    const Bytes value = cut_off(name, name.find('=')).value_or("");
    url.parameters[unescape(name)] = unescape(value);
  }
  url.path = unescape(cut_off(text, text.find('/')).value_or(""));

  auto rest = cut_off(text, text.find(','));
  url.endpoint = parse_endpoint(text);
  while (rest) {
    Bytes next = *rest;
    rest = cut_off(next, next.find(','));
    url.further_endpoints.push_back(parse_endpoint(next));
  }
  return url;
}

}  // namespace sardine::client
