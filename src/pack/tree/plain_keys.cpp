#include "pack/tree/plain_keys.h"

#include <absl/cleanup/cleanup.h>

#include <numeric>

#include "pack/tree/plain_key_functions.h"

namespace sardine::pack {
namespace {

using Kind = Item::Kind;
using RetryPolicy = client::Client::RetryPolicy;

// KEYS: the hash of pins. ARGV: the change in the number of holders, and then each field and its trace's key or ''.
constexpr Bytes kChangePins = R"lua(
local LEASE_SECONDS = 60
local pins, change = KEYS[1], tonumber(ARGV[1])
-- This clears away the pins of holders that died. As the first write, it also lets a full backend take the others.
local other = redis.call('HRANDFIELD', pins)
redis.call('HDEL', pins, other and pin_count(pins, other) == 0 and other or '')
local lapses = (redis.call('TIME')[1] + LEASE_SECONDS) * PIN_HOLDERS
for at = 2, #ARGV, 2 do
  local holders = pin_count(pins, ARGV[at]) + change
  if holders > 0 then redis.call('HSET', pins, ARGV[at], lapses + holders) else redis.call('HDEL', pins, ARGV[at]) end
  if ARGV[at + 1] ~= '' then redis.pcall('SET', ARGV[at + 1], table.concat(redis.call('TIME'), ' '), 'PX', TRACE_MS) end
end
)lua";

// KEYS: a plain key. ARGV: the most fields to return. It returns the proof, the deadline and the value, which is
// missing for a larger hash. It returns nothing for a key that cannot be packed.
constexpr Bytes kFetch = R"lua(
local key, most_fields = KEYS[1], tonumber(ARGV[1])
local kind, deadline = redis.call('TYPE', key).ok, redis.call('PEXPIRETIME', key)
-- Lua's numbers would round a later deadline.
if deadline >= 2 ^ 53 then return {} end
if kind == 'string' then return {proof_of(key), deadline, redis.call('GET', key)} end
if kind ~= 'hash' then return {} end
if redis.call('HLEN', key) > most_fields then return {proof_of(key, true), deadline} end
local names = redis.call('HKEYS', key)
for first = 1, #names, 1000 do
  local last = math.min(first + 999, #names)
  for _, ttl in ipairs(redis.pcall('HTTL', key, 'FIELDS', last - first + 1, unpack(names, first, last))) do
    if ttl >= 0 then return {} end
  end
end
return {proof_of(key), deadline, redis.call('HGETALL', key)}
)lua";

// KEYS: the hash of watches. ARGV: a field.
constexpr Bytes kTakeToken = R"lua(
local token = redis.call('HGET', KEYS[1], ARGV[1])
redis.call('HDEL', KEYS[1], ARGV[1])
return token
)lua";

// KEYS: the hash of pins, and that of watches. ARGV: a field and its token.
constexpr Bytes kReturnToken = R"lua(
if pin_count(KEYS[1], ARGV[1]) == 1 and redis.call('EXISTS', KEYS[2]) == 1 then
  redis.call('HSETNX', KEYS[2], ARGV[1], ARGV[2])
end
)lua";

// ARGV: 1 for all databases or else 0, a count of words, the command in that many
// words, and the hashes to keep. A hash whose slot is being moved may be out of reach.
constexpr Bytes kFlush = R"lua(
local covers_all, first_hash, kept = ARGV[1] == '1', 3 + ARGV[2], {}
local database = 0
while covers_all and not redis.pcall('SELECT', database).err or database == 0 do
  for at = first_hash, #ARGV do
    local words = redis.pcall('HGETALL', ARGV[at])
    for i = 1, #words, 2 do kept[#kept + 1] = {database, ARGV[at], words[i], words[i + 1]} end
  end
  database = database + 1
end
redis.call(unpack(ARGV, 3, first_hash - 1))
for _, field in ipairs(kept) do
  if covers_all then redis.pcall('SELECT', field[1]) end
  redis.pcall('HSET', unpack(field, 2))
end
)lua";

constexpr Bytes kTraceMs = "2000";
constexpr Bytes kMostFieldsOfSmallHash = "128";
constexpr Bytes kAnyNumberOfFields = "inf";
constexpr size_t kNamesPerScript = 256;
constexpr int kMostTriesToUnpack = 100;

// Holds one of the scripts above, after the definitions that they share.
struct OwnScript {
  explicit OwnScript(Bytes body) : source(std::string(kPlainKeyFunctions) + std::string(body)), script(source) {}

  std::string source;
  client::Script script;
};

}  // namespace

void append_script_fields(const Item& row, std::string& out) {
  row.for_each_field([&](Bytes name, Bytes value) {
    for (const Bytes word : {name, value}) {
      const auto size = static_cast<uint32_t>(word.size());
      out.append(reinterpret_cast<const char*>(&size), sizeof size).append(word);
    }
  });
}

void PlainKeys::run() {
  client_.run(batch_);
  for (size_t i = 0; i < batch_.size(); ++i) {
    if (batch_[i].is_error()) throw CommandError(std::string(batch_[i].text()));
  }
}

// The trace must be looked for after the plain key, or at the same moment.
void PlainKeys::mark(Accesses accesses) {
  const auto look = [&](bool for_key, bool for_trace) {
    batch_.clear();
    for (const Access* access : accesses) {
      const Field field(access->key);
      const Slot slot = for_trace ? tree_.slot(field.tag()) : slot_of(access->key);
      resp::Writer& out = batch_.begin({slot}, 1 + size_t{for_key} + size_t{for_trace});
      out.bulk("EXISTS");
      if (for_key) out.bulk(access->key);
      if (for_trace) out.bulk(tree_.own_key(field.tag(), 'x', field.bytes()));
    }
    client_.run(batch_, for_trace || layout_.habits.waits ? RetryPolicy::kFull : RetryPolicy::kGlance);
    for (size_t i = 0; i < accesses.size(); ++i)
      accesses[i]->is_plain = accesses[i]->is_plain || batch_[i].text() != "0";
  };
  look(true, !client_.is_cluster());
  if (client_.is_cluster()) look(false, true);
}

std::optional<Bytes> PlainKeys::find_any(std::span<const Bytes> names) {
  batch_.clear();
  for (const Bytes name : names) batch_.add({slot_of(name)}, {"EXISTS", name});
  run();
  for (size_t i = 0; i < names.size(); ++i) {
    if (batch_[i].integer() > 0) return names[i];
  }
  return std::nullopt;
}

// A record that is the same before and after the plain key is found missing shows that no value has moved meanwhile.
std::vector<std::string> PlainKeys::types_of(std::span<const Bytes> names) {
  const absl::Cleanup restore = [&, before = layout_.habits] { layout_.habits = before; };
  layout_.habits = {.leaves_long_text = true, .ignores_plain_keys = true};
  std::vector<std::string> types(names.size(), "none");
  std::vector<std::optional<std::string>> versions(names.size());
  std::vector<size_t> left(names.size());
  std::iota(left.begin(), left.end(), 0);
  while (!left.empty()) {
    std::vector<Bytes> keys(left.size());
    std::ranges::transform(left, keys.begin(), [&](size_t i) { return names[i]; });
    const KeyAccesses accesses(keys);
    layout_.read(accesses.pointers);
    accesses.check();
    std::vector<size_t> asked;
    batch_.clear();
    for (size_t at = 0; at < left.size(); ++at) {
      const Access& access = accesses.all[at];
      if (access.item.kind != Kind::kAbsent) {
        types[left[at]] = access.item.is_string() ? "string" : "hash";
      } else if (std::exchange(versions[left[at]], access.version) != access.version) {
        asked.push_back(left[at]);
        batch_.add({slot_of(access.key)}, {"TYPE", access.key});
      }
    }
    run();
    left.clear();
    for (size_t at = 0; at < asked.size(); ++at) {
      types[asked[at]] = batch_[at].text();
      if (types[asked[at]] == "none") left.push_back(asked[at]);
    }
  }
  return types;
}

std::vector<Bytes> PlainKeys::leftovers_among(std::span<const Bytes> names) {
  batch_.clear();
  for (const Bytes name : names) {
    const Field field(name);
    batch_.add({tree_.slot(field.tag())}, {"PEXPIRETIME", tree_.own_key(field.tag(), 'x', field.bytes())});
  }
  run();
  std::vector<Bytes> found;
  for (size_t i = 0; i < names.size(); ++i) {
    if (batch_[i].integer() == -1) found.push_back(names[i]);
  }
  return found;
}

void PlainKeys::finish_adoption(std::span<const Bytes> names) {
  batch_.clear();
  for (const Bytes name : names) batch_.add({slot_of(name)}, {"UNLINK", name});
  run();
  batch_.clear();
  for (const Bytes name : names) {
    const Field field(name);
    batch_.add({tree_.slot(field.tag())}, {"PEXPIRE", tree_.own_key(field.tag(), 'x', field.bytes()), kTraceMs});
  }
  run();
}

// The adopter may be alive and about to finish, after which the name may get a new plain key. So the traces are looked
// at again under its lock.
std::vector<Bytes> PlainKeys::erase_leftovers(std::span<const Bytes> names) {
  if (!client_.is_cluster()) return {};
  std::vector<Bytes> found = leftovers_among(names);
  if (found.empty()) return found;
  const absl::Cleanup unlock = [&] { layout_.unlock(); };
  if (const std::string error = layout_.lock(found); !error.empty()) throw CommandError(error);
  finish_adoption(leftovers_among(found));
  return found;
}

void PlainKeys::flush(std::span<const Bytes> words, bool covers_all_databases) {
  std::map<const client::Node*, std::vector<size_t>> scopes;
  for (size_t tag = 0; tag < (client_.is_cluster() ? kTags : 1); ++tag) {
    scopes[client_.owner_of(tree_.slot(tag))].push_back(tag);
  }
  batch_.clear();
  for (const Slot slot : client_.one_slot_each()) {
    std::vector<std::string> arguments(words.begin(), words.end());
    for (const size_t tag : scopes[client_.owner_of(slot)]) {
      arguments.emplace_back(tree_.own_key(tag, 'u', {}));
      if (tag == 0) arguments.emplace_back(tree_.own_key(tag, 's', {}));
    }
    batch_.add({.slot = slot, .writes = true},
               {"EVAL", kFlush, "0", covers_all_databases ? "1" : "0", std::to_string(words.size())},
               std::vector<Bytes>(arguments.begin(), arguments.end()));
  }
  run();
}

std::string PlainKeys::change_pins(std::span<const Bytes> names, int change, bool leaves_trace) {
  static const OwnScript own(kChangePins);
  batch_.clear();
  while (!names.empty()) {
    const size_t count = client_.is_cluster() ? 1 : std::min(names.size(), kNamesPerScript);
    const size_t scope = locks_.lock_of(Field(names[0]).tag());
    resp::Writer& out = batch_.begin({.slot = tree_.slot(scope), .writes = true, .script = &own.script}, 5 + 2 * count);
    for (const Bytes word : {Bytes("EVALSHA"), own.script.digest(), Bytes("1"), tree_.own_key(scope, 'u', {})})
      out.bulk(word);
    out.bulk(std::to_string(change));
    for (const Bytes name : names.first(count)) {
      const Field field(name);
      out.bulk(field.bytes());
      out.bulk(leaves_trace ? tree_.own_key(field.tag(), 'x', field.bytes()) : Bytes());
    }
    names = names.subspan(count);
  }
  client_.run(batch_, change > 0 ? RetryPolicy::kFull : RetryPolicy::kNone);
  for (size_t i = 0; i < batch_.size(); ++i) {
    if (batch_[i].is_error()) return std::string(batch_[i].text());
  }
  return {};
}

void PlainKeys::pin(std::span<const Bytes> names) {
  if (const std::string error = change_pins(names, 1, false); !error.empty()) throw CommandError(error);
}

void PlainKeys::renew(std::span<const Bytes> names) { change_pins(names, 0, false); }

void PlainKeys::unpin(std::span<const Bytes> names, bool has_written) {
  change_pins(names, -1, has_written && client_.is_cluster());
}

std::vector<std::string> PlainKeys::read_tokens(std::span<const Bytes> names, bool removes) {
  batch_.clear();
  for (const Bytes name : names) {
    const Field field(name);
    const size_t scope = locks_.lock_of(field.tag());
    const client::Route route = {tree_.slot(scope)};
    const Bytes watches = tree_.own_key(scope, 'w', {});
    if (removes) {
      batch_.add(route, {"EVAL", kTakeToken, "1", watches, field.bytes()});
    } else {
      batch_.add(route, {"HGET", watches, field.bytes()});
    }
  }
  run();
  std::vector<std::string> tokens;
  tokens.reserve(names.size());
  for (size_t i = 0; i < names.size(); ++i) tokens.emplace_back(batch_[i].text());
  return tokens;
}

std::vector<std::string> PlainKeys::command_to_return_token(Bytes name, Bytes token) {
  static const OwnScript own(kReturnToken);
  const Field field(name);
  std::vector<std::string> words = {"EVAL", own.source, "2"};
  for (const char letter : {'u', 'w'}) words.emplace_back(tree_.own_key(locks_.lock_of(field.tag()), letter, {}));
  words.emplace_back(field.bytes());
  words.emplace_back(token);
  return words;
}

// The pins keep packed writes away, so a conflict means only that another holder has unpacked the key first.
void PlainKeys::unpack(std::span<const Bytes> names) {
  const absl::Cleanup restore = [&, before = layout_.habits] { layout_.habits = before; };
  layout_.habits = {.ignores_plain_keys = true};
  for (int tries = 0; tries < kMostTriesToUnpack; ++tries) {
    KeyAccesses accesses(names);
    layout_.read(accesses.pointers);
    accesses.check();
    std::erase_if(accesses.pointers, [](const Access* access) { return access->item.kind == Kind::kAbsent; });
    for (Access* access : accesses.pointers) {
      Item& item = access->item;
      if (item.kind == Kind::kLargeRow) {
        const Field field(access->key);
        access->plain.assign("r").append(tree_.own_key(field.tag(), 'h', field.bytes()));
      } else if (item.kind == Kind::kRow) {
        append_script_fields(item, access->plain.assign("f"));
      } else {
        access->plain.assign("s").append(item.bytes);
      }
      access->plain_deadline = item.deadline;
      item = {.kind = Kind::kString, .deadline = kPlaceholderDeadline};
      access->move = Move::kToPlain;
      access->is_guarded = true;
    }
    layout_.write(accesses.pointers);
    accesses.check();
    if (std::ranges::none_of(accesses.pointers, &Access::has_conflict)) return;
  }
  throw CommandError("TRYAGAIN Other clients keep changing the keys, so the command was not run");
}

std::vector<Bytes> PlainKeys::strings_and_hashes_among(std::span<const Bytes> names) {
  batch_.clear();
  for (const Bytes name : names) batch_.add({slot_of(name)}, {"TYPE", name});
  run();
  std::vector<Bytes> found;
  for (size_t i = 0; i < names.size(); ++i) {
    if (batch_[i].text() == "string" || batch_[i].text() == "hash") found.push_back(names[i]);
  }
  return found;
}

void PlainKeys::fetch(Accesses accesses) {
  static const OwnScript own(kFetch);
  batch_.clear();
  for (const Access* access : accesses) {
    batch_.add({.slot = slot_of(access->key), .script = &own.script},
               {"EVALSHA", own.script.digest(), "1", access->key,
                client_.is_cluster() ? kAnyNumberOfFields : kMostFieldsOfSmallHash});
  }
  run();
  for (size_t i = 0; i < accesses.size(); ++i) {
    Item& item = accesses[i]->item;
    item.clear();
    const std::vector<resp::Reply> parts = batch_[i].elements();
    if (parts.empty()) continue;
    accesses[i]->plain = parts[0].text();
    item.deadline = parts[1].integer();
    if (parts.size() == 2) {
      item.kind = Kind::kLargeRow;
    } else if (parts[2].type() == '$') {
      item.kind = Kind::kString;
      item.bytes = parts[2].text();
    } else {
      fetch_fields(*accesses[i], item).take_reply(parts[2]);
    }
  }
}

// On a single server, one script checks the plain key, writes the record and erases the key. On a Cluster, the script
// checks that no holder of a pin has come or gone since before the key was fetched. The lock then keeps the record from
// being erased while the plain key still exists.
size_t PlainKeys::adopt(std::span<const Bytes> names) {
  const std::vector<Bytes> candidates = strings_and_hashes_among(names);
  if (candidates.empty()) return 0;
  const absl::Cleanup restore = [&, before = layout_.habits] {
    layout_.habits = before;
    layout_.unlock();
  };
  layout_.habits = {.leaves_long_text = true, .ignores_plain_keys = true};
  std::vector<std::string> traces;
  if (client_.is_cluster()) {
    if (const std::string error = layout_.lock(candidates); !error.empty()) throw CommandError(error);
    finish_adoption(leftovers_among(candidates));
    batch_.clear();
    for (const Bytes name : candidates) {
      const Field field(name);
      batch_.add({tree_.slot(field.tag())}, {"GET", tree_.own_key(field.tag(), 'x', field.bytes())});
    }
    run();
    for (size_t i = 0; i < batch_.size(); ++i) traces.emplace_back(batch_[i].text());
  }

  KeyAccesses accesses(candidates);
  layout_.read(accesses.pointers);
  accesses.check();
  // Only a program that bypasses the gateways leaves a plain key beside a record.
  std::erase_if(accesses.pointers, [](const Access* access) { return access->item.kind != Kind::kAbsent; });
  fetch(accesses.pointers);
  std::erase_if(accesses.pointers, [](const Access* access) { return access->item.kind == Kind::kAbsent; });
  for (size_t i = 0; i < traces.size(); ++i) accesses.all[i].plain = traces[i];
  for (Access* access : accesses.pointers) {
    access->move = Move::kFromPlain;
    access->is_guarded = true;
  }
  layout_.write(accesses.pointers);

  std::vector<Bytes> packed;
  for (const Access* access : accesses.pointers) {
    if (access->error.empty() && !access->has_conflict) packed.push_back(access->key);
  }
  if (client_.is_cluster()) finish_adoption(packed);
  accesses.check();
  return static_cast<size_t>(std::ranges::count_if(accesses.pointers, &Access::has_conflict));
}

}  // namespace sardine::pack
