#include "pack/tree/required_commands.h"

#include "client/errors.h"
#include "sardine/pack.h"

namespace sardine::pack {
namespace {

// KEYS: one of the namespace's keys. ARGV: requests, in which K stands for that key. It returns the names of those that
// would be refused.
constexpr Bytes kCheck = R"lua(
local refused = {}
for _, request in ipairs(ARGV) do
  local words = {}
  for word in string.gmatch(request, '%S+') do words[#words + 1] = word == 'K' and KEYS[1] or word end
  local is_known, is_allowed = pcall(redis.acl_check_cmd, unpack(words))
  if not (is_known and is_allowed) then refused[#refused + 1] = string.match(request, '^%u+ %u%u+') or words[1] end
end
return refused
)lua";

constexpr Bytes kAlways[] = {
    "COPY K K",    "DEL K",         "EVALSHA 0 0",   "EXEC",       "EXISTS K",          "GET K",
    "HDEL K f",    "HGET K f",      "HGETALL K",     "HLEN K",     "HMGET K f",         "HRANDFIELD K",
    "HSET K f v",  "HSETNX K f v",  "MGET K",        "MULTI",      "OBJECT ENCODING K", "PERSIST K",
    "PEXPIRE K 1", "PEXPIREAT K 1", "PEXPIRETIME K", "RENAME K K", "SCRIPT LOAD s",     "SET K v",
    "TIME",        "TYPE K",        "UNLINK K"};
constexpr Bytes kWithPatterns[] = {"DUMP K", "HKEYS K", "SCAN 0"};

}  // namespace

std::vector<std::string> find_refused_commands(client::Client& client, Tree& tree, bool has_patterns) {
  std::vector<Bytes> requests(std::begin(kAlways), std::end(kAlways));
  if (has_patterns) requests.insert(requests.end(), std::begin(kWithPatterns), std::end(kWithPatterns));
  client::Batch batch;
  batch.add({tree.slot(0)}, {"EVAL", kCheck, "1", tree.own_key(0, 'v', {})}, requests);
  client.run(batch);
  if (batch[0].is_error()) {
    if (client::is_forbidden(batch[0].text())) return {"EVAL"};
    throw Error(client.name() + ": " + std::string(batch[0].text()));
  }
  std::vector<std::string> refused;
  for (const resp::Reply name : batch[0].elements()) refused.emplace_back(name.text());
  return refused;
}

}  // namespace sardine::pack
