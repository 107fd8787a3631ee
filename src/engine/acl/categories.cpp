#include "engine/acl/categories.h"

#include <algorithm>

namespace sardine::acl {
namespace {

// A command is in a category if it has one of the flags, or belongs to the group.
struct Category {
  Bytes name;
  CommandFlags flags;
  Bytes group;
};

constexpr CommandFlags kSlow = 1ULL << 63;

constexpr Category kCategories[] = {
    {"keyspace", kAclKeyspace, "generic"},
    {"read", kReadOnly, ""},
    {"write", kWrite, ""},
    {"set", kAclCollections, "set"},
    {"sortedset", kAclCollections, "sorted-set"},
    {"list", kAclCollections, "list"},
    {"hash", 0, "hash"},
    {"string", 0, "string"},
    {"bitmap", 0, "bitmap"},
    {"hyperloglog", 0, "hyperloglog"},
    {"geo", 0, "geo"},
    {"stream", 0, "stream"},
    {"pubsub", kPubSub, ""},
    {"admin", kAdmin | kAclAdmin, ""},
    {"fast", kFast, ""},
    {"slow", kSlow, ""},
    {"blocking", kBlocking, ""},
    {"dangerous", kAdmin | kAclAdmin | kAclDangerous, ""},
    {"connection", kAclConnection, "connection"},
    {"transaction", 0, "transactions"},
    {"scripting", 0, "scripting"},
};

const Category* find_category(Bytes name) { return std::ranges::find(kCategories, name, &Category::name); }

}  // namespace

std::vector<Bytes> category_names() {
  std::vector<Bytes> names;
  for (const Category& category : kCategories) names.push_back(category.name);
  return names;
}

bool is_category(Bytes name) { return find_category(name) != std::end(kCategories); }

bool is_in_category(const ListedCommand& listed, Bytes name) {
  const Category* category = find_category(name);
  if (category == std::end(kCategories)) return false;
  const Command& command = *listed.command;
  // Permission to read data is not permission to run scripts.
  if (name == "read" && listed.group == "scripting") return false;
  const CommandFlags flags = command.flags | (command.has(kFast) ? 0 : kSlow);
  // A parent with no handler does nothing, so its group does not put it in a category.
  const bool follows_group = command.run != nullptr && !command.has(kAclCollections | kAclConnection);
  return (follows_group && category->group == listed.group) || (flags & category->flags) != 0;
}

}  // namespace sardine::acl
