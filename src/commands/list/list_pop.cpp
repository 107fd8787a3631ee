#include "commands/list/list_pop.h"

#include "commands/common/blocking.h"
#include "commands/common/string_reply.h"
#include "types/list/list.h"

namespace sardine {
namespace {

using End = List::End;

const Event& pop_event(End end) { return end == End::kFront ? event::kLpop : event::kRpop; }
Bytes end_name(End end) { return end == End::kFront ? "LEFT" : "RIGHT"; }

// Pops `count` elements and writes them to the reply, without an array header.
void take(Call& c, Edit<List>& list, End end, size_t count) {
  if (count == 0) return;
  list->for_each_stored(end, 0, count, [&](const StoredText& text) { reply_text(c.reply, text); });
  list->pop(end, count);
  list.changed(pop_event(end), count);
  if (count == 1) {
    c.effect({pop_event(end).name, list.key()});
  } else {
    c.effect({pop_event(end).name, list.key(), NumberText(static_cast<int64_t>(count)).view()});
  }
}

void take_array(Call& c, Edit<List>& list, End end, size_t most) {
  const size_t count = std::min(most, list->size());
  c.reply.array(count);
  take(c, list, end, count);
}

void pop(Call& c, End end) {
  if (c.args.size() > 2) throw_wrong_arity(c.command.name);
  const Bytes key = c.args.next();
  std::optional<size_t> count;
  if (!c.args.empty()) count = c.args.next_count();
  auto list = c.db.edit<List>(key);
  if (!list) {
    if (count) {
      c.reply.null_array();
    } else {
      c.reply.null();
    }
  } else if (count) {
    take_array(c, list, end, *count);
  } else {
    take(c, list, end, 1);
  }
}

void blocking_pop(Call& c, End end) {
  const Words keys = c.args.next(c.args.size() - 1);
  const int64_t timeout_ms = to_timeout_ms(c, c.args.next());
  if (!pop_from_first<List>(c, keys, 2, [&](Edit<List>& list) { take(c, list, end, 1); })) {
    c.block(keys, Type::kList, timeout_ms);
  }
}

bool try_multi_pop(Call& c, const MultiPop& request) {
  const End end = request.from_front ? End::kFront : End::kBack;
  return pop_from_first<List>(c, request.keys, 2, [&](Edit<List>& list) { take_array(c, list, end, request.count); });
}

struct Move {
  Words source;  // One key.
  Bytes destination;
  End from = End::kBack;
  End to = End::kFront;
};

End next_end(Args& args) {
  if (args.take("left")) return End::kFront;
  if (!args.take("right")) throw_syntax_error();
  return End::kBack;
}

Move parse_keys(Args& args) { return {args.next(1), args.next()}; }
Move parse_keys_and_ends(Args& args) { return {args.next(1), args.next(), next_end(args), next_end(args)}; }

void transfer(Call& c, const Move& move, Edit<List>& source, Edit<List>& destination) {
  source->for_each_stored(move.from, 0, 1, [&](const StoredText& text) { reply_text(c.reply, text); });
  source->move(move.from, *destination, move.to);
  destination.changed(move.to == End::kFront ? event::kLpush : event::kRpush);
  source.changed(pop_event(move.from), 0);  // A move counts once.
  c.effect({"LMOVE", source.key(), destination.key(), end_name(move.from), end_name(move.to)});
}

// Returns whether the source exists, and replies only if it does.
bool try_move(Call& c, const Move& move) {
  auto source = c.db.edit<List>(move.source[0]);
  if (!source) return false;
  if (move.destination == move.source[0]) {
    transfer(c, move, source, source);
  } else {
    auto destination = c.db.edit<List>(move.destination);
    transfer(c, move, source, destination);
  }
  return true;
}

void blocking_move(Call& c, const Move& move) {
  const int64_t timeout_ms = to_timeout_ms(c, c.args.next());
  if (try_move(c, move)) return;
  if (c.may_block) {
    c.block(move.source, Type::kList, timeout_ms);
  } else {
    c.reply.null();
  }
}

}  // namespace

void lpop(Call& c) { pop(c, End::kFront); }
void rpop(Call& c) { pop(c, End::kBack); }
void blpop(Call& c) { blocking_pop(c, End::kFront); }
void brpop(Call& c) { blocking_pop(c, End::kBack); }

void lmpop(Call& c) {
  if (!try_multi_pop(c, MultiPop::parse(c.args, "left", "right"))) c.reply.null_array();
}

void blmpop(Call& c) {
  const Bytes timeout = c.args.next();
  const MultiPop request = MultiPop::parse(c.args, "left", "right");
  const int64_t timeout_ms = to_timeout_ms(c, timeout);
  if (!try_multi_pop(c, request)) c.block(request.keys, Type::kList, timeout_ms);
}

void lmove(Call& c) {
  if (!try_move(c, parse_keys_and_ends(c.args))) c.reply.null();
}

void rpoplpush(Call& c) {
  if (!try_move(c, parse_keys(c.args))) c.reply.null();
}

void blmove(Call& c) { blocking_move(c, parse_keys_and_ends(c.args)); }
void brpoplpush(Call& c) { blocking_move(c, parse_keys(c.args)); }

}  // namespace sardine
