#include "gateway/startup.h"

#include <absl/strings/str_join.h>
#include <fmt/core.h>

#include "base/log.h"
#include "net/waiter.h"
#include "pack/tree/foreign_keys.h"
#include "pack/tree/required_commands.h"
#include "pack/tree/tree_layout.h"

namespace sardine::gateway {
namespace {

using pack::KeyPatterns;
using pack::NamespaceSettings;

// Without patterns a gateway serves only what is packed, so clients that are moved over to it would find their keys
// gone.
void refuse_to_hide_keys(client::Client& client, const Options& options) {
  if (options.has_named_namespace || !pack::is_new_among_other_keys(client, options.backend.name_space)) return;
  throw std::runtime_error(fmt::format(
      "{} already holds other keys, which clients of the gateway would not see. Say with --pack PATTERN which keys to "
      "pack, and the others pass through. Or to start beside those keys and leave them alone, give --namespace {}",
      client.name(), options.backend.name_space));
}

std::string quoted(Bytes key) { return "'" + log::printable(key.substr(0, 100)) + "'"; }

void refuse_to_shadow_keys(client::Client& client, Bytes own_prefix, const KeyPatterns& patterns) {
  pack::scan_packable_keys(client, own_prefix, patterns, [&](std::span<const Bytes> keys) -> bool {
    throw std::runtime_error(fmt::format(
        "{} holds plain strings or hashes that match --pack, such as {}. Give --adopt to pack them in place, or copy "
        "them into another backend's namespace with sardine migrate",
        client.name(), quoted(keys[0])));
  });
}

// A packed key that does not match would be out of reach, and one with a plain twin would hide it.
void check_packed_keys(client::Client& client, Bytes name_space, const KeyPatterns& patterns) {
  constexpr size_t kKeysPerScan = 4096;
  pack::TreeLayout layout(client, name_space, pack::Use::kReadOnly);
  uint64_t cursor = 0;
  do {
    std::vector<std::string> keys;
    cursor = layout.scan(cursor, kKeysPerScan, keys);
    for (const std::string& key : keys) {
      if (patterns.matches(key)) continue;
      throw std::runtime_error(fmt::format(
          "the namespace has packed keys that no --pack pattern matches, such as {}. Add a pattern for them",
          quoted(key)));
    }
    if (const auto twin = layout.plain_keys().find_any(std::vector<Bytes>(keys.begin(), keys.end()))) {
      throw std::runtime_error(fmt::format(
          "{} holds both a packed and a plain key named {}. Delete the plain keys that have been copied into the "
          "namespace",
          client.name(), quoted(*twin)));
    }
  } while (cursor != 0);
}

void check_new_patterns(client::Client& client, pack::Tree& tree, const Options& options,
                        const NamespaceSettings& recorded, const KeyPatterns& patterns) {
  if (recorded.format == NamespaceSettings::kFirstFormat && !options.upgrades) {
    throw std::runtime_error(
        "the namespace has format 1, which cannot record --pack. Give --upgrade once no older gateway or loader uses "
        "it");
  }
  if (!recorded.patterns.empty() && !options.changes_patterns) {
    throw std::runtime_error(
        fmt::format("the namespace has the patterns {}. Give those, or none, or replace them with --change-patterns",
                    recorded.patterns.text()));
  }
  if (!recorded.format.empty()) check_packed_keys(client, options.backend.name_space, patterns);
  if (!options.adopts) refuse_to_shadow_keys(client, tree.prefix(), patterns);
}

std::unique_ptr<pack::Layout> open_namespace(client::Client& client, const Options& options) {
  pack::Tree tree(options.backend.name_space);
  const NamespaceSettings recorded = NamespaceSettings::read(client, tree);
  const KeyPatterns patterns = options.patterns.empty() ? recorded.patterns : KeyPatterns(options.patterns);
  if (std::ranges::any_of(options.patterns, &std::string::empty)) throw std::runtime_error("a --pack pattern is empty");
  if (patterns.empty() && (options.adopts || options.changes_patterns)) {
    throw std::runtime_error("--adopt and --change-patterns need --pack");
  }
  if (const auto refused = pack::find_refused_commands(client, tree, !patterns.empty()); !refused.empty()) {
    throw std::runtime_error(
        fmt::format("{} does not allow {}, which the gateway needs", client.name(), absl::StrJoin(refused, ", ")));
  }
  const bool has_new_patterns = patterns != recorded.patterns;
  if (patterns.empty()) refuse_to_hide_keys(client, options);
  if (has_new_patterns) check_new_patterns(client, tree, options, recorded, patterns);

  std::unique_ptr<pack::Layout> layout = pack::make_layout(client, options.backend);
  pack::BackendWatch& watch = dynamic_cast<pack::TreeLayout&>(*layout).backend_watch();
  const bool upgrades = options.upgrades && recorded.format == NamespaceSettings::kFirstFormat;
  if (upgrades) watch.upgrade();
  if (has_new_patterns) watch.record_patterns(patterns, options.changes_patterns);
  // The processes that are running must stop going by the old settings before this one goes by the new.
  if (upgrades || (has_new_patterns && !recorded.format.empty())) net::rest(pack::BackendWatch::kTimeToNotice);
  return layout;
}

}  // namespace

std::unique_ptr<pack::Layout> open_layout(client::Client& client, const Options& options) {
  // For a gateway's address, make_layout() has the right message.
  if (options.backend.layout == "default" && !pack::is_gateway(client)) return open_namespace(client, options);
  if (options.backend.layout != "default" && (!options.patterns.empty() || options.adopts || options.upgrades)) {
    throw std::runtime_error("--pack, --adopt and --upgrade are for the default layout");
  }
  return pack::make_layout(client, options.backend);
}

}  // namespace sardine::gateway
