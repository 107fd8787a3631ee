#include "commands/sorted_set/sorted_set_pop.h"

#include "commands/common/blocking.h"
#include "commands/common/set_reply.h"
#include "types/set/sorted_set.h"

namespace sardine {
namespace {

using Form = ScoredReply::Form;

void take(Call& c, Edit<SortedSet>& set, bool highest, size_t count, SortedSet::Visitor write) {
  if (count == 0) return;
  const size_t first = highest ? set->size() - count : 0;
  set->for_each(first, count, highest, write);
  set->remove_range(first, count);
  const Event& popped = highest ? event::kZpopmax : event::kZpopmin;
  set.changed(popped);
  c.effect({popped.name, set.key(), NumberText(static_cast<int64_t>(count)).view()});
}

void take_array(Call& c, Edit<SortedSet>& set, bool highest, size_t most, Form form) {
  const size_t count = std::min(most, set->size());
  take(c, set, highest, count, ScoredReply(c.reply, count, form));
}

void pop(Call& c, bool highest) {
  if (c.args.size() > 2) throw_syntax_error();
  const Bytes key = c.args.next();
  const bool counted = !c.args.empty();
  const size_t most = counted ? c.args.next_count() : 1;
  auto set = c.db.edit<SortedSet>(key);
  take_array(c, set, highest, most, counted ? ScoredReply::usual(c.reply, true) : Form::kFlat);
}

void blocking_pop(Call& c, bool highest) {
  const Words keys = c.args.next(c.args.size() - 1);
  const int64_t timeout_ms = to_timeout_ms(c, c.args.next());
  const bool popped = pop_from_first<SortedSet>(c, keys, 3, [&](Edit<SortedSet>& set) {
    take(c, set, highest, 1, [&](Bytes member, double score) {
      c.reply.bulk(member);
      c.reply.real(score);
    });
  });
  if (!popped) c.block(keys, Type::kSortedSet, timeout_ms);
}

bool try_multi_pop(Call& c, const MultiPop& request) {
  return pop_from_first<SortedSet>(c, request.keys, 2, [&](Edit<SortedSet>& set) {
    take_array(c, set, !request.from_front, request.count, Form::kPairs);
  });
}

}  // namespace

void zpopmin(Call& c) { pop(c, false); }
void zpopmax(Call& c) { pop(c, true); }
void bzpopmin(Call& c) { blocking_pop(c, false); }
void bzpopmax(Call& c) { blocking_pop(c, true); }

void zmpop(Call& c) {
  if (!try_multi_pop(c, MultiPop::parse(c.args, "min", "max"))) c.reply.null_array();
}

void bzmpop(Call& c) {
  const Bytes timeout = c.args.next();
  const MultiPop request = MultiPop::parse(c.args, "min", "max");
  const int64_t timeout_ms = to_timeout_ms(c, timeout);
  if (!try_multi_pop(c, request)) c.block(request.keys, Type::kSortedSet, timeout_ms);
}

}  // namespace sardine
