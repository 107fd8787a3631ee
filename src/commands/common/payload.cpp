#include "commands/common/payload.h"

#include "commands/services.h"
#include "persist/persistence.h"
#include "persist/value_writer.h"
#include "types/hash/hash.h"

namespace sardine {
namespace {

bool has_newer_stream_state(Call& c, Bytes cell) {
  Storage& storage = c.keyspace.storage;
  const Stream stream(storage, cell, {});
  return stream && stream.type() == Type::kStream && stream.needs_redis_8_8_format(c.now_ms());
}

}  // namespace

Bytes PayloadOutput::write(Bytes key, Bytes cell) {
  if (has_newer_stream_state(c_, cell)) return write(key, cell, rdb::kReleasedEntryVersion);
  const bool has_deadlines = ValueWriter::has_field_deadlines(c_.keyspace.storage, cell);
  return write(key, cell, has_deadlines ? c_.services->persistence->field_deadline_version() : rdb::kCommonVersion);
}

Bytes PayloadOutput::write(Bytes key, Bytes cell, int version) {
  ValueWriter value(c_.keyspace.storage, cell, key, version);
  out_.buffer().clear();
  out_.type(value.type());
  value.write_rest(out_);
  out_.end_payload(version);
  return out_.buffer().view();
}

// Redis and Valkey agree on no version after the common one, so the deadlines of fields follow as commands.
void record_whole_value(Call& c, Bytes key, Bytes common_payload) {
  if (!c.wants_effects()) return;
  Storage& storage = c.keyspace.storage;
  const Table::Lookup found = c.db.table().find(storage.hash(key));
  if (!found.found) return c.effect({"DEL", key});

  PayloadOutput out(c);
  Bytes payload = common_payload;
  if (has_newer_stream_state(c, found.value())) {
    payload = out.write(key, found.value(), rdb::kReleasedEntryVersion);
    ++c.keyspace.effects.newer_stream_writes;
  } else if (payload.empty()) {
    payload = out.write(key, found.value(), rdb::kCommonVersion);
  }
  c.effect({"RESTORE", key, NumberText(std::max<int64_t>(found.deadline, 0)).view(), payload, "REPLACE", "ABSTTL"});
  if (!ValueWriter::has_field_deadlines(storage, found.value())) return;
  Hash(storage, found.value(), key).for_each([&](Bytes name, const StoredText&, Deadline deadline) {
    if (deadline != kNoDeadline) c.effect({"HPEXPIREAT", key, NumberText(deadline).view(), "FIELDS", "1", name});
  });
}

}  // namespace sardine
