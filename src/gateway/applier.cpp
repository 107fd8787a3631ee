#include "gateway/applier.h"

#include "gateway/shortcuts.h"

namespace sardine::gateway {
namespace {

using Kind = pack::Item::Kind;

// A request of the form HRANDFIELD key count WITHVALUES has this many words.
constexpr size_t kWordsWithValues = 4;

// Copies a reply from the backend, which speaks RESP2, to a writer that may speak RESP3.
void relay(resp::Reply reply, resp::Writer& out) {
  if (reply.is_null()) return out.null();
  switch (reply.type()) {
    case '-': return out.error(reply.text());
    case '+': return out.status(reply.text());
    case ':': return out.integer(reply.integer());
    case '$': return out.bulk(reply.text());
    default: break;
  }
  const std::vector<resp::Reply> elements = reply.elements();
  out.array(elements.size());
  for (const resp::Reply element : elements) relay(element, out);
}

// Copies the backend's reply for a large row, in the form that the operation's command has in the client's protocol.
void relay_for(const Operation& operation, resp::Reply reply, resp::Writer& out) {
  const LargeRowReply form = operation.plan->large_row_reply;
  if (form == LargeRowReply::kInteger && !reply.is_error()) return out.integer(reply.integer());
  const bool is_map = form == LargeRowReply::kMap;
  const bool has_pairs =
      is_map || (form == LargeRowReply::kPairsIfWithValues && operation.words.size() == kWordsWithValues);
  if (!has_pairs || !operation.resp3 || reply.is_error()) return relay(reply, out);
  const std::vector<resp::Reply> words = reply.elements();
  if (is_map) {
    out.map(words.size() / 2);
  } else {
    out.array(words.size() / 2);
  }
  for (size_t i = 0; i < words.size(); ++i) {
    if (!is_map && i % 2 == 0) out.array(2);
    relay(words[i], out);
  }
}

}  // namespace

bool Applier::apply(Operation* first, pack::Access& access) {
  pack::Item& item = access.item;
  bool changed = false;
  for (Operation* next = first; next != nullptr;) {
    if (next->is_for_hashes && item.kind == Kind::kLargeRow) {
      access.row_commands.push_back(row_command_for(*next));
      next = next->next_on_key;
    } else if (next->is_for_hashes && item.kind == Kind::kString && layout_.stores_rows_as_text()) {
      // The text is what other commands see, so it stays unless the row changes.
      pack::Item row = item;
      layout_.read_as_row(row);
      bool row_changed = false;
      while (next != nullptr && next->is_for_hashes) row_changed = apply_some(next, access.key, row) || row_changed;
      if (row_changed) item = std::move(row);
      changed = changed || row_changed;
    } else {
      changed = apply_some(next, access.key, item) || changed;
    }
  }
  return changed;
}

bool Applier::apply_some(Operation*& next, Bytes key, pack::Item& item) {
  if (next->shortcut == Shortcut::kNone || !suits_shortcuts(item)) return run_in_engine(next, key, item);
  bool changed = false;
  next->set_reply([&](resp::Writer& out) { changed = run_shortcut(*next, item, scratch_engine_.now_ms(), out); });
  next = next->next_on_key;
  return changed;
}

// Takes as many operations as it can, since putting the item into the engine and taking it out both copy it.
bool Applier::run_in_engine(Operation*& next, Bytes key, pack::Item& item) {
  const bool keeps_to_one_kind = item.kind == Kind::kLargeRow || layout_.stores_rows_as_text();
  const bool is_for_hashes = next->is_for_hashes;
  const uint64_t changes = scratch_engine_.keyspace().changes;
  scratch_engine_.put(key, item);
  do {
    next->set_reply([&](resp::Writer& out) { scratch_engine_.run(*next->plan->command, next->words, out); });
    next = next->next_on_key;
  } while (next != nullptr && (!keeps_to_one_kind || next->is_for_hashes == is_for_hashes));
  scratch_engine_.take(key, item);
  return scratch_engine_.keyspace().changes != changes;
}

pack::RowCommand Applier::row_command_for(Operation& operation) {
  const auto take_reply = [&operation](resp::Reply reply) {
    operation.set_reply([&](resp::Writer& out) { relay_for(operation, reply, out); });
    operation.is_answered = true;
  };
  return {operation.plan->name, operation.words.subspan(2), take_reply};
}

}  // namespace sardine::gateway
