// This file converts replies to Lua values, and Lua values to replies.
#pragma once

#include "script/lua.h"

namespace sardine::script {

class Run;

// Pushes the Lua value of a reply. The reply is not checked, so it must be a whole one that this server wrote.
void push_reply(lua_State* lua, Bytes reply);

// Answers the script's caller with the value on top, and pops it. No metamethod runs.
void reply_with_value(lua_State* lua, Run& run);

}  // namespace sardine::script
