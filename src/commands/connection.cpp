#include "commands/families.h"
#include "engine/call.h"

namespace sardine {
namespace {

void ping(Call& c) {
  if (c.args.size() > 1) throw_wrong_arity(c.command.name);
  if (c.args.empty()) {
    c.reply.status("PONG");
  } else {
    c.reply.bulk(c.args.next());
  }
}

constexpr Command kCommands[] = {
    {.name = "ping",
     .run = ping,
     .arity = -1,
     .flags = kFast,
     .doc = {"[message]", "Replies PONG, or with the message."}},
};

}  // namespace

CommandFamily connection_commands() { return {"connection", kCommands}; }

}  // namespace sardine
