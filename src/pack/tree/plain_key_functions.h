#pragma once

#include "base/bytes.h"

namespace sardine::pack {

// The write script and the scripts of PlainKeys start with these definitions. plain_keys.h explains pins and traces.
inline constexpr Bytes kPlainKeyFunctions = R"lua(
local TRACE_MS = 2000
-- A pin's value is the second at which it lapses, times PIN_HOLDERS, plus the number of its holders.
local PIN_HOLDERS = 65536

local function pin_count(pins, field)
  local pin = tonumber(redis.call('HGET', pins, field))
  return pin and pin / PIN_HOLDERS > tonumber(redis.call('TIME')[1]) and pin % PIN_HOLDERS or 0
end

-- Returns text that changes when a plain key does. A large hash is packed by renaming it, so its fields may change.
local function proof_of(key, is_large)
  local contents = is_large and 'large' .. redis.call('TYPE', key).ok or redis.sha1hex(redis.call('DUMP', key) or '')
  return string.format('%s %.0f', contents, redis.call('PEXPIRETIME', key))
end
)lua";

}  // namespace sardine::pack
