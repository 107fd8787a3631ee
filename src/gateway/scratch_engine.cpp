#include "gateway/scratch_engine.h"

#include <random>

#include "gateway/command_plan.h"
#include "keyspace/edit.h"
#include "types/hash/hash.h"

namespace sardine::gateway {
namespace {

using Kind = pack::Item::Kind;

Settings settings_with(std::string password) {
  Settings settings;
  settings.requirepass = std::move(password);
  settings.compression = false;
  settings.databases = 1;
  return settings;
}

Seeds random_seeds() {
  std::random_device device;
  Seeds seeds = {.random = device()};
  for (uint8_t& byte : seeds.hash_secret) byte = static_cast<uint8_t>(device());
  return seeds;
}

}  // namespace

ScratchEngine::ScratchEngine(pack::Layout& layout, std::string password)
    : layout_(layout),
      now_ms_(layout.now_ms()),
      core_(settings_with(std::move(password)), command_families(), *this, *this, random_seeds()) {
  static_assert(pack::kPermanent == kNoDeadline);
}

void ScratchEngine::put(Bytes key, const pack::Item& item) {
  core_.keyspace.now.advance();
  if (item.kind == Kind::kAbsent) return;
  Database& database = core_.keyspace.databases[0];
  if (item.kind == Kind::kString) {
    String text(core_.keyspace.storage, {}, key);
    text.assign(item.bytes);
    database.insert_loaded(key, text.cell(), item.deadline);
    return;
  }
  Hash hash(core_.keyspace.storage, {}, key);
  item.for_each_field([&](Bytes name, Bytes value) { hash.set(name, value); });
  if (item.kind == Kind::kLargeRow) hash.set("", "");
  database.insert_loaded(key, hash.cell(), item.deadline);
}

ReplyRange ScratchEngine::run(const Command& command, Words words, bool resp3, Replies& replies) {
  session_.reply.use_resp3(resp3);
  core_.engine.execute(session_, command, words);
  return replies.take_from(session_.reply);
}

void ScratchEngine::take(Bytes key, pack::Item& item) {
  const bool was_large = item.kind == Kind::kLargeRow;
  item.clear();
  {
    auto value = core_.keyspace.databases[0].edit<Any>(key);
    if (!value) return;
    item.deadline = value.deadline();
    if (Scratch text; value->type() == Type::kString) {
      item.kind = Kind::kString;
      item.bytes = String(core_.keyspace.storage, value->cell(), key).read(text);
    } else if (was_large) {
      item.kind = Kind::kLargeRow;
    } else {
      item.kind = Kind::kRow;
      Hash(core_.keyspace.storage, value->cell(), key).for_each([&](Bytes name, FieldValue field, Deadline) {
        item.add_field(name, field());
      });
    }
    value->discard();
  }
  core_.keyspace.storage.disposal.finish();
}

}  // namespace sardine::gateway
