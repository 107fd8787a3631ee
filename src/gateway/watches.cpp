#include "gateway/watches.h"

namespace sardine::gateway {

void Watches::add(const Job& job, Words keys, bool resp3) {
  const bool was_spoiled = is_spoiled;
  is_spoiled = true;
  std::vector<Bytes> names;
  std::vector<Bytes> plain;
  for (const Bytes key : keys) {
    if (!packed_.contains(key)) (job.backend.packs(key) ? names : plain).push_back(key);
  }
  make_distinct(names);
  pack::KeyAccesses accesses(names);
  job.layout().watch(accesses.pointers);
  job.layout().read(accesses.pointers);
  accesses.check();
  std::vector<Bytes> names_of_plain_keys;
  for (pack::Access& access : accesses.all) {
    if (access.is_plain && job.plain_keys().find_any(std::array{access.key})) {
      names_of_plain_keys.push_back(access.key);
    } else {
      packed_.emplace(access.key, Packed{access.watch_token, access.version, std::move(access.item)});
    }
  }
  plain.insert(plain.end(), names_of_plain_keys.begin(), names_of_plain_keys.end());
  watch_plain(job.backend, plain, resp3);
  // A key that was packed just before the backend began to watch it could change unseen.
  const auto is_gone = [&](Bytes name) { return !job.plain_keys().find_any(std::array{name}); };
  is_spoiled = was_spoiled || std::ranges::any_of(names_of_plain_keys, is_gone);
}

void Watches::watch_plain(Backend& backend, std::span<const Bytes> keys, bool resp3) {
  if (keys.empty()) return;
  const Slot slot = link ? link->slot() : backend.plain_slot(keys[0]);
  if (std::ranges::any_of(keys, [&](Bytes key) { return backend.plain_slot(key) != slot; })) {
    throw CommandError(kCrossSlotError);
  }
  if (!link) link.emplace(backend.client(), slot, resp3);
  try {
    link->watch(keys);
  } catch (const std::runtime_error&) {
    link.reset();
    throw;
  }
}

void Watches::clear() {
  packed_.clear();
  link.reset();
  is_spoiled = false;
}

void Watches::release() {
  if (link) link->unwatch();
  clear();
}

std::vector<Bytes> Watches::packed_keys() const {
  std::vector<Bytes> keys;
  keys.reserve(packed_.size());
  for (const auto& [key, watched] : packed_) keys.push_back(key);
  return keys;
}

// A value that has been a plain key for a moment may come back in another form, so where there is a token it is left to
// show writes.
bool Watches::shows_change(const pack::Access& access) const {
  const auto found = packed_.find(access.key);
  if (found == packed_.end()) return false;
  const auto& [token, version, item] = found->second;
  if (token.empty()) return version != access.version || item != access.item;
  if (!item.is_in_backend() && !access.item.is_in_backend()) return !has_same_value(item, access.item);
  const auto is_absent = [](const pack::Item& each) { return each.kind == pack::Item::Kind::kAbsent; };
  return is_absent(item) || is_absent(access.item) || item.deadline != access.item.deadline;
}

void Watches::guard(pack::Access& access) const {
  if (const auto found = packed_.find(access.key); found != packed_.end()) access.watch_token = found->second.token;
}

bool Watches::has_lost_token(pack::Layout& layout) const {
  const pack::KeyAccesses accesses(packed_keys());
  layout.watch(accesses.pointers);
  return std::ranges::any_of(accesses.all, [&](const pack::Access& access) {
    const std::string& token = packed_.find(access.key)->second.token;
    return !token.empty() && token != access.watch_token;
  });
}

}  // namespace sardine::gateway
