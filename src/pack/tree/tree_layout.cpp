#include "pack/tree/tree_layout.h"

#include <fmt/core.h>

#include <random>

#include "pack/format_v1/checked_reader.h"
#include "pack/format_v1/payload.h"

namespace sardine::pack {
namespace {

using Kind = Item::Kind;
using RetryPolicy = client::Client::RetryPolicy;

constexpr size_t kMinEntries = 128;
// The payload of a large row's record is this many random bytes. A long text's size follows them.
constexpr size_t kRandomPayloadBytes = sizeof(uint64_t);

// KEYS: the hash of watches. ARGV: a field, a new token, and the hash's most fields. It returns the field's token. The
// empty field keeps the hash in being, so that a hash that is missing is known to have been evicted.
constexpr Bytes kWatch = R"lua(
local HOUR_MS = 3600000
redis.call('HDEL', KEYS[1], redis.call('HLEN', KEYS[1]) > tonumber(ARGV[3]) and redis.call('HRANDFIELD', KEYS[1]) or '')
redis.call('HSET', KEYS[1], '', '')
redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2])
redis.call('PEXPIRE', KEYS[1], HOUR_MS)
return redis.call('HGET', KEYS[1], ARGV[1])
)lua";

void note_need(std::vector<ModelStore::Need>& needs, const ModelStore::Need& need) {
  if (needs.empty() || needs.back() != need) needs.push_back(need);
}

}  // namespace

TreeLayout::Shared::Shared(client::Client& client, Bytes name_space, Use use)
    : tree(name_space),
      watch(client, tree, use),
      limits(use == Use::kReadOnly ? BackendLimits() : BackendLimits::probe(client, name_space)),
      models(client, tree),
      publisher(models),
      sweeps(watch.now_ms()) {
  if (limits.entries < kMinEntries || limits.value_bytes < Record::kPartBytes) {
    throw Error(fmt::format("the backend needs hash-max-listpack-entries {} and hash-max-listpack-value {}, or more",
                            kMinEntries, Record::kPartBytes));
  }
}

TreeLayout::TreeLayout(client::Client& client, Bytes name_space, Use use)
    : TreeLayout(client, std::make_shared<Shared>(client, name_space, use)) {}

TreeLayout::TreeLayout(client::Client& client, std::shared_ptr<Shared> shared)
    : client_(client),
      shared_(std::move(shared)),
      tree_(shared_->tree),
      watch_(shared_->watch),
      random_(uint64_t{std::random_device()()} << 32 | std::random_device()()),
      reader_(client, tree_),
      locks_(client, tree_, random_.next()),
      writer_(client, tree_, reader_, locks_, shared_->limits.entries),
      scanner_(client, tree_),
      plain_keys_(client, tree_, locks_, *this) {}

std::unique_ptr<TreeLayout> TreeLayout::fork_tree() {
  return std::unique_ptr<TreeLayout>(new TreeLayout(client_, shared_));
}

bool TreeLayout::refuses(Accesses accesses) {
  if (watch_.refusal().empty()) return false;
  for (Access* access : accesses) access->error = watch_.refusal();
  return true;
}

void TreeLayout::read(Accesses accesses) {
  if (refuses(accesses)) return;
  read_records(accesses);
  if (!habits.reports_plain_keys || !minds_plain_keys()) return;
  std::vector<Access*> missing;
  for (Access* access : accesses) {
    if (access->item.kind == Kind::kAbsent && access->error.empty()) missing.push_back(access);
  }
  plain_keys_.mark(missing);
}

void TreeLayout::read_records(Accesses accesses) {
  const std::span<const TreeReader::Search> searches = reader_.find(accesses, habits.reads_at_once && !is_sharded());
  const int64_t now = now_ms();
  std::vector<const TreeReader::Search*> large;
  for (const TreeReader::Search& search : searches) {
    Access& access = *search.access;
    access.item.clear();
    if (access.version.empty() || !access.error.empty() || search.is_evicted) continue;
    try {
      decode(search, now);
      if (access.item.is_in_backend()) large.push_back(&search);
    } catch (const Error& error) {
      access.item.clear();
      access.error = fmt::format("ERR {}", error.what());
      access.is_undecodable = true;
    }
  }
  look_into_hashes(large);
}

void TreeLayout::decode(const TreeReader::Search& search, int64_t now_ms) {
  Access& access = *search.access;
  const Record record =
      Record::parse(search.overflow.empty() ? access.version : search.overflow, search.field.is_digest());
  if (search.field.is_digest() && record.key != access.key) throw_damaged();
  if (has_passed(record.deadline, now_ms)) return;
  decode_payload(
      record, [&](ModelName name) -> const StoredModel& { return shared_->models.get(name, search.tag); }, access.item);
  if (record.form != Form::kLargeRow || record.payload.size() == kRandomPayloadBytes) return;
  if (record.payload.size() != kRandomPayloadBytes + sizeof(uint64_t)) throw_damaged();
  access.item.kind = Kind::kLongText;
  access.item.bytes = record.payload.substr(kRandomPayloadBytes);
}

// HDEL may have removed a large row's last field, and the backend may have evicted a hash. Either leaves the record
// behind. A hash that is gone comes back only together with a new record.
void TreeLayout::look_into_hashes(Searches large) {
  if (large.empty()) return;
  batch_.clear();
  for (const auto* search : large) {
    const bool is_text = search->access->item.kind == Kind::kLongText;
    batch_.add({tree_.slot(search->tag)}, {is_text && !habits.leaves_long_text ? "HGETALL" : "HLEN",
                                           tree_.own_key(search->tag, is_text ? 't' : 'h', search->field.bytes())});
  }
  client_.run(batch_);
  std::vector<Access> again;
  std::vector<Access*> doubtful;
  for (size_t i = 0; i < large.size(); ++i) {
    Access& access = *large[i]->access;
    if (batch_[i].is_error()) {
      access.error = batch_[i].text();
    } else if (batch_[i].raw() == "*0\r\n" || batch_[i].raw() == ":0\r\n") {
      doubtful.push_back(&access);
      again.push_back({.key = access.key});
    } else if (batch_[i].type() == ':') {
      access.row_size = static_cast<size_t>(batch_[i].integer());
    } else {
      try {
        LongText::assemble(batch_[i], access.item);
      } catch (const Error& error) {
        access.error = fmt::format("ERR {}", error.what());
      }
    }
  }
  // The hash may also be missing because the row has just been replaced, so its record is read again.
  std::vector<Access*> rereads;
  rereads.reserve(again.size());
  for (Access& access : again) rereads.push_back(&access);
  reader_.find(rereads);
  std::vector<Access*> replaced;
  for (size_t i = 0; i < doubtful.size(); ++i) {
    doubtful[i]->item.clear();
    doubtful[i]->error = again[i].error;
    doubtful[i]->read_moment = again[i].read_moment;
    if (again[i].error.empty() && again[i].version != doubtful[i]->version) replaced.push_back(doubtful[i]);
  }
  if (!replaced.empty()) read_records(replaced);
}

std::vector<Access*> TreeLayout::admit(Accesses accesses) {
  std::vector<Access*> unread;
  for (Access* access : accesses) {
    if (!patterns().matches(access->key) || access->key.starts_with(tree_.prefix())) {
      access->error = fmt::format("ERR the namespace packs only the keys of {}", patterns().text());
    } else if (is_sharded() && access->version.empty()) {
      unread.push_back(access);
    }
  }
  plain_keys_.mark(unread);
  std::vector<Access*> admitted;
  while (!accesses.empty()) {
    const Accesses group = first_group(accesses);
    accesses = accesses.subspan(group.size());
    if (std::ranges::any_of(group, [](const Access* access) { return access->is_plain || !access->error.empty(); })) {
      for (Access* access : group) access->has_conflict = true;
    } else {
      admitted.insert(admitted.end(), group.begin(), group.end());
    }
  }
  return admitted;
}

void TreeLayout::commit(Accesses accesses) {
  if (refuses(accesses)) return;
  for (Access* access : accesses) {
    access->has_conflict = access->is_slot_moving = access->is_plain = access->must_wait = false;
    access->awaits_confirmation = false;
  }
  const std::vector<Access*> admitted = minds_plain_keys() ? admit(accesses) : std::vector<Access*>();
  const Accesses written = minds_plain_keys() ? Accesses(admitted) : accesses;

  ModelPublisher& publisher = shared_->publisher;
  std::vector<ModelPublisher::Kind*> kinds(written.size());
  for (size_t i = 0; i < written.size(); ++i) {
    const Item& item = written[i]->item;
    if (written[i]->is_kept || written[i]->move == Move::kToPlain || !suits_a_model(item)) continue;
    kinds[i] = &publisher.kind_of(written[i]->key, item.kind == Kind::kRow);
    ModelPublisher::observe(*kinds[i], item);
  }
  publisher.train_and_publish();

  // Another fiber may publish a newer model while these are being placed.
  std::vector<const StoredModel*> models(written.size());
  std::vector<ModelStore::Need> needs;
  for (size_t i = 0; i < written.size(); ++i) {
    models[i] = kinds[i] != nullptr ? kinds[i]->model() : nullptr;
    if (models[i] != nullptr) note_need(needs, {slot_of(written[i]->key), models[i]});
  }
  const bool has_models = shared_->models.place(needs).empty();
  for (size_t i = 0; i < written.size(); ++i) add_write(*written[i], kinds[i], has_models ? models[i] : nullptr);
  writer_.run({.gives_ttls = watch_.evicts(), .minds_plain_keys = minds_plain_keys(), .waits = habits.waits},
              [&](Slot slot) { return !is_evicting_ && fork_tree()->evict_some(slot); });

  if (habits.reports_plain_keys) return;
  for (Access* access : accesses) {
    if (access->is_plain) access->error = "ERR a plain key in the backend has this name";
  }
}

std::string TreeLayout::confirm() {
  const std::string error = shared_->models.ensure_present(used_models_, RetryPolicy::kFull);
  used_models_.clear();
  return error.empty() ? error : "ERR The write may not be readable: " + error;
}

void TreeLayout::add_write(Access& access, ModelPublisher::Kind* kind, const StoredModel* model) {
  const Item& item = access.item;
  const Field field(access.key);
  if (access.is_kept || item.kind == Kind::kAbsent) return writer_.add(access, field, {}, {});

  const bool becomes_long =
      item.kind == Kind::kString && item.bytes.size() > kLongTextBytes && watch_.allows_format_2();
  Scratch payload;
  const Form form =
      becomes_long || item.kind == Kind::kLongText ? Form::kLargeRow : encode_payload(item, model, payload);
  if (kind != nullptr) kind->note_coded(item.bytes.size(), payload.size());
  access.awaits_confirmation = form == Form::kModelledText || form == Form::kModelledRow;
  if (access.awaits_confirmation) note_need(used_models_, {is_sharded() ? field.tag() : 0, model});
  std::string fields;
  // The random payload ensures that no two records of a large row are alike, and no two placeholders.
  if (form == Form::kLargeRow || access.move == Move::kToPlain) payload.append_fixed(random_.next());
  if (becomes_long) {
    payload.append_fixed(uint64_t{item.bytes.size()});
    append_script_fields(LongText::pieces_of(item.bytes), fields.assign("F"));
  } else if (item.kind == Kind::kLongText) {
    payload.append(item.bytes);
  } else if (form == Form::kLargeRow && item.kind == Kind::kRow) {
    append_script_fields(item, fields.assign("f"));
  }
  Scratch record;
  Record{form, item.deadline, field.is_digest() ? std::optional(access.key) : std::nullopt, payload.view()}.append_to(
      record, std::min(Record::kMaxParts, shared_->limits.entries / kRunSize), random_.next());
  writer_.add(access, field, record.view(), fields);
  if (item.deadline != kPermanent) shared_->sweeps.note_deadline(field.tag(), item.deadline);
}

Slot TreeLayout::slot_of(Bytes key) {
  // Two tags can share a slot, but not a lock. So the tag stands for the slot.
  return client_.is_cluster() ? static_cast<Slot>(Field(key).tag()) : 0;
}

std::string TreeLayout::lock(std::span<const Bytes> keys) {
  std::vector<size_t> tags;
  tags.reserve(keys.size());
  for (const Bytes key : keys) tags.push_back(Field(key).tag());
  return locks_.acquire(std::move(tags));
}

void TreeLayout::read_large_rows(std::span<const RowRead> reads) {
  batch_.clear();
  for (const RowRead& each : reads) {
    const Field field(each.key);
    const Slot slot = tree_.slot(field.tag());
    const Bytes hash = tree_.own_key(field.tag(), 'h', field.bytes());
    batch_.add({slot}, {each.command.name, hash}, each.command.arguments);
    batch_.add({slot}, {"EXISTS", hash});
  }
  client_.run(batch_);
  for (size_t i = 0; i < reads.size(); ++i) {
    const resp::Reply exists = batch_[2 * i + 1];
    if (exists.text() != "0") reads[i].command.take_reply(exists.is_error() ? exists : batch_[2 * i]);
  }
}

bool TreeLayout::read_pieces(Bytes key, LongText& text) {
  const std::vector<std::string> fields = text.wanted_fields();
  if (fields.empty()) return true;
  const Field field(key);
  const Bytes hash = tree_.own_key(field.tag(), 't', field.bytes());
  batch_.clear();
  batch_.add({tree_.slot(field.tag())}, {"HMGET", hash}, std::vector<Bytes>(fields.begin(), fields.end()));
  batch_.add({tree_.slot(field.tag())}, {"EXISTS", hash});
  client_.run(batch_);
  for (size_t i = 0; i < batch_.size(); ++i) {
    if (batch_[i].is_error()) throw CommandError(std::string(batch_[i].text()));
  }
  text.take(batch_[0]);
  return batch_[1].integer() > 0;
}

void TreeLayout::watch(Accesses accesses) {
  static const client::Script script(kWatch);
  const Bytes most_fields = is_sharded() ? "120" : "10000";
  batch_.clear();
  for (const Access* access : accesses) {
    const Field field(access->key);
    const size_t scope = locks_.lock_of(field.tag());
    batch_.add({.slot = tree_.slot(scope), .script = &script},
               {"EVALSHA", script.digest(), "1", tree_.own_key(scope, 'w', {}), field.bytes(),
                std::to_string(random_.next()), most_fields});
  }
  client_.run(batch_);
  for (size_t i = 0; i < accesses.size(); ++i)
    accesses[i]->watch_token = batch_[i].is_error() ? Bytes() : batch_[i].text();
}

}  // namespace sardine::pack
