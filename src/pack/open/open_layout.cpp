#include "pack/open/open_layout.h"

#include <fmt/core.h>
#include <snappy.h>

#include "base/json.h"
#include "pack/open/json_row.h"

namespace sardine::pack {
namespace {

using Kind = Item::Kind;

// This script writes a group. For each bucket in KEYS there are three arguments: the field, its expected value and its
// new value. Each value is '-' for absent, '=' followed by the bytes, or '*' for whatever the field holds now.
//
// It returns 1 when it has written, and 0 for a conflict. For a bucket that cannot be read it returns that bucket's
// number and the error.
constexpr Bytes kGroupWrite = R"lua(
for i, bucket in ipairs(KEYS) do
  local stored, expected = redis.pcall('HGET', bucket, ARGV[3 * i - 2]), ARGV[3 * i - 1]
  if type(stored) == 'table' then return {i - 1, stored.err} end
  if expected ~= '*' and expected ~= (stored and '=' .. stored or '-') then return 0 end
end
for i, bucket in ipairs(KEYS) do
  local field, value = ARGV[3 * i - 2], ARGV[3 * i]
  if value == '-' then
    redis.call('HDEL', bucket, field)
  elseif value ~= '*' then
    redis.call('HSET', bucket, field, string.sub(value, 2))
  end
end
return 1
)lua";

// A cursor holds the primary's number in its low bits.
constexpr uint64_t kMaxPrimaries = 1024;

std::string to_json(const Item& row) {
  std::string json;
  row.for_each_field([&](Bytes name, Bytes value) {
    json += json.empty() ? '{' : ',';
    append_json_string(json, name);
    json += ':';
    append_json_string(json, value);
  });
  json += '}';
  if (!is_utf8(json)) throw Error("a row is stored as JSON in this layout, so it must be UTF-8 text");
  return json;
}

bool is_plain_command(Accesses group) { return group.size() == 1 && !group[0]->is_guarded && !group[0]->is_kept; }

void take_outcome(resp::Reply reply, Accesses group) {
  const bool is_slot_moving = group.size() > 1 && (reply.is_error("ASK") || reply.is_error("TRYAGAIN"));
  const std::vector<resp::Reply> failure = reply.elements();
  const auto stores = [](const Access* access) { return !access->is_kept && access->item.kind != Kind::kAbsent; };
  // A full backend stops a script before its first change, and what needs no memory can be tried again by itself.
  const bool spares_some = reply.is_error("OOM") && std::ranges::any_of(group, stores);
  for (size_t i = 0; i < group.size(); ++i) {
    Access& access = *group[i];
    access.is_slot_moving = is_slot_moving;
    if (failure.size() == 2 && std::cmp_equal(failure[0].integer(), i)) {
      access.error = failure[1].text();
    } else if (reply.is_error() && !is_slot_moving && (!spares_some || stores(&access))) {
      access.error = reply.text().substr(0, reply.text().find(" script: "));
    } else {
      access.has_conflict = !is_plain_command(group) && reply.text() != "1";
    }
  }
}

OpenScheme checked_scheme(Bytes layout) {
  const std::optional<OpenScheme> scheme = OpenScheme::parse(layout);
  if (!scheme) {
    throw Error("the layout must be default, segment:N with N a power of ten such as 100, or crc32:N with N above 0");
  }
  return *scheme;
}

bool is_snappy(Bytes codec) {
  if (codec != "snappy" && codec != "none") throw Error("the codec must be none or snappy");
  return codec == "snappy";
}

}  // namespace

OpenLayout::OpenLayout(client::Client& client, const Options& options)
    : client_(client),
      scheme_(checked_scheme(options.layout)),
      uses_snappy_(is_snappy(options.codec)),
      guard_(std::make_shared<TableGuard>(client, scheme_, options.key_prefix)) {}

OpenLayout::Place OpenLayout::place_of(Bytes key) const {
  Place place = scheme_.place_of(key);
  guard_->check(place.bucket);
  return place;
}

std::string OpenLayout::encode(const Item& item) const {
  if (item.deadline != kPermanent) throw Error("the segment and crc32 layouts have no TTLs");
  std::string text = item.kind == Kind::kRow ? to_json(item) : item.bytes;
  if (!uses_snappy_) return text;
  std::string compressed;
  snappy::Compress(text.data(), text.size(), &compressed);
  return compressed;
}

void OpenLayout::read(Accesses accesses) {
  std::vector<Access*> asked;
  batch_.clear();
  for (Access* access : accesses) {
    access->item.clear();
    access->version.clear();
    try {
      const Place place = place_of(access->key);
      batch_.add({sardine::slot_of(place.bucket)}, {"HGET", place.bucket, place.field});
      asked.push_back(access);
    } catch (const Error& error) {
      access->error = fmt::format("ERR {}", error.what());
    }
  }
  client_.run(batch_);
  for (size_t i = 0; i < asked.size(); ++i) {
    Access& access = *asked[i];
    const Bytes stored = batch_[i].text();
    access.read_moment = i;
    if (batch_[i].is_error()) access.error = stored;
    if (batch_[i].is_error() || batch_[i].is_null()) continue;
    access.version.assign("=").append(stored);
    access.item.kind = Kind::kString;
    if (!uses_snappy_) {
      access.item.bytes = stored;
    } else if (!snappy::IsValidCompressedBuffer(stored.data(), stored.size()) ||
               !snappy::Uncompress(stored.data(), stored.size(), &access.item.bytes)) {
      access.error = "ERR the stored value is not in Snappy's format";
    }
  }
}

Slot OpenLayout::slot_of(Bytes key) {
  if (!client_.is_cluster()) return 0;
  try {
    return sardine::slot_of(place_of(key).bucket);
  } catch (const Error&) {
    // Any access to the key will say what is wrong.
    return 0;
  }
}

void OpenLayout::commit(Accesses accesses) {
  std::vector<Accesses> sent;
  batch_.clear();
  while (!accesses.empty()) {
    const Accesses group = first_group(accesses);
    accesses = accesses.subspan(group.size());
    if (add_request(group)) sent.push_back(group);
  }
  client_.run(batch_);
  for (size_t i = 0; i < sent.size(); ++i) {
    take_outcome(batch_[i], sent[i]);
    note_written(sent[i]);
  }
  guard_->update_notes();
}

void OpenLayout::note_written(Accesses group) {
  if (scheme_.is_segment()) return;
  for (const Access* access : group) {
    if (access->is_kept || access->has_conflict || !access->error.empty()) continue;
    if (access->item.kind == Kind::kAbsent) {
      guard_->note_erased(access->key);
    } else {
      guard_->note_stored(access->key);
    }
  }
}

// If an access in the group cannot be stored, it gets the error, the others get a conflict, and no request is added.
bool OpenLayout::add_request(Accesses group) {
  static const client::Script group_write(kGroupWrite);
  std::vector<std::pair<Place, std::string>> changes;
  for (Access* access : group) {
    access->has_conflict = access->is_slot_moving = false;
    try {
      Place place = place_of(access->key);
      std::string value = "*";
      if (!access->is_kept) {
        value = access->item.kind == Kind::kAbsent ? "-" : "=" + encode(access->item);
        ++written_;
        longest_bytes_ = std::max({longest_bytes_, value.size() - 1, place.field.size()});
      }
      changes.emplace_back(std::move(place), std::move(value));
    } catch (const Error& error) {
      access->error = fmt::format("ERR {}", error.what());
    }
  }
  if (changes.size() < group.size()) {
    for (Access* access : group) access->has_conflict = access->error.empty();
    return false;
  }

  const auto& [first_place, first_value] = changes[0];
  const client::Route route = {sardine::slot_of(first_place.bucket), true, group.size() > 1, &group_write};
  if (is_plain_command(group)) {
    const Bytes value = Bytes(first_value).substr(1);
    if (first_value == "-") {
      batch_.add(route, {"HDEL", first_place.bucket, first_place.field});
    } else {
      batch_.add(route, {"HSET", first_place.bucket, first_place.field, value});
    }
    return true;
  }
  resp::Writer& out = batch_.begin(route, 3 + 4 * group.size());
  out.bulk("EVALSHA");
  out.bulk(group_write.digest());
  out.bulk(std::to_string(group.size()));
  for (const auto& [place, value] : changes) out.bulk(place.bucket);
  for (size_t i = 0; i < group.size(); ++i) {
    const Bytes expected = group[i]->version.empty() ? Bytes("-") : group[i]->version;
    out.bulk(changes[i].first.field);
    out.bulk(group[i]->is_guarded ? expected : "*");
    out.bulk(changes[i].second);
  }
  return true;
}

uint64_t OpenLayout::scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) {
  const std::vector<Slot> primaries = client_.one_slot_each();
  const size_t primary = cursor % kMaxPrimaries;
  if (primary >= primaries.size()) return 0;
  const std::vector<resp::Reply> page =
      client_
          .call({primaries[primary]}, {"SCAN", std::to_string(cursor / kMaxPrimaries), "COUNT",
                                       std::to_string(1 + count / 64), "TYPE", "hash"})
          .elements();
  const std::vector<resp::Reply> buckets = page.at(1).elements();
  batch_.clear();
  for (const resp::Reply bucket : buckets) batch_.add({sardine::slot_of(bucket.text())}, {"HKEYS", bucket.text()});
  client_.run(batch_);
  for (size_t i = 0; i < buckets.size(); ++i) {
    if (batch_[i].is_error()) throw Error(std::string(batch_[i].text()));
    for (const resp::Reply field : batch_[i].elements()) {
      if (auto key = scheme_.key_of(buckets[i].text(), field.text())) keys.push_back(std::move(*key));
    }
  }
  const auto next = static_cast<uint64_t>(page[0].integer());
  return next != 0 ? next * kMaxPrimaries + primary : (primary + 1) % primaries.size();
}

void OpenLayout::read_as_row(Item& item) {
  if (item.kind != Kind::kString || !item.bytes.starts_with('{')) return;
  Item row = {Kind::kRow};
  read_json_object(item.bytes, [&](Bytes name, std::optional<Bytes> value) {
    if (value) row.add_field(name, *value);
  });
  // Writing it back would turn any other member into a string.
  if (!row.bytes.empty() && has_only_strings(item.bytes)) item = std::move(row);
}

std::string OpenLayout::advice() {
  const auto [entries, limit] = BackendLimits::probe(client_);
  if (scheme_.bucket_count > 0 && written_ / scheme_.bucket_count > entries) {
    return fmt::format("{} buckets are too few to keep each within the backend's {} entries. --rows works out an N.",
                       scheme_.bucket_count, entries);
  }
  if (longest_bytes_ <= limit) return {};
  return fmt::format(
      "Values of up to {} bytes outgrow the backend's hash-max-listpack-value of {}, so their buckets take "
      "about twice the memory. Set hash-max-listpack-value to {}, and then restart the backend or delete "
      "the buckets and load again.",
      longest_bytes_, limit, std::bit_ceil(longest_bytes_));
}

}  // namespace sardine::pack
