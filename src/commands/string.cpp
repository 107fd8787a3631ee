#include "commands/families.h"
#include "engine/call.h"

namespace sardine {
namespace {

void reply_value(Call& c, const String& value) {
  if (!value) {
    c.reply.null();
    return;
  }
  Scratch text;
  c.reply.bulk(value.read(text));
}

void get(Call& c) { reply_value(c, c.db.find<String>(c.args.next())); }

void set(Call& c) {
  const Bytes key = c.args.next();
  const Bytes text = c.args.next();
  const Deadline deadline = c.args.take("ex", 1) ? c.now_ms() + 1000 * c.args.next_integer() : kNoDeadline;
  c.args.expect_end();
  auto value = c.db.edit<Any>(key);
  value->assign(text);
  value.set_deadline(deadline);
  value.changed();
  c.reply.ok();
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "get", .run = get, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kReads)}, .doc = {"key", "Returns a string."}},
    {.name = "set", .run = set, .arity = -3, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kReadsAndUpdates)}, .doc = {"key value [EX seconds]", "Sets a string."}},
};
// clang-format on

}  // namespace

CommandFamily string_commands() { return {"string", kCommands}; }

}  // namespace sardine
