#include "gateway/shortcuts.h"

#include <algorithm>

namespace sardine::gateway {
namespace {

using enum Shortcut;
using Kind = pack::Item::Kind;

// Fields are searched one by one, so a command with more goes to the engine.
constexpr size_t kMaxWords = 130;
constexpr size_t kMaxRowBytes = size_t{32} * 1024;
constexpr int64_t kMaxLifetime = int64_t{1} << 40;

using Fields = std::vector<std::pair<Bytes, Bytes>>;

// Returns views of the row's fields, in a vector that is reused by the next call.
Fields& fields_of(const pack::Item& row) {
  static Fields fields;
  fields.clear();
  row.for_each_field([&](Bytes name, Bytes value) { fields.emplace_back(name, value); });
  return fields;
}

void reply_fields(const pack::Item& row, Words names, resp::Writer& reply) {
  const Fields& fields = fields_of(row);
  for (const Bytes name : names) {
    const auto found = std::ranges::find(fields, name, &Fields::value_type::first);
    if (found == fields.end()) {
      reply.null();
    } else {
      reply.bulk(found->second);
    }
  }
}

// Sets the fields, and returns how many of them are new.
size_t set_fields(pack::Item& row, Words pairs) {
  Fields& fields = fields_of(row);
  const size_t old_count = fields.size();
  for (size_t i = 0; i < pairs.size(); i += 2) {
    const auto found = std::ranges::find(fields, pairs[i], &Fields::value_type::first);
    if (found == fields.end()) {
      fields.emplace_back(pairs[i], pairs[i + 1]);
    } else {
      found->second = pairs[i + 1];
    }
  }
  static pack::Item changed;
  changed.bytes.clear();
  for (const auto& [name, value] : fields) changed.add_field(name, value);
  row.kind = Kind::kRow;
  row.bytes = changed.bytes;
  return fields.size() - old_count;
}

// Returns the milliseconds in the unit of SET's EX or PX option, or 0 for any other option.
int64_t unit_ms_of(Bytes option) {
  if (equals_ignoring_case(option, "ex")) return 1000;
  return equals_ignoring_case(option, "px") ? 1 : 0;
}

// SET has a shortcut if it has no options, or only EX or PX.
void choose_for_set(Operation& operation) {
  const Words words = operation.words;
  if (words.size() == 5) {
    const int64_t unit_ms = unit_ms_of(words[3]);
    const int64_t count = parse_integer(words[4]).value_or(0);
    if (count > 0 && count < kMaxLifetime) operation.lifetime_ms = count * unit_ms;
  }
  if (words.size() == 3 || operation.lifetime_ms > 0) operation.shortcut = kSet;
}

}  // namespace

void choose_shortcut(Operation& operation) {
  const Shortcut shortcut = operation.plan->shortcut;
  if (shortcut == kSet) {
    choose_for_set(operation);
  } else if (operation.words.size() <= kMaxWords) {
    operation.shortcut = shortcut;
  }
}

bool suits_shortcuts(const pack::Item& item) { return item.kind != Kind::kRow || item.bytes.size() <= kMaxRowBytes; }

bool run_shortcut(const Operation& operation, pack::Item& item, int64_t now_ms, resp::Writer& reply) {
  const Words arguments = operation.words.subspan(2);
  if (operation.shortcut == kSet) {
    item.kind = Kind::kString;
    item.bytes = arguments[0];
    item.deadline = operation.lifetime_ms > 0 ? now_ms + operation.lifetime_ms : pack::kPermanent;
    reply.ok();
    return true;
  }
  if (item.kind != Kind::kAbsent && operation.is_for_hashes == item.is_string()) {
    reply.error("WRONGTYPE Operation against a key holding the wrong kind of value");
    return false;
  }
  switch (operation.shortcut) {
    case kHmget: reply.array(arguments.size()); [[fallthrough]];
    case kHget: reply_fields(item, arguments, reply); return false;
    case kHgetall:
      reply.map(item.field_count());
      item.for_each_field([&](Bytes name, Bytes value) {
        reply.bulk(name);
        reply.bulk(value);
      });
      return false;
    case kHset: reply.count(set_fields(item, arguments)); return true;
    case kHmset:
      set_fields(item, arguments);
      reply.ok();
      return true;
    default:
      if (item.kind == Kind::kString) {
        reply.bulk(item.bytes);
      } else {
        reply.null();
      }
      return false;
  }
}

}  // namespace sardine::gateway
