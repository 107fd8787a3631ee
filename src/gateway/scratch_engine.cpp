#include "gateway/scratch_engine.h"

#include <fmt/core.h>

#include "engine/clients.h"
#include "keyspace/edit.h"
#include "script/scripts.h"
#include "types/hash/hash.h"

namespace sardine::gateway {
namespace {

using Kind = pack::Item::Kind;

Settings scratch_settings() {
  Settings settings;
  settings.compression = false;
  settings.databases = 1;
  return settings;
}

}  // namespace

ScratchEngine::ScratchEngine()
    : parts_(scratch_settings(), *this),
      plans_(parts_.core.commands),
      long_text_mark_(fmt::format("{:x}{:x}", keyspace().random.next(), keyspace().random.next())) {
  static_assert(pack::kPermanent == kNoDeadline);
  engine().attach(session_);
}

script::ScriptCache& ScratchEngine::scripts() const { return parts_.services.scripts->cache; }

void ScratchEngine::set_clock(int64_t now_ms) {
  now_ms_ = now_ms;
  keyspace().now.advance();
}

void ScratchEngine::put(Bytes key, const pack::Item& item) {
  if (item.kind == Kind::kAbsent) return;
  Database& database = keyspace().databases[0];
  if (item.is_string()) {
    String text(keyspace().storage, {}, key);
    text.assign(item.kind == Kind::kString ? Bytes(item.bytes) : long_text_mark_ + item.bytes);
    database.insert_loaded(key, text.cell(), item.deadline);
    return;
  }
  Hash hash(keyspace().storage, {}, key);
  item.for_each_field([&](Bytes name, Bytes value) { hash.set(name, value); });
  if (item.kind == Kind::kLargeRow) hash.set("", "");
  database.insert_loaded(key, hash.cell(), item.deadline);
}

void ScratchEngine::run(const Command& command, Words words, resp::Writer& out) {
  constexpr size_t kMaxKeptReplyBytes = size_t{1} << 20;
  Buffer& reply = session_.reply.buffer();
  reply.clear();
  session_.reply.use_resp3(out.resp3());
  engine().execute(session_, command, words);
  out.buffer().append(reply.view());
  if (reply.capacity() > kMaxKeptReplyBytes) reply.release();
}

resp::Reply ScratchEngine::call(std::initializer_list<Bytes> words) {
  const Words request(words.begin(), words.end());
  session_.reply.buffer().clear();
  session_.reply.use_resp3(false);
  engine().execute(session_, *engine().commands().resolve(request), request);
  return resp::Reply(session_.reply.buffer().view());
}

bool ScratchEngine::take(Bytes key, pack::Item& item) {
  const bool was_large = item.kind == Kind::kLargeRow;
  bool can_be_packed = true;
  item.clear();
  {
    auto value = keyspace().databases[0].edit<Any>(key);
    if (!value) return true;
    item.deadline = value.deadline();
    if (Scratch scratch; value->type() == Type::kString) {
      const String string(keyspace().storage, value->cell(), key);
      const Bytes text = string.read(scratch);
      const bool is_stand_in = text.starts_with(long_text_mark_);
      item.kind = is_stand_in ? Kind::kLongText : Kind::kString;
      item.bytes = text.substr(is_stand_in ? long_text_mark_.size() : 0);
    } else if (value->type() != Type::kHash) {
      can_be_packed = false;
    } else if (was_large) {
      item.kind = Kind::kLargeRow;
    } else {
      item.kind = Kind::kRow;
      Hash(keyspace().storage, value->cell(), key).for_each([&](Bytes name, FieldValue field, Deadline deadline) {
        item.add_field(name, field());
        can_be_packed = can_be_packed && deadline == kNoDeadline;
      });
    }
    value->discard();
  }
  keyspace().storage.disposal.finish();
  return can_be_packed;
}

bool ScratchEngine::take_script_timeout() {
  const bool has_timed_out = parts_.has_stopped_script;
  parts_.has_stopped_script = false;
  return has_timed_out;
}

}  // namespace sardine::gateway
