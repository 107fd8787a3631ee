#include "client/errors.h"

#include <algorithm>
#include <array>

namespace sardine::client {

bool is_transient(Bytes error) {
  // A replica refuses a script's first write, so the script has changed nothing.
  if (error.starts_with("READONLY")) return true;
  // Any other error from inside a script may have come after some of its writes.
  if (error.find(" script: ") != Bytes::npos) return false;
  constexpr std::array<Bytes, 6> kCodes = {"TRYAGAIN",   "CLUSTERDOWN", "LOADING",
                                           "MASTERDOWN", "BUSY ",       "ERR max number of clients"};
  return std::ranges::any_of(kCodes, [&](Bytes code) { return error.starts_with(code); });
}

bool is_in_servers_words(Bytes error) {
  constexpr std::array<Bytes, 9> kStarts = {
      "READONLY You can't write", "TRYAGAIN Multiple keys", "CLUSTERDOWN The cluster",
      "CLUSTERDOWN Hash slot",    "LOADING Redis is",       "LOADING Valkey is",
      "MASTERDOWN Link with",     "BUSY Redis is busy",     "BUSY Valkey is busy"};
  return std::ranges::any_of(kStarts, [&](Bytes start) { return error.starts_with(start); });
}

bool is_outage(Bytes error) {
  return is_transient(error) || error.starts_with(kUnavailableError) || error.starts_with(kInDoubtError);
}

bool is_forbidden(Bytes error) { return error.starts_with("NOPERM") || error.starts_with("ERR unknown command"); }

}  // namespace sardine::client
