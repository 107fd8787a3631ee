#include <algorithm>
#include <string>

#include "commands/info/command_description.h"
#include "commands/info/command_tips.h"
#include "engine/acl/categories.h"

namespace sardine {
namespace {

struct FlagName {
  CommandFlags flag;
  Bytes name;
};

constexpr FlagName kCommandFlagNames[] = {{kWrite, "write"},
                                          {kReadOnly, "readonly"},
                                          {kDenyOom, "denyoom"},
                                          {kAdmin, "admin"},
                                          {kPubSub, "pubsub"},
                                          {kNoScript, "noscript"},
                                          {kBlocking, "blocking"},
                                          {kLoading, "loading"},
                                          {kStale, "stale"},
                                          {kSkipMonitor, "skip_monitor"},
                                          {kSkipSlowlog, "skip_slowlog"},
                                          {kAsking, "asking"},
                                          {kFast, "fast"},
                                          {kNoAuth, "no_auth"},
                                          {kNoMandatoryKeys, "no_mandatory_keys"},
                                          {kNoAsyncLoading, "no_async_loading"},
                                          {kNoMulti, "no_multi"},
                                          {kAllowBusy, "allow_busy"}};

constexpr FlagName kKeyFlagNames[] = {{kKeyRO, "RO"},         {kKeyRW, "RW"},
                                      {kKeyOW, "OW"},         {kKeyRM, "RM"},
                                      {kKeyAccess, "access"}, {kKeyUpdate, "update"},
                                      {kKeyInsert, "insert"}, {kKeyDelete, "delete"},
                                      {kNotKey, "not_key"},   {kKeyVariable, "variable_flags"}};

std::vector<Bytes> names_of(CommandFlags flags, std::span<const FlagName> known) {
  std::vector<Bytes> names;
  for (const auto& [flag, name] : known) {
    if ((flags & flag) != 0) names.push_back(name);
  }
  return names;
}

void write_names(resp::Writer& out, const std::vector<Bytes>& names, Bytes prefix = "") {
  out.set(names.size());
  for (const Bytes name : names) out.status(std::string(prefix).append(name));
}

void write_search(resp::Writer& out, Bytes name, Bytes type, std::initializer_list<std::pair<Bytes, int>> fields,
                  Bytes keyword = {}) {
  out.bulk(name);
  out.map(2);
  out.bulk("type");
  out.bulk(type);
  out.bulk("spec");
  out.map(fields.size() + (keyword.empty() ? 0 : 1));
  if (!keyword.empty()) {
    out.bulk("keyword");
    out.bulk(keyword);
  }
  for (const auto& [field, value] : fields) {
    out.bulk(field);
    out.integer(value);
  }
}

void write_key_spec(resp::Writer& out, const KeySpec& spec) {
  out.map(3);
  out.bulk("flags");
  write_key_flags(out, spec.flags);
  if (spec.first == KeySpec::kSomewhere) {
    write_search(out, "begin_search", "unknown", {});
    write_search(out, "find_keys", "unknown", {});
    return;
  }
  if (spec.keyword != nullptr) {
    write_search(out, "begin_search", "keyword", {{"startfrom", spec.first}}, spec.keyword);
    write_search(out, "find_keys", "range", {{"lastkey", spec.last}, {"keystep", 1}, {"limit", spec.last < 0 ? 2 : 0}});
    return;
  }
  write_search(out, "begin_search", "index", {{"index", spec.first}});
  if (spec.counted) {
    write_search(out, "find_keys", "keynum", {{"keynumidx", 0}, {"firstkey", 1}, {"keystep", spec.step}});
  } else {
    const int last = spec.last < 0 ? spec.last : spec.last - spec.first;
    write_search(out, "find_keys", "range", {{"lastkey", last}, {"keystep", spec.step}, {"limit", 0}});
  }
}

// Writes the first key, last key and step that older clients read. Movable keys cannot be described this way.
void write_key_range(resp::Writer& out, const Command& command) {
  KeySpec range = {.step = 0};
  for (const KeySpec& spec : command.keys) {
    if (spec.first == 0 || spec.is_movable()) continue;
    if (range.first == 0) range = spec;
    range.last = spec.last;
  }
  out.integer(range.first);
  out.integer(range.last);
  out.integer(range.step);
}

}  // namespace

void write_key_flags(resp::Writer& out, CommandFlags flags) { write_names(out, names_of(flags, kKeyFlagNames)); }

void write_command_info(resp::Writer& out, const ListedCommand& listed) {
  const Command& command = *listed.command;
  std::vector<Bytes> flags = names_of(command.flags, kCommandFlagNames);
  const auto moves = [](const KeySpec& spec) { return spec.is_movable() || spec.find != nullptr; };
  if (std::ranges::any_of(command.keys, moves)) flags.emplace_back("movablekeys");
  std::vector<Bytes> categories = acl::category_names();
  std::erase_if(categories, [&](Bytes name) { return !acl::is_in_category(listed, name); });

  out.array(10);
  out.bulk(command.name);
  out.integer(command.arity);
  write_names(out, flags);
  write_key_range(out, command);
  write_names(out, categories, "@");
  const std::vector<Bytes> tips = tips_of(command);
  out.set(tips.size());
  for (const Bytes tip : tips) out.bulk(tip);

  const std::span specs(command.keys.begin(), std::ranges::find(command.keys, 0, &KeySpec::first));
  out.set(specs.size());
  for (const KeySpec& spec : specs) write_key_spec(out, spec);

  if (command.subcommands.empty()) {
    out.set(0);
  } else {
    out.array(command.subcommands.size());
  }
  for (const Command& child : command.subcommands) write_command_info(out, {&child, listed.group});
}

}  // namespace sardine
