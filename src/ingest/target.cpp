#include "ingest/target.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "base/clock.h"
#include "client/key_scan.h"
#include "ingest/plain_hashes.h"
#include "pack/tree/foreign_keys.h"
#include "pack/tree/tree_layout.h"

namespace sardine::ingest {
namespace {

using Kind = pack::Item::Kind;

constexpr size_t kScannedAtOnce = 1000;

// Removes the keys that are repeated, and returns the others.
const std::vector<std::string>& distinct(std::vector<std::string>& keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  return keys;
}

}  // namespace

Target::Target(Options& options) : client_(pack::client_options(options.target)), ttl_ms_(options.ttl_seconds * 1000) {
  std::string& layout = options.target.layout;
  if (options.expected_rows > 0 && layout != "crc32") {
    throw std::runtime_error("--rows goes with --layout crc32, to work out its N");
  }
  if (layout == "crc32" && options.expected_rows == 0) {
    throw std::runtime_error("--layout crc32 needs --rows, or an N as in crc32:100000");
  }
  if (layout.starts_with("crc32") && options.key.find('{', options.key.rfind(':') + 1) == std::string::npos) {
    throw std::runtime_error("with --layout crc32, --key must have a column after its last colon");
  }
  if (layout == "crc32") layout = fmt::format("crc32:{}", pack::crc32_buckets_for(client_, options.expected_rows));
  if (layout != "default" && ttl_ms_ > 0) throw std::runtime_error("the segment and crc32 layouts have no TTLs");
  is_plain_ = layout == "default" && !resp::info_field(client_.first_info(), "sardine_version").empty();
  if (is_plain_) {
    description_ = fmt::format("{} is a sardine-server: writing plain hashes", client_.name());
    return;
  }
  open_layout(options);
  const std::string layout_text = layout == "default"
                                      ? "the default layout in namespace " + options.target.name_space
                                      : fmt::format("--layout {} --codec {}", layout, options.target.codec);
  description_ = fmt::format("Packing into {}{}, with {}", client_.is_cluster() ? "the Cluster at " : "",
                             client_.name(), layout_text);
}

// To open a namespace for writing would mark it as started.
void Target::open_layout(const Options& options) {
  if (!options.is_dry_run || options.target.layout != "default" || pack::is_gateway(client_)) {
    layout_ = pack::make_layout(client_, options.target);
  } else if (pack::is_started(client_, options.target.name_space)) {
    layout_ = std::make_unique<pack::TreeLayout>(client_, options.target.name_space, pack::Use::kReadOnly);
  }
}

int64_t Target::used_bytes() {
  int64_t total = 0;
  for (const Slot slot : client_.one_slot_each()) {
    const Bytes info = client_.call({slot}, {"INFO", "memory"}).text();
    total += resp::info_number(info, "used_memory") - resp::info_number(info, "mem_clients_normal");
  }
  return total;
}

void Target::write(Rows& rows) {
  const int64_t now_ms = layout_ ? layout_->now_ms() : SystemClock().unix_us() / 1000;
  absl::flat_hash_map<absl::string_view, size_t> places(rows.count);
  std::vector<pack::Access*> accesses;
  for (size_t i = 0; i < rows.count; ++i) {
    pack::Access& access = rows.accesses[i];
    access.key = rows.keys[i];
    if (ttl_ms_ > 0 && access.item.kind != Kind::kAbsent) access.item.deadline = now_ms + ttl_ms_;
    const auto [place, is_new] = places.try_emplace(rows.keys[i], accesses.size());
    if (is_new) {
      accesses.push_back(&access);
    } else {
      accesses[place->second] = &access;
    }
  }
  write(accesses);
}

void Target::write(pack::Accesses accesses) {
  if (layout_) {
    layout_->write(accesses);
  } else {
    write_plain_hashes(client_, accesses);
  }
  for (const pack::Access* access : accesses) {
    if (!access->error.empty())
      throw std::runtime_error(fmt::format("cannot write {}: {}", access->key, access->error));
  }
  if (layout_) layout_->maintain();
}

void Target::erase(std::vector<std::string> keys) { write(pack::KeyAccesses(distinct(keys)).pointers); }

void Target::scan_rows(FunctionRef<bool(Bytes key)> is_wanted,
                       FunctionRef<void(std::vector<std::string>& keys)> visit) {
  std::vector<std::string> keys;
  const auto visit_page = [&](std::span<const Bytes> names) {
    keys.clear();
    for (const Bytes name : names) {
      if (is_wanted(name)) keys.emplace_back(name);
    }
    visit(keys);
    return true;
  };
  if (is_plain_ && !client::scan_keys(client_, std::array<Bytes, 2>{"TYPE", "hash"}, visit_page)) {
    throw std::runtime_error("--prune needs SCAN, which the server refuses");
  }
  if (!layout_) return;
  uint64_t cursor = 0;
  do {
    std::vector<std::string> names;
    cursor = layout_->scan(cursor, kScannedAtOnce, names);
    std::erase_if(names, [&](Bytes name) { return !is_wanted(name); });
    const pack::KeyAccesses accesses(distinct(names));
    layout_->read(accesses.pointers);
    keys.clear();
    for (const pack::Access& access : accesses.all) {
      if (!access.error.empty()) throw std::runtime_error(fmt::format("cannot read {}: {}", access.key, access.error));
      const Kind kind = access.item.kind;
      if (kind != Kind::kAbsent && (kind != Kind::kString || layout_->stores_rows_as_text()))
        keys.emplace_back(access.key);
    }
    visit(keys);
  } while (cursor != 0);
}

}  // namespace sardine::ingest
