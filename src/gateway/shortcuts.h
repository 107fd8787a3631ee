// Runs the most common commands directly on an item, which saves copying the item into the engine and out again. Such a
// direct way to run a command is called its shortcut.
#pragma once

#include "gateway/operation.h"
#include "pack/item.h"

namespace sardine::gateway {

// Sets the operation's shortcut, if its command has one and its arguments suit it. A SET may have no option but EX or
// PX, and any other command may have at most 130 words.
void choose_shortcut(Operation& operation);

// Returns whether shortcuts may be run on the item. A shortcut copies a whole row, which is too slow for a row that a
// pipeline has made long.
bool suits_shortcuts(const pack::Item& item);

// Runs the operation's shortcut, writes its reply, and returns whether it changed the item. The operation must have a
// shortcut, and for a hash command the item must not be a large row, whose fields stay in the backend.
bool run_shortcut(const Operation& operation, pack::Item& item, int64_t now_ms, resp::Writer& reply);

}  // namespace sardine::gateway
