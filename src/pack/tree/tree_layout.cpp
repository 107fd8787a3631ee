#include "pack/tree/tree_layout.h"

#include <fmt/core.h>

#include <random>

#include "base/ascii.h"
#include "base/clock.h"
#include "pack/format_v1/checked_reader.h"
#include "pack/format_v1/payload.h"
#include "pack/format_v1/write_script.h"

namespace sardine::pack {
namespace {

using Kind = Item::Kind;
using RetryPolicy = client::Client::RetryPolicy;

constexpr size_t kMinEntries = 128;
constexpr size_t kMaxNamespaceBytes = 64;
constexpr size_t kSweptAtOnce = 256;
// A sweep counts as finding much if it erases at least one key in this many.
constexpr size_t kMuchIsOneIn = 10;
constexpr int64_t kSweepSliceUs = 1000;
constexpr int64_t kIdleMs = 100;

Bytes checked_name(Bytes name_space) {
  const auto is_plain = [](char c) { return is_alphanumeric(c) || c == '_' || c == '-' || c == '.' || c == ':'; };
  if (name_space.empty() || name_space.size() > kMaxNamespaceBytes || !std::ranges::all_of(name_space, is_plain)) {
    throw Error("a namespace is 1 to 64 letters, digits, and _ - . or :");
  }
  return name_space;
}

bool has_passed(int64_t deadline, int64_t now_ms) { return deadline != kPermanent && deadline < now_ms; }

}  // namespace

TreeLayout::TreeLayout(client::Client& client, Bytes name_space, Use use)
    : client_(client),
      tree_(checked_name(name_space)),
      watch_(client, tree_, use),
      limits_(use == Use::kReadOnly ? BackendLimits() : BackendLimits::probe(client, name_space)),
      random_(uint64_t{std::random_device()()} << 32 | std::random_device()()),
      reader_(client, tree_),
      locks_(client, tree_, random_.next()),
      writer_(client, tree_, reader_, locks_, limits_.entries),
      scanner_(client, tree_),
      models_(client, tree_),
      publisher_(models_),
      sweeps_(watch_.now_ms()) {
  if (limits_.entries < kMinEntries || limits_.value_bytes < Record::kPartBytes) {
    throw Error(fmt::format("the backend needs hash-max-listpack-entries {} and hash-max-listpack-value {}, or more",
                            kMinEntries, Record::kPartBytes));
  }
}

bool TreeLayout::refuses(Accesses accesses) {
  if (watch_.refusal().empty()) return false;
  for (Access* access : accesses) access->error = watch_.refusal();
  return true;
}

void TreeLayout::read(Accesses accesses) {
  if (refuses(accesses)) return;
  const std::span<const TreeReader::Search> searches = reader_.find(accesses);
  const int64_t now = now_ms();
  std::vector<const TreeReader::Search*> large;
  for (const TreeReader::Search& search : searches) {
    Access& access = *search.access;
    access.item.clear();
    if (access.version.empty() || !access.error.empty()) continue;
    try {
      const Record record =
          Record::parse(search.overflow.empty() ? access.version : search.overflow, search.field.is_digest());
      if (search.field.is_digest() && record.key != access.key) throw_damaged();
      if (has_passed(record.deadline, now)) continue;
      decode_payload(record, [&](ModelName name) -> const StoredModel& { return models_.get(name); }, access.item);
      if (access.item.kind == Kind::kLargeRow) large.push_back(&search);
    } catch (const Error& error) {
      access.item.clear();
      access.error = fmt::format("ERR {}", error.what());
    }
  }
  drop_emptied_rows(large);
}

// HDEL may have removed a large row's last field, which deletes the hash but leaves the record behind. A hash that is
// gone comes back only together with a new record.
void TreeLayout::drop_emptied_rows(std::span<const TreeReader::Search* const> large) {
  if (large.empty()) return;
  batch_.clear();
  for (const auto* search : large) {
    batch_.add({tree_.slot(search->tag)}, {"HLEN", tree_.own_key(search->tag, 'h', search->field.bytes())});
  }
  client_.run(batch_);
  std::vector<Access> again;
  std::vector<Access*> doubtful;
  for (size_t i = 0; i < large.size(); ++i) {
    if (batch_[i].is_error()) large[i]->access->error = batch_[i].text();
    large[i]->access->row_size = static_cast<size_t>(batch_[i].integer());
    if (batch_[i].is_error() || batch_[i].integer() > 0) continue;
    doubtful.push_back(large[i]->access);
    again.push_back({.key = doubtful.back()->key});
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
  if (!replaced.empty()) read(replaced);
}

void TreeLayout::commit(Accesses accesses) {
  if (refuses(accesses)) return;
  std::vector<ModelPublisher::Kind*> kinds(accesses.size());
  for (size_t i = 0; i < accesses.size(); ++i) {
    const Item& item = accesses[i]->item;
    if (accesses[i]->is_kept || !suits_a_model(item)) continue;
    kinds[i] = &publisher_.kind_of(accesses[i]->key, item.kind == Kind::kRow);
    ModelPublisher::observe(*kinds[i], item);
  }
  publisher_.train_and_publish();

  for (size_t i = 0; i < accesses.size(); ++i) add_write(*accesses[i], kinds[i]);
  writer_.run();
}

std::string TreeLayout::confirm() {
  const std::string error = models_.ensure_present(used_models_, RetryPolicy::kFull);
  used_models_.clear();
  return error.empty() ? error : "ERR The write may not be readable: " + error;
}

void TreeLayout::add_write(Access& access, ModelPublisher::Kind* kind) {
  const Item& item = access.item;
  const Field field(access.key);
  access.awaits_confirmation = false;
  if (access.is_kept || item.kind == Kind::kAbsent) return writer_.add(access, field, {}, {});

  Scratch payload;
  const StoredModel* model = kind != nullptr ? kind->model() : nullptr;
  const Form form = encode_payload(item, model, payload);
  if (kind != nullptr) kind->note_coded(item.bytes.size(), payload.size());
  access.awaits_confirmation = form == Form::kModelledText || form == Form::kModelledRow;
  if (access.awaits_confirmation) used_models_.insert(model);
  Buffer fields;
  if (form == Form::kLargeRow) {
    // The random payload ensures that no two records of a large row are alike.
    payload.append_fixed(random_.next());
    item.for_each_field([&](Bytes name, Bytes value) {
      for (const Bytes word : {name, value}) {
        fields.append_fixed(static_cast<uint32_t>(word.size()));
        fields.append(word);
      }
    });
  }
  Scratch record;
  Record{form, item.deadline, field.is_digest() ? std::optional(access.key) : std::nullopt, payload.view()}.append_to(
      record, std::min(Record::kMaxParts, limits_.entries / kRunSize), random_.next());
  writer_.add(access, field, record.view(), fields.view());
  if (item.deadline != kPermanent) sweeps_.note_deadline(field.tag(), item.deadline);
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

TreeScan::Position TreeLayout::scan_step(TreeScan::Position from, size_t end_tag, size_t count,
                                         RetryPolicy retry_policy, std::vector<ScannedKey>& found) {
  struct LongKey {
    size_t tag;
    std::string field;
  };
  std::vector<LongKey> long_keys;
  const TreeScan::Position next =
      scanner_.step(from, end_tag, count, retry_policy, [&](size_t tag, Bytes field, Bytes head) {
        if (byte_at(field, 0) == kDigestMark) return long_keys.push_back({tag, std::string(field)});
        const Record record = Record::parse(head, false);
        found.push_back({key_of(field), record.deadline, record.form == Form::kLargeRow});
      });
  batch_.clear();
  for (const LongKey& key : long_keys) {
    batch_.add({tree_.slot(key.tag)}, {"GET", tree_.own_key(key.tag, 'o', key.field)});
  }
  client_.run(batch_, retry_policy);
  for (size_t i = 0; i < long_keys.size(); ++i) {
    if (batch_[i].is_error()) throw Error(std::string(batch_[i].text()));
    if (batch_[i].is_null()) continue;
    const Record record = Record::parse(batch_[i].text(), true);
    found.push_back({std::string(record.key.value_or("")), record.deadline, record.form == Form::kLargeRow});
  }
  return next;
}

uint64_t TreeLayout::scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) {
  if (!watch_.refusal().empty()) throw Error(watch_.refusal());
  std::vector<ScannedKey> found;
  auto position = TreeScan::Position::of(cursor);
  do {
    position = scan_step(position, kTags, count - found.size(), RetryPolicy::kFull, found);
  } while (position.tag < kTags && found.size() < count);

  const int64_t now = now_ms();
  for (ScannedKey& scanned : found) {
    if (has_passed(scanned.deadline, now)) continue;
    if (Access access = {scanned.key}; scanned.is_large_row) {
      read(std::array{&access});
      if (!access.error.empty()) throw Error(access.error);
      if (access.item.kind == Kind::kAbsent) continue;
    }
    keys.push_back(std::move(scanned.key));
  }
  return position.cursor();
}

int64_t TreeLayout::maintain() {
  if (watch_.look_if_due()) models_.ensure_all_present();
  SystemClock clock;
  const int64_t started_us = clock.steady_us();
  if (started_us < sweeps_.rest_until_us()) return std::min(kIdleMs, 1 + (sweeps_.rest_until_us() - started_us) / 1000);
  bool found_much = false;
  int64_t now_us = started_us;
  for (; now_us < started_us + kSweepSliceUs && watch_.refusal().empty(); now_us = clock.steady_us()) {
    if (!sweeping_) {
      if (const auto tag = sweeps_.take_due_tag(now_ms())) sweeping_ = {*tag};
    }
    if (!sweeping_) break;
    found_much = sweep_some() || found_much;
  }
  sweeps_.note_work(now_us, now_us - started_us, found_much);
  return found_much ? 1 : kIdleMs;
}

// Scans the next part of the tag being swept, and erases its expired keys and emptied large rows. Returns whether those
// were a good share of the keys that it saw.
bool TreeLayout::sweep_some() {
  const size_t tag = sweeping_->tag;
  std::vector<ScannedKey> found;
  try {
    sweeping_ = scan_step(*sweeping_, tag + 1, kSweptAtOnce, RetryPolicy::kNone, found);
  } catch (const Error&) {
    sweeping_ = {tag + 1};
  }
  if (sweeping_->tag != tag) sweeping_.reset();

  const int64_t now = now_ms();
  std::vector<Access> removable;
  for (const ScannedKey& scanned : found) {
    if (has_passed(scanned.deadline, now) || scanned.is_large_row) {
      removable.push_back({.key = scanned.key, .is_guarded = true});
    }
    if (scanned.deadline >= now) sweeps_.note_deadline(tag, scanned.deadline);
  }
  std::vector<Access*> accesses;
  accesses.reserve(removable.size());
  for (Access& access : removable) accesses.push_back(&access);
  read(accesses);
  std::erase_if(accesses,
                [](const Access* access) { return access->item.kind != Kind::kAbsent || !access->error.empty(); });
  write(accesses);
  return !accesses.empty() && kMuchIsOneIn * accesses.size() >= found.size();
}

}  // namespace sardine::pack
