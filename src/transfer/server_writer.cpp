#include "transfer/server_writer.h"

#include <absl/cleanup/cleanup.h>

#include <thread>

#include "base/clock.h"
#include "client/key_scan.h"
#include "rdb/output.h"
#include "transfer/errors.h"
#include "transfer/value_commands.h"

namespace sardine::transfer {
namespace {

using namespace std::chrono_literals;
using RetryPolicy = client::Client::RetryPolicy;
using enum rdb::ValueType;

constexpr size_t kMaxQueuedBytes = size_t{1} << 20;
// A Cluster may be failing over, or moving the slot.
constexpr auto kClusterPatience = 30s;
constexpr auto kServerPatience = 3s;
constexpr auto kRest = 100ms;

rdb::ValueType type_of(Bytes payload) { return static_cast<rdb::ValueType>(payload[0]); }

// A server refuses a payload of a later version than its own, even if it knows the type. So a payload is given the
// first version that had its type.
int oldest_version_of(const Value& value, Bytes payload) {
  constexpr int kStreamVersion = 9;  // Redis 5.
  if (type_of(payload) <= kStream) return kStreamVersion;
  if (type_of(payload) <= kStreamWithCounts) return rdb::kCommonVersion;
  if (type_of(payload) <= kStreamWithActiveTimes) return rdb::kActiveTimeVersion;
  return value.version();
}

// Finds the elements whose sizes the versions of Redis spell differently in a listpack (see ListpackWriter). A server
// does not check a payload closely by default, and would misread what follows such an element.
class AmbiguousSizes final : public rdb::ValueSink {
 public:
  void field(Bytes name, Bytes value, int64_t /*deadline*/) override {
    check(name);
    check(value);
  }
  void list_element(Bytes text) override { check(text); }
  void set_member(Bytes member) override { check(member); }
  void scored_member(Bytes member, double /*score*/) override { check(member); }
  void stream_entry(StreamId /*id*/, std::span<const Bytes> fields) override {
    for (const Bytes text : fields) check(text);
  }

  bool has_any = false;

 private:
  void check(Bytes text) {
    constexpr size_t kStringHeaderBytes = 5;
    const size_t size = kStringHeaderBytes + text.size();
    has_any = has_any || (size > INT8_MAX && varint_size(size + 1) > varint_size(size));
  }
};

// Returns a short hash tag that is in this slot.
Bytes tag_in(Slot slot) {
  static const std::vector<std::string> tags = [] {
    std::vector<std::string> found(kSlots);
    for (size_t number = 0, count = 0; count < kSlots; ++number) {
      const std::string text = std::to_string(number);
      std::string& tag = found[slot_of(text)];
      if (!tag.empty()) continue;
      tag = text;
      ++count;
    }
    return found;
  }();
  return tags[slot];
}

}  // namespace

ServerWriter::ServerWriter(client::Client& client, Bytes mark)
    : client_(client), name_(client.name()), staging_stem_(fmt::format("sardine-migrate:{}:", mark)) {}

void ServerWriter::write(std::span<Record* const> records) {
  const std::vector<Record*> others = restore(records);
  if (!others.empty()) build(others);
}

bool ServerWriter::suits_restore(const Value& value) const {
  const std::optional<Bytes> payload = value.whole_payload();
  if (!can_restore_ || !payload || refused_versions_.contains(oldest_version_of(value, *payload))) return false;
  // LZF shrinks nothing to less than a ninetieth, so a shorter payload has no element of 16 KB.
  constexpr size_t kLeastBytesWithLongElement = 180;
  if (value.is_foreign() || type_of(*payload) < kStream || payload->size() < kLeastBytesWithLongElement) return true;
  AmbiguousSizes sizes;
  value.read(sizes);
  return !sizes.has_any;
}

// These requests may be repeated, so they are not marked as writes, and the client sends them again after an outage.
std::vector<Record*> ServerWriter::restore(std::span<Record* const> records) {
  std::vector<Record*> sent;
  std::vector<Record*> others;
  rdb::Output payload(false);
  batch_.clear();
  for (Record* record : records) {
    const Value& value = record->value;
    if (value.is_absent()) {
      batch_.add({slot_of(record->key)}, {"UNLINK", record->key});
    } else if (suits_restore(value) || (value.is_foreign() && can_restore_)) {
      payload.buffer().clear();
      value.for_each_piece([&](Bytes piece) { payload.buffer().append(piece); });
      payload.end_payload(oldest_version_of(value, payload.buffer().view()));
      const NumberText deadline(std::max<int64_t>(0, record->deadline));
      batch_.add({slot_of(record->key)},
                 {"RESTORE", record->key, deadline.view(), payload.buffer().view(), "REPLACE", "ABSTTL"});
    } else {
      others.push_back(record);
      continue;
    }
    sent.push_back(record);
  }
  client_.run(batch_);

  for (size_t i = 0; i < sent.size(); ++i) {
    const resp::Reply reply = batch_[i];
    if (!reply.is_error()) continue;
    const Value& value = sent[i]->value;
    if (!value.is_absent() && is_lacking(reply)) {
      can_restore_ = false;
    } else if (reply.is_error("ERR DUMP payload version") && !value.is_foreign()) {
      refused_versions_.insert(oldest_version_of(value, value.whole_payload().value()));
    } else if (!reply.is_error("ERR Bad data format") && !reply.is_error("ERR DUMP payload version")) {
      throw_error_of(name_, reply.text());
    }
    others.push_back(sent[i]);
  }
  std::erase_if(others, [](Record* record) {
    if (record->value.is_foreign()) record->obstacle = "the target does not have its type";
    return record->value.is_foreign();
  });
  return others;
}

std::string ServerWriter::staging_key_for(Bytes key) const {
  return fmt::format("{}{{{}}}{}", staging_stem_, tag_in(slot_of(key)), key);
}

void ServerWriter::build(std::span<Record* const> records) {
  std::vector<Staged> values;
  values.reserve(records.size());
  for (Record* record : records) values.push_back({record, staging_key_for(record->key)});
  // A target that is full should not be left with half a value.
  const absl::Cleanup remove_unfinished = [&] {
    batch_.clear();
    for (const Staged& value : values) batch_.add({slot_of(value.key)}, {"UNLINK", value.key});
    client_.run(batch_, RetryPolicy::kNone);
  };
  const auto end = std::chrono::steady_clock::now() + (client_.is_cluster() ? kClusterPatience : kServerPatience);
  for (;; std::this_thread::sleep_for(kRest)) {
    stage(values);
    publish(values);
    std::erase_if(values, [](const Staged& value) { return value.outage.empty() && value.record->obstacle.empty(); });
    const auto spoilt = std::ranges::find_if(values, [](const Staged& value) { return !value.outage.empty(); });
    if (spoilt == values.end()) return;
    if (std::chrono::steady_clock::now() >= end) throw_error_of(name_, spoilt->outage);
  }
}

// The order of a value's commands matters, so none is sent again by itself. The whole value is built anew instead.
void ServerWriter::stage(std::span<Staged> values) {
  const int64_t now_ms = SystemClock().unix_us() / 1000;
  batch_.clear();
  queued_.clear();
  for (Staged& value : values) {
    value.outage.clear();
    const auto queue = [&](std::initializer_list<Bytes> name, Words arguments, bool is_optional) {
      if (!value.outage.empty() || !value.record->obstacle.empty()) return;
      resp::Writer& out = batch_.begin({slot_of(value.key)}, name.size() + 1 + arguments.size());
      for (const Bytes word : name) out.bulk(word);
      out.bulk(value.key);
      for (const Bytes word : arguments) out.bulk(word);
      queued_.push_back({&value, is_optional});
      if (out.mark() >= kMaxQueuedBytes) flush();
    };
    queue({"UNLINK"}, {}, false);
    spell_as_commands(value.record->value, now_ms, queue);
    if (value.record->deadline == rdb::ValueSink::kPermanent) continue;
    queue({"PEXPIREAT"}, std::array{NumberText(value.record->deadline).view()}, false);
  }
  flush();
}

void ServerWriter::flush() {
  client_.run(batch_, RetryPolicy::kOneTry);
  for (size_t i = 0; i < queued_.size(); ++i) {
    const resp::Reply reply = batch_[i];
    Staged& value = *queued_[i].value;
    if (!reply.is_error() || !value.outage.empty() || !value.record->obstacle.empty()) continue;
    if (queued_[i].is_optional && is_lacking(reply)) continue;
    if (client::is_outage(reply.text())) {
      value.outage = reply.text();
    } else if (reply.is_error("ERR unknown command")) {
      const Bytes after_quote = reply.text().substr(reply.text().find_first_of("'`") + 1);
      value.record->obstacle =
          fmt::format("it needs {}, which the target lacks", after_quote.substr(0, after_quote.find_first_of("'`")));
    } else if (reply.is_error("NOPERM")) {
      throw_error_of(name_, fmt::format("{}, while a value was built in a key named sardine-migrate:*", reply.text()));
    } else {
      throw_error_of(name_, reply.text());
    }
  }
  batch_.clear();
  queued_.clear();
}

void ServerWriter::publish(std::span<Staged> values) {
  std::vector<Staged*> whole;
  for (Staged& value : values) {
    if (!value.outage.empty() || !value.record->obstacle.empty()) continue;
    batch_.add({slot_of(value.key)}, {"RENAME", value.key, value.record->key});
    whole.push_back(&value);
  }
  client_.run(batch_, RetryPolicy::kOneTry);
  client::Batch deletions;
  for (size_t i = 0; i < whole.size(); ++i) {
    if (batch_[i].is_error("ERR no such key")) {
      // The value, or its last field, has expired on the way.
      deletions.add({slot_of(whole[i]->key)}, {"UNLINK", whole[i]->record->key});
    } else if (batch_[i].is_error() && client::is_outage(batch_[i].text())) {
      whole[i]->outage = batch_[i].text();
    } else {
      checked(name_, batch_[i]);
    }
  }
  client_.run(deletions);
  for (size_t i = 0; i < deletions.size(); ++i) checked(name_, deletions[i]);
}

void ServerWriter::remove_leftovers() {
  const std::string pattern = staging_stem_ + "*";
  std::vector<Bytes> keys;
  for (client::KeyScan scan(client_, {"MATCH", pattern}); !scan.is_done();) {
    if (const std::string error = scan.next(Batch::kMaxKeys, keys); !error.empty()) throw_error_of(name_, error);
    batch_.clear();
    for (const Bytes key : keys) batch_.add({slot_of(key)}, {"UNLINK", key});
    client_.run(batch_);
    for (size_t i = 0; i < batch_.size(); ++i) checked(name_, batch_[i]);
  }
}

}  // namespace sardine::transfer
