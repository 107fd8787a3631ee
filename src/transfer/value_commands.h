#pragma once

#include "base/words.h"
#include "transfer/value.h"

namespace sardine::transfer {

// Receives a command's name, and the words that follow its key. The words are good only during the call. The value is
// whole enough without an optional command, so a server that lacks it need not be refused.
using CommandSink = FunctionRef<void(std::initializer_list<Bytes> name, Words arguments, bool is_optional)>;

// Spells a value as the ordinary commands that build it in a key that does not exist. No command is much longer than
// the value's longest element, or than 64 KB. Fields whose deadlines are before `now_ms` are left out.
void spell_as_commands(const Value& value, int64_t now_ms, CommandSink sink);

}  // namespace sardine::transfer
