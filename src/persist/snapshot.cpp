#include "persist/snapshot.h"

#include <system_error>

namespace sardine {
namespace {

constexpr Bytes kTaskName = "snapshot";
constexpr size_t kStepBytes = size_t{16} * 1024;
constexpr size_t kStressStepBytes = 200;

}  // namespace

void Snapshot::Records::drain() {
  if (!buffer().empty()) file_.append(buffer().view());
  buffer().clear();
}

Snapshot::Snapshot(Keyspace& keyspace, const Header& header, SnapshotFile& file, FileSystem& files,
                   const std::string& spool_path)
    : keyspace_(keyspace),
      file_(file),
      version_(header.version),
      out_(file, keyspace.settings.rdbcompression),
      spool_(std::in_place, files, spool_path) {
  out_.header(version_);
  for (const auto& [name, value] : header.notes) out_.auxiliary(name, value);
  for (const std::string& code : header.libraries) {
    out_.opcode(rdb::Opcode::kLibrary);
    out_.string(code);
  }
  for (Database& database : keyspace.databases) {
    if (database.table().size() > 0) databases_.push_back({database.index(), database.table()});
  }
  keyspace.storage.arena.freeze(*spool_);
  keyspace.storage.codec.keep_unused(true);
  keyspace.housekeeper.scheduler().add({kTaskName, [this] { return step(); }});
}

Snapshot::~Snapshot() {
  thaw();
  keyspace_.housekeeper.scheduler().remove(kTaskName);
}

void Snapshot::thaw() {
  if (!spool_) return;
  keyspace_.storage.arena.thaw();
  keyspace_.storage.codec.keep_unused(false);
  file_.discard_later(spool_->take_file());
  spool_.reset();
}

bool Snapshot::step() {
  if (spool_ && !spool_->error().empty()) file_.fail(spool_->error());
  if (file_.has_failed()) thaw();
  if (!spool_ || file_.is_backed_up()) return false;
  try {
    write_some();
  } catch (const std::system_error& error) {
    file_.fail(error.what());
    return true;
  }
  if (!databases_.empty() || unfinished_) return true;
  out_.drain();
  thaw();
  file_.finish();
  return false;
}

void Snapshot::write_some() {
  const Arena::FrozenView frozen(keyspace_.storage.arena);
  ByteBudget budget(keyspace_.settings.stress_store ? kStressStepBytes : kStepBytes);
  while (!budget.is_spent() && (unfinished_ || !databases_.empty())) {
    if (unfinished_) {
      continue_value(budget);
    } else {
      write_page(budget);
    }
  }
  spool_->forget_unused();
}

// A page that was cut short is visited again, and the keys that have been started are passed over.
void Snapshot::write_page(ByteBudget& budget) {
  const auto& [index, table] = databases_.front();
  if (page_ == 0 && written_in_page_ == 0) {
    out_.opcode(rdb::Opcode::kDatabase);
    out_.length(index);
    // These let Redis size its tables once.
    out_.opcode(rdb::Opcode::kDatabaseSizes);
    out_.length(table.size());
    out_.length(table.deadline_count());
  }

  size_t seen = 0;
  table.visit_page(page_, [&](const Table::Item& item) {
    const size_t position = seen++;
    if (position != written_in_page_ || unfinished_ || budget.is_spent()) return;
    ++written_in_page_;
    begin_value(item, budget);
  });
  budget.charge(seen / 4);
  if (written_in_page_ < seen) return;
  written_in_page_ = 0;
  ++page_;
  if (page_ < table.page_count()) return;
  page_ = 0;
  databases_.pop_front();
}

void Snapshot::begin_value(const Table::Item& item, ByteBudget& budget) {
  ValueWriter value(keyspace_.storage, item.value, item.key, version_);
  budget.charge(item.key.size());
  if (value.write_some_notes(out_, budget)) {
    unfinished_ = {std::move(value), std::string(item.key), item.deadline, item.stamp};
    return;
  }
  write_key(item.key, item.deadline, item.stamp, value.type());
  if (value.write_some(out_, budget)) unfinished_ = {std::move(value), std::nullopt, item.deadline};
}

void Snapshot::continue_value(ByteBudget& budget) {
  auto& [value, waiting_key, deadline, stamp] = *unfinished_;
  if (waiting_key) {
    if (value.write_some_notes(out_, budget)) return;
    write_key(*waiting_key, deadline, stamp, value.type());
    waiting_key.reset();
  }
  if (!value.write_some(out_, budget)) unfinished_.reset();
}

// As in Redis, a cache remembers across a restart which of its keys are in use.
void Snapshot::write_use(uint8_t stamp) {
  const UseTracker& uses = keyspace_.uses;
  if (uses.mode() == UseTracker::Mode::kFrequency) {
    out_.opcode(rdb::Opcode::kFrequency);
    out_.fixed(static_cast<uint8_t>(uses.frequency.count_of(stamp)));
  } else if (uses.mode() == UseTracker::Mode::kRecency) {
    const std::optional<int64_t> idle_ms = uses.recency.idle_ms(stamp, keyspace_.now.recent_ms());
    if (!idle_ms) return;
    out_.opcode(rdb::Opcode::kIdleTime);
    out_.length(static_cast<uint64_t>(*idle_ms / 1000));
  }
}

void Snapshot::write_key(Bytes key, Deadline deadline, uint8_t stamp, rdb::ValueType type) {
  if (deadline != kNoDeadline) {
    out_.opcode(rdb::Opcode::kDeadline);
    out_.fixed(deadline);
  }
  if (stamp != 0) write_use(stamp);
  out_.type(type);
  out_.string(key);
}

}  // namespace sardine
