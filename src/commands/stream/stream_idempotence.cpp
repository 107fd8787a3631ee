#include "commands/stream/stream_idempotence.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <bit>

namespace sardine {
namespace {

// Returns the name that Redis gives to a message with these fields, so that a producer's retry is recognised after a
// move between Redis and Sardine. The order of the pairs makes no difference.
std::string name_by_content(Words fields) {
  XXH128_hash_t sum{};
  XXH128_hash_t parity{};
  Scratch pair;
  for (size_t i = 0; i < fields.size(); i += 2) {
    pair.clear();
    pair.append(fields[i]);
    pair.append_fixed(uint64_t{fields[i].size()});
    pair.append(fields[i + 1]);
    const XXH128_hash_t hash = XXH3_128bits(pair.data(), pair.size());
    sum = {sum.low64 + hash.low64, sum.high64 + hash.high64};
    parity = {parity.low64 ^ hash.low64, parity.high64 ^ hash.high64};
  }
  const XXH128_hash_t name = {sum.low64 ^ std::rotl(parity.high64, 1), sum.high64 ^ std::rotl(parity.low64, 1)};
  return {reinterpret_cast<const char*>(&name), sizeof name};
}

void record(Call& c, Edit<Stream>& stream, Bytes producer, Bytes name, StreamId id) {
  stream::Producers& producers = stream->edit_producers();
  producers.forget_some(c.now_ms());
  producers.remember(producer, name, id);
  ++c.keyspace.effects.newer_stream_writes;
}

bool take_setting(Args& args, Bytes option, Bytes unit, int64_t most, std::optional<int64_t>& setting) {
  if (!args.take(option, 1)) return false;
  if (setting) throw CommandError(fmt::format("ERR {} specified multiple times", uppercase(option)));
  setting = args.next_integer();
  if (*setting < 1 || *setting > most) {
    throw CommandError(fmt::format("ERR {} must be between 1 and {} {}", uppercase(option), most, unit));
  }
  return true;
}

}  // namespace

bool IdempotenceOption::take(Args& args) {
  const bool is_automatic = args.take("idmpauto", 1);
  if (!is_automatic && !args.take("idmp", 2)) return false;
  if (*this) throw CommandError("ERR syntax error, IDMP/IDMPAUTO specified multiple times");
  producer_ = args.next();
  if (producer_.empty()) {
    throw CommandError(
        fmt::format("ERR syntax error, {} requires a non-empty producer ID", is_automatic ? "IDMPAUTO" : "IDMP"));
  }
  if (is_automatic) return true;
  name_ = args.next();
  if (name_.empty()) throw CommandError("ERR syntax error, IDMP requires a non-empty idempotent ID");
  return true;
}

void IdempotenceOption::set_fields(Words fields) {
  if (name_.empty()) name_ = name_by_content(fields);
}

std::optional<StreamId> IdempotenceOption::find_earlier(Call& c, Edit<Stream>& stream) const {
  const auto id =
      stream->producers() != nullptr ? stream->producers()->find(producer_, name_, c.now_ms()) : std::nullopt;
  if (id) ++stream->edit_producers().duplicate_count;
  return id;
}

void IdempotenceOption::remember(Call& c, Edit<Stream>& stream, StreamId id, Words fields) const {
  record(c, stream, producer_, name_, id);
  c.effect({"XADD", stream.key(), "IDMP", producer_, name_, StreamIdText(id).view()}, fields);
}

void xcfgset(Call& c) {
  auto stream = c.db.edit<Stream>(c.args.next());
  if (!stream) return c.fail("ERR no such key");
  std::optional<int64_t> seconds;
  std::optional<int64_t> size;
  while (take_setting(c.args, "idmp-duration", "seconds", IdempotenceWindow::kMaxSeconds, seconds) ||
         take_setting(c.args, "idmp-maxsize", "entries", IdempotenceWindow::kMaxSize, size)) {
  }
  c.args.expect_end();
  if (!seconds && !size) return c.fail("ERR At least one parameter must be specified");

  const IdempotenceWindow old = stream->idempotence_window();
  const IdempotenceWindow window = {seconds.value_or(old.seconds), size.value_or(old.size)};
  if (window != old) {
    c.draw_on_reserve(sizeof(stream::Producers) + sizeof(stream::LargeStream));
    stream->edit_producers().set_window(window);
    stream.changed(event::kUnpublished);
    ++c.keyspace.effects.newer_stream_writes;
  }
  c.reply.ok();
}

void xidmprecord(Call& c) {
  const Words words = c.args.next(3);
  const StreamId id = to_stream_id(c.args.next());
  if (words[1].empty()) return c.fail("ERR producer ID must be non-empty");
  if (words[2].empty()) return c.fail("ERR idempotent ID must be non-empty");
  auto stream = c.db.edit<Stream>(words[0]);
  if (!stream) return c.fail("ERR no such key");
  if (!stream->find(id)) return c.fail("ERR No such message in stream");
  const stream::Producers* producers = stream->producers();
  const auto known = producers != nullptr ? producers->find(words[1], words[2], c.now_ms()) : std::nullopt;
  if (known && known != id && !c.session.replays) {
    return c.fail("ERR IID already exists for this producer with a different stream ID");
  }
  if (known != id) {
    record(c, stream, words[1], words[2], id);
    stream.changed(event::kUnpublished);
  }
  c.reply.ok();
}

}  // namespace sardine
