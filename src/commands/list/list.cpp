#include "types/list/list.h"

#include "commands/common/string_reply.h"
#include "commands/families.h"
#include "commands/list/list_pop.h"

namespace sardine {
namespace {

using End = List::End;

struct Range {
  size_t first = 0;
  size_t count = 0;
};

// Returns the part of `first` to `last` that lies in the list. Both ends are included, and negative ones count from the
// back.
Range range_in(size_t length, int64_t first, int64_t last) {
  const auto size = static_cast<int64_t>(length);
  first = first < 0 ? std::max<int64_t>(0, size + first) : first;
  last = last < 0 ? size + last : std::min(last, size - 1);
  if (first > last) return {};
  return {static_cast<size_t>(first), static_cast<size_t>(last - first + 1)};
}

std::optional<size_t> index_in(size_t length, int64_t index) {
  const auto from_front = static_cast<size_t>(index) + (index < 0 ? length : 0);
  return from_front < length ? std::optional(from_front) : std::nullopt;
}

// A count's sign says which end to start from, and 0 is no limit.
End end_of(int64_t signed_count) { return signed_count < 0 ? End::kBack : End::kFront; }
size_t limit_of(int64_t count) {
  return count == 0 || count == INT64_MIN ? SIZE_MAX : static_cast<size_t>(std::abs(count));
}

enum class IfAbsent : uint8_t { kCreate, kGiveUp };

template <End end, IfAbsent if_absent>
void push(Call& c) {
  auto list = c.db.edit<List>(c.args.next());
  if (!list && if_absent == IfAbsent::kGiveUp) {
    c.reply.count(0);
    return;
  }
  const Words elements = c.args.rest();
  list->push(end, elements);
  c.reply.count(list->size());
  list.changed(end == End::kFront ? event::kLpush : event::kRpush, elements.size());
}

void llen(Call& c) { c.reply.count(c.db.find<List>(c.args.next()).size()); }

void lindex(Call& c) {
  const auto list = c.db.find<List>(c.args.next());
  if (const auto index = list ? index_in(list.size(), c.args.next_integer()) : std::nullopt) {
    list.for_each_stored(End::kFront, *index, 1, [&](const StoredText& text) { reply_text(c.reply, text); });
  } else {
    c.reply.null();
  }
}

void lrange(Call& c) {
  const Bytes key = c.args.next();
  const int64_t first = c.args.next_integer();
  const int64_t last = c.args.next_integer();
  const auto list = c.db.find<List>(key);
  const Range range = range_in(list.size(), first, last);
  c.reply.array(range.count);
  list.for_each_stored(End::kFront, range.first, range.count,
                       [&](const StoredText& text) { reply_text(c.reply, text); });
}

void lset(Call& c) {
  auto list = c.db.edit<List>(c.args.next());
  if (!list) return c.fail("ERR no such key");
  const auto index = index_in(list->size(), c.args.next_integer());
  if (!index) return c.fail("ERR index out of range");
  list->set(*index, c.args.next());
  list.changed(event::kLset);
  c.reply.ok();
}

void linsert(Call& c) {
  const Bytes key = c.args.next();
  const bool after = c.args.take("after");
  if (!after && !c.args.take("before")) return c.fail(kSyntaxError);
  auto list = c.db.edit<List>(key);
  std::optional<size_t> pivot;
  list->search(c.args.next(), End::kFront, SIZE_MAX, [&](size_t index) {
    pivot = index;
    return false;
  });
  if (!pivot) {
    c.reply.integer(list ? -1 : 0);
    return;
  }
  list->insert(*pivot + (after ? 1 : 0), c.args.next());
  c.reply.count(list->size());
  list.changed(event::kLinsert);
}

void ltrim(Call& c) {
  const Bytes key = c.args.next();
  const int64_t first = c.args.next_integer();
  const int64_t last = c.args.next_integer();
  if (auto list = c.db.edit<List>(key)) {
    const Range kept = range_in(list->size(), first, last);
    list->pop(End::kBack, list->size() - kept.first - kept.count);
    list->pop(End::kFront, kept.first);
    list.changed(event::kLtrim);
  }
  c.reply.ok();
}

void lrem(Call& c) {
  const Bytes key = c.args.next();
  const int64_t count = c.args.next_integer();
  auto list = c.db.edit<List>(key);
  const size_t removed = list->remove(c.args.next(), end_of(count), limit_of(count));
  if (removed > 0) list.changed(event::kLrem, removed);
  c.reply.count(removed);
}

struct SearchOptions {
  int64_t rank = 1;
  std::optional<int64_t> count;
  int64_t max_length = 0;
};

SearchOptions parse_search_options(Args& args) {
  SearchOptions options;
  while (!args.empty()) {
    if (args.take("rank", 1)) {
      options.rank = args.next_integer_in(-INT64_MAX, INT64_MAX);
      if (options.rank == 0) {
        throw CommandError(
            "ERR RANK can't be zero: use 1 to start from the first match, 2 from the second ... or use negative to "
            "start from the end of the list");
      }
    } else if (args.take("count", 1)) {
      options.count = args.next_integer_in(0, INT64_MAX, "ERR COUNT can't be negative");
    } else if (args.take("maxlen", 1)) {
      options.max_length = args.next_integer_in(0, INT64_MAX, "ERR MAXLEN can't be negative");
    } else {
      throw_syntax_error();
    }
  }
  return options;
}

void lpos(Call& c) {
  const Bytes key = c.args.next();
  const Bytes element = c.args.next();
  const SearchOptions options = parse_search_options(c.args);
  const size_t wanted = limit_of(options.count.value_or(1));
  const size_t mark = c.reply.mark();
  int64_t matches = 0;
  size_t written = 0;
  c.db.find<List>(key).search(element, end_of(options.rank), limit_of(options.max_length), [&](size_t index) {
    ++matches;
    if (matches < std::abs(options.rank)) return true;
    c.reply.count(index);
    return ++written < wanted;
  });
  if (options.count) {
    c.reply.array_at(mark, written);
  } else if (written == 0) {
    c.reply.null();
  }
}

constexpr CommandFlags kPushes = kWrite | kDenyOom | kFast;

// clang-format off
constexpr Command kCommands[] = {
    {.name = "lpush", .run = push<End::kFront, IfAbsent::kCreate>, .arity = -3, .flags = kPushes | kReadsOnce,
     .keys = {key_at(1, kInserts)}, .doc = {"key element...", "Adds elements at the front of a list, one at a time."}},
    {.name = "rpush", .run = push<End::kBack, IfAbsent::kCreate>, .arity = -3, .flags = kPushes | kReadsOnce,
     .keys = {key_at(1, kInserts)}, .doc = {"key element...", "Adds elements at the back of a list."}},
    {.name = "lpushx", .run = push<End::kFront, IfAbsent::kGiveUp>, .arity = -3, .flags = kPushes,
     .keys = {key_at(1, kInserts)}, .doc = {"key element...", "As LPUSH, but only if the list exists."}},
    {.name = "rpushx", .run = push<End::kBack, IfAbsent::kGiveUp>, .arity = -3, .flags = kPushes,
     .keys = {key_at(1, kInserts)}, .doc = {"key element...", "As RPUSH, but only if the list exists."}},
    {.name = "llen", .run = llen, .arity = 2, .flags = kReadOnly | kFast,
     .keys = {key_at(1, kInspects)}, .doc = {"key", "Counts a list's elements."}},
    {.name = "lindex", .run = lindex, .arity = 3, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key index", "Returns the element at an index."}},
    {.name = "lrange", .run = lrange, .arity = 4, .flags = kReadOnly,
     .keys = {key_at(1, kReads)}, .doc = {"key start stop", "Returns the elements from one index to another."}},
    {.name = "lpos", .run = lpos, .arity = -3, .flags = kReadOnly, .keys = {key_at(1, kReads)},
     .doc = {"key element [RANK rank] [COUNT count] [MAXLEN length]", "Finds where an element is in a list."}},
    {.name = "lset", .run = lset, .arity = 4, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kUpdates)}, .doc = {"key index element", "Replaces the element at an index."}},
    {.name = "linsert", .run = linsert, .arity = 5, .flags = kWrite | kDenyOom, .keys = {key_at(1, kInserts)},
     .doc = {"key (BEFORE | AFTER) pivot element", "Adds an element beside the first one that equals the pivot."}},
    {.name = "ltrim", .run = ltrim, .arity = 4, .flags = kWrite,
     .keys = {key_at(1, kDeletesFrom)},
     .doc = {"key start stop", "Keeps only the elements from one index to another."}},
    {.name = "lrem", .run = lrem, .arity = 4, .flags = kWrite, .keys = {key_at(1, kDeletesFrom)},
     .doc = {"key count element", "Removes the first few copies of an element, the last few, or all."}},
    {.name = "lpop", .run = lpop, .arity = -2, .flags = kWrite | kFast,
     .keys = {key_at(1, kTakesFrom)}, .doc = {"key [count]", "Takes elements off the front of a list."}},
    {.name = "rpop", .run = rpop, .arity = -2, .flags = kWrite | kFast,
     .keys = {key_at(1, kTakesFrom)}, .doc = {"key [count]", "Takes elements off the back of a list."}},
    {.name = "lmpop", .run = lmpop, .arity = -4, .flags = kWrite, .keys = {keys_counted_at(1, kTakesFrom)},
     .doc = {"numkeys key... (LEFT | RIGHT) [COUNT count]", "Takes elements off the first of the lists that exists."}},
    {.name = "lmove", .run = lmove, .arity = 5, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kTakesFrom), key_at(2, kInserts)},
     .doc = {"source destination (LEFT | RIGHT) (LEFT | RIGHT)", "Moves an element from one list's end to another's."}},
    {.name = "rpoplpush", .run = rpoplpush, .arity = 3, .flags = kWrite | kDenyOom,
     .keys = {key_at(1, kTakesFrom), key_at(2, kInserts)},
     .doc = {"source destination", "The same as LMOVE with RIGHT LEFT."}},
    {.name = "blpop", .run = blpop, .arity = -3, .flags = kWrite | kBlocking, .keys = {keys_from(1, kTakesFrom, -2)},
     .doc = {"key... timeout", "Takes the front element of the first list that exists, or waits for one."}},
    {.name = "brpop", .run = brpop, .arity = -3, .flags = kWrite | kBlocking, .keys = {keys_from(1, kTakesFrom, -2)},
     .doc = {"key... timeout", "Takes the back element of the first list that exists, or waits for one."}},
    {.name = "blmpop", .run = blmpop, .arity = -5, .flags = kWrite | kBlocking,
     .keys = {keys_counted_at(2, kTakesFrom)},
     .doc = {"timeout numkeys key... (LEFT | RIGHT) [COUNT count]", "As LMPOP, but waits for one of the lists."}},
    {.name = "blmove", .run = blmove, .arity = 6, .flags = kWrite | kDenyOom | kBlocking,
     .keys = {key_at(1, kTakesFrom), key_at(2, kInserts)},
     .doc = {"source destination (LEFT | RIGHT) (LEFT | RIGHT) timeout", "As LMOVE, but waits for the source."}},
    {.name = "brpoplpush", .run = brpoplpush, .arity = 4, .flags = kWrite | kDenyOom | kBlocking,
     .keys = {key_at(1, kTakesFrom), key_at(2, kInserts)},
     .doc = {"source destination timeout", "The same as BLMOVE with RIGHT LEFT."}},
};
// clang-format on

}  // namespace

CommandFamily list_commands() { return {"list", kCommands}; }

}  // namespace sardine
