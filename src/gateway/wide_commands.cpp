#include "gateway/wide_commands.h"

#include "base/error.h"
#include "commands/common/scan.h"
#include "gateway/multi_key_command.h"

namespace sardine::gateway {
namespace {

using Kind = pack::Item::Kind;

constexpr size_t kPageKeys = 4096;

}  // namespace

ReplyRange WideCommands::run(const CommandPlan& plan, Words words, bool resp3) {
  try {
    if (plan.handling == Handling::kSeveralKeys) {
      return MultiKeyCommand(layout_, scratch_engine_, replies_, plan, words, resp3).run();
    }
    return replies_.add(resp3,
                        [&](resp::Writer& out) { run_on_keyspace(plan.keyspace_action, Args(words.subspan(1)), out); });
  } catch (const std::runtime_error& error) {
    const Bytes message = error.what();
    const bool has_code = std::ranges::all_of(message.substr(0, message.find(' ')), is_upper);
    return replies_.add_error(has_code ? std::string(message) : "ERR " + std::string(message));
  }
}

void WideCommands::run_on_keyspace(KeyspaceAction action, Args args, resp::Writer& out) {
  switch (action) {
    case KeyspaceAction::kScan: scan(args, out); break;
    case KeyspaceAction::kListKeys: list_keys(args, out); break;
    case KeyspaceAction::kCountKeys: out.count(count_keys()); break;
    case KeyspaceAction::kRandomKey: random_key(out); break;
    case KeyspaceAction::kFlush:
      flush(args);
      out.ok();
      break;
    case KeyspaceAction::kNone: break;
  }
}

void WideCommands::list_keys(Args& args, resp::Writer& out) {
  const NamePattern pattern(args.next());
  const size_t mark = out.mark();
  size_t count = 0;
  for_each_page([&](const std::vector<std::string>& keys) {
    for (const std::string& key : keys) {
      if (!pattern.matches(key)) continue;
      out.bulk(key);
      ++count;
    }
  });
  out.array_at(mark, count);
}

size_t WideCommands::count_keys() {
  size_t count = 0;
  for_each_page([&](const std::vector<std::string>& keys) { count += keys.size(); });
  return count;
}

void WideCommands::for_each_page(FunctionRef<void(std::vector<std::string>& keys)> visit) {
  std::vector<std::string> keys;
  uint64_t cursor = 0;
  do {
    keys.clear();
    cursor = layout_.scan(cursor, kPageKeys, keys);
    visit(keys);
  } while (cursor != 0);
}

void WideCommands::scan(Args& args, resp::Writer& out) {
  const uint64_t cursor = to_cursor(args.next());
  ScanOptions options;
  std::optional<Bytes> type;
  while (!args.empty()) {
    if (args.take("type", 1)) {
      type = args.next();
    } else if (!options.take(args)) {
      throw_syntax_error();
    }
  }
  std::vector<std::string> keys;
  const uint64_t next = layout_.scan(cursor, options.count, keys);
  std::erase_if(keys, [&](const std::string& key) { return !options.pattern.matches(key); });
  if (type) keep_of_type(keys, *type);
  out.array(2);
  out.bulk(std::to_string(next));
  out.array(keys.size());
  for (const std::string& key : keys) out.bulk(key);
}

void WideCommands::keep_of_type(std::vector<std::string>& keys, Bytes type) {
  KeyAccesses accesses(keys);
  layout_.read(accesses.pointers);
  accesses.check();
  std::vector<std::string> kept;
  for (const pack::Access& access : accesses.all) {
    const Kind kind = access.item.kind;
    if (kind != Kind::kAbsent && equals_ignoring_case(type, kind == Kind::kString ? "string" : "hash")) {
      kept.emplace_back(access.key);
    }
  }
  keys = std::move(kept);
}

void WideCommands::flush(Args& args) {
  if (!args.take("sync")) args.take("async");
  args.expect_end();
  // An open layout has no namespace, and cannot tell its buckets from other programs' hashes.
  if (layout_.stores_rows_as_text()) throw CommandError("ERR The gateway cannot flush the segment and crc32 layouts");
  for_each_page([&](const std::vector<std::string>& keys) {
    KeyAccesses accesses(keys);
    layout_.write(accesses.pointers);
    accesses.check();
  });
}

// Scans from a random cursor, and from the start if that finds no key. The cursor picks a random tag or, in a layout
// whose cursors have no such meaning, a random primary.
void WideCommands::random_key(resp::Writer& out) {
  constexpr uint64_t kStarts = 4096;
  Random& random = scratch_engine_.keyspace().random;
  std::vector<std::string> keys;
  for (uint64_t cursor : {random.below(kStarts), uint64_t{0}}) {
    while (keys.empty()) {
      cursor = layout_.scan(cursor, 1, keys);
      if (cursor == 0) break;
    }
  }
  if (keys.empty()) {
    out.null();
  } else {
    out.bulk(keys[random.below(keys.size())]);
  }
}

}  // namespace sardine::gateway
