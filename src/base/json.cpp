#include "base/json.h"

#include <fmt/core.h>

namespace sardine {

void append_json_string(std::string& out, Bytes text) {
  out += '"';
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (static_cast<uint8_t>(c) < ' ') {
      out += fmt::format("\\u{:04x}", int{c});
    } else {
      out += c;
    }
  }
  out += '"';
}

}  // namespace sardine
