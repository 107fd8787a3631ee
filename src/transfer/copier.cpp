#include "transfer/copier.h"

#include <fmt/core.h>

#include <future>

#include "base/clock.h"
#include "base/quote.h"
#include "transfer/fingerprint.h"

namespace sardine::transfer {
namespace {

using Presence = Dataset::Presence;

constexpr int64_t kUsBetweenPauses = 400'000;
constexpr size_t kMaxShownKeyBytes = 500;

}  // namespace

std::string key_label(int database, Bytes key) {
  const std::string name = quote(key.substr(0, kMaxShownKeyBytes)) + (key.size() > kMaxShownKeyBytes ? "..." : "");
  if (database == Ledger::kLibraries) return "the library " + name;
  return database == 0 ? name : fmt::format("{} in database {}", name, database);
}

void Copier::copy_all(Source& source, IfCopied if_copied, FunctionRef<void(std::optional<double> share)> pause) {
  const bool skips = if_copied == IfCopied::kSkip;
  const auto pass = Pass::begin(ends_, source, [&](Batch& batch) {
    if (skips) drop_copied(source, batch);
  });
  // The next batch is read while one is written, unless reading needs the target too or no thread can be had.
  const auto launch = skips ? std::launch::deferred : std::launch::async | std::launch::deferred;
  SystemClock clock;
  Batch batch;
  Batch next;
  for (int64_t pause_at_us = 0; pass->next(batch); pause(pass->progress())) {
    bool has_next = true;
    pause_at_us = clock.steady_us() + kUsBetweenPauses;
    while (has_next && clock.steady_us() < pause_at_us) {
      auto reading = std::async(launch, [&] { return pass->next(next); });
      copy(source, batch.database, batch.records, if_copied);
      has_next = reading.get();
      std::swap(batch, next);
    }
    if (!has_next) break;
    copy(source, batch.database, batch.records, if_copied);
  }
  update_libraries(source, pass->libraries(), /*deletes=*/false);
}

void Copier::drop_copied(const Source& source, Batch& batch) {
  const std::optional<int> database = source.to_target(batch.database);
  if (!database) return;
  const std::vector<Presence> found = ends_.target->find(*database, batch.records);
  std::vector<Record> rest;
  for (size_t i = 0; i < found.size(); ++i) {
    if (found[i] == Presence::kWhole && is_from(source, *database, batch.records[i].key)) {
      ++totals_.already_there;
    } else {
      rest.push_back(std::move(batch.records[i]));
    }
  }
  batch.records = std::move(rest);
}

void Copier::update(Source& source, int database, std::span<Record> records, FunctionRef<void()> pause) {
  read_in_parts(*source.dataset, database, records, [&](std::span<Record> part, size_t /*offset*/) {
    ends_.rate.pay(work_of(part));
    copy(source, database, part, IfCopied::kOverwrite);
    pause();
  });
}

void Copier::compare_streams(Source& source, FunctionRef<void()> pause) {
  const auto pass = Pass::begin(ends_, source, {}, true);
  for (Batch batch; pass->next(batch); pause()) copy(source, batch.database, batch.records, IfCopied::kCompare);
}

// A key that the target lacks is entered in the ledger before it is written, so that a run that is killed in between
// still knows it for its own. One that is replaced is entered afterwards, so that a resumed run does not skip it.
void Copier::copy(const Source& source, int source_database, std::span<Record> records, IfCopied if_copied) {
  const std::optional<int> database = source.to_target(source_database);
  if (!database) {
    for (const Record& record : records) {
      if (!record.value.is_absent())
        leave_behind(key_label(source_database, record.key), "the target has one database");
    }
    return;
  }
  const std::vector<Presence> found = ends_.target->find(*database, records);
  std::vector<Record*> fresh;
  std::vector<Record*> overwritten;
  std::vector<Record*> compared;
  std::vector<Record*> gone;
  for (size_t i = 0; i < records.size(); ++i) {
    Record& record = records[i];
    if (!record.obstacle.empty()) continue;
    if (record.value.is_absent()) {
      if (is_from(source, *database, record.key)) gone.push_back(&record);
    } else if (found[i] == Presence::kAbsent) {
      fresh.push_back(&record);
    } else if (if_copied != IfCopied::kCompare && may_overwrite(source, *database, record.key)) {
      overwritten.push_back(&record);
    } else {
      compared.push_back(&record);
    }
  }
  for (Record* record : differing(source, *database, compared)) {
    if (may_overwrite(source, *database, record->key)) {
      overwritten.push_back(record);
    } else if (has_left_its_source(*database, *record)) {
      fresh.push_back(record);
    } else {
      throw_conflict(source, *database, record->key);
    }
  }
  if (!gone.empty()) hand_over(source, *database, gone);
  totals_.deleted += static_cast<uint64_t>(std::ranges::count_if(gone, [&](const Record* record) {
    return found[static_cast<size_t>(record - records.data())] != Presence::kAbsent;
  }));

  for (const Record* record : fresh) ledger_.enter(*database, record->key, source.index);
  ledger_.flush();
  std::vector<Record*> writes = std::move(fresh);
  writes.insert(writes.end(), overwritten.begin(), overwritten.end());
  const size_t value_count = writes.size();
  writes.insert(writes.end(), gone.begin(), gone.end());
  ends_.target->write(*database, writes);
  for (const Record* record : gone) ledger_.enter(*database, record->key, std::nullopt);
  for (const Record* record : overwritten) {
    if (overwrites_ == Overwrites::kAll && record->obstacle.empty())
      ledger_.enter(*database, record->key, source.index);
  }
  ledger_.flush();

  for (const Record* record : std::span(writes).first(value_count)) totals_.copied += record->obstacle.empty() ? 1 : 0;
  for (const Record& record : records) {
    if (!record.obstacle.empty()) leave_behind(key_label(source_database, record.key), record.obstacle);
  }
}

bool Copier::has_left_its_source(int database, const Record& record) {
  const std::optional<size_t> index = ledger_.source_of(database, record.key);
  if (overwrites_ == Overwrites::kNone || !index || *index >= ends_.sources.size()) return false;
  const Source& origin = ends_.sources[*index];
  const std::optional<int> own_database = origin.from_target(database);
  return origin.dataset && own_database && origin.dataset->find(*own_database, {&record, 1})[0] == Presence::kAbsent;
}

void Copier::hand_over(const Source& source, int database, std::vector<Record*>& gone) {
  check_is_current(*source.dataset);
  for (Source& other : ends_.sources) {
    const std::optional<int> own_database = other.from_target(database);
    if (&other == &source || !other.dataset || !own_database) continue;
    std::vector<Record> keys;
    keys.reserve(gone.size());
    for (const Record* record : gone) keys.push_back({record->key});
    const std::vector<Presence> found = other.dataset->find(*own_database, keys);
    std::vector<Record> handed;
    std::vector<Record*> rest;
    for (size_t i = 0; i < keys.size(); ++i) {
      if (found[i] == Presence::kAbsent) {
        rest.push_back(gone[i]);
        continue;
      }
      ledger_.enter(database, keys[i].key, other.index);
      handed.push_back(std::move(keys[i]));
    }
    gone = std::move(rest);
    update(other, *own_database, handed, [] {});
  }
}

std::vector<Record*> Copier::differing(const Source& source, int database, std::span<Record* const> records) {
  std::vector<Record> held;
  held.reserve(records.size());
  for (const Record* record : records) held.push_back({record->key});
  std::vector<Record*> different;
  read_in_parts(*ends_.target, database, held, [&](std::span<Record> part, size_t offset) {
    const int64_t now_ms = SystemClock().unix_us() / 1000;
    for (size_t i = 0; i < part.size(); ++i) {
      Record* record = records[offset + i];
      if (!difference(*record, part[i], now_ms).empty()) {
        different.push_back(record);
        continue;
      }
      ++totals_.already_there;
      if (!ledger_.source_of(database, record->key)) ledger_.enter(database, record->key, source.index);
    }
  });
  return different;
}

void Copier::update_libraries(const Source& source, const Libraries& libraries, bool deletes) {
  constexpr int kLibraries = Ledger::kLibraries;
  Libraries held = ends_.target->libraries();
  for (const auto& [name, code] : libraries) {
    const auto own = held.extract(name);
    if (own && own.mapped() != code && !may_overwrite(source, kLibraries, name)) {
      throw_conflict(source, kLibraries, name);
    }
    if (!own || own.mapped() != code) {
      ledger_.enter(kLibraries, name, source.index);
      ledger_.flush();
    }
    // Even one that is there is written, since only some of a Cluster's primaries may have it.
    if (!ends_.target->write_library(name, code)) {
      leave_behind(key_label(kLibraries, name), "the target holds no functions");
    } else if (!own || own.mapped() != code) {
      ++totals_.libraries;
    }
  }
  for (const auto& [name, code] : held) {
    if (!deletes || !is_from(source, kLibraries, name)) continue;
    ends_.target->write_library(name, std::nullopt);
    ledger_.enter(kLibraries, name, std::nullopt);
  }
}

void Copier::delete_missing(Source& source, FunctionRef<void()> pause) {
  ends_.list_target([&](Batch& batch) {
    const std::optional<int> database = source.from_target(batch.database);
    if (!database) return;
    const std::vector<Presence> found = source.dataset->find(*database, batch.records);
    std::vector<Record> missing;
    for (size_t i = 0; i < found.size(); ++i) {
      if (found[i] == Presence::kAbsent) missing.push_back(std::move(batch.records[i]));
    }
    copy(source, *database, missing, IfCopied::kOverwrite);
    pause();
  });
  update_libraries(source, source.dataset->libraries(), /*deletes=*/true);
}

void Copier::throw_conflict(const Source& source, int database, Bytes key) {
  const std::optional<size_t> origin = ledger_.source_of(database, key);
  if (origin && *origin != source.index && *origin < ends_.sources.size()) {
    throw std::runtime_error(fmt::format("{} is in both {} and {}, and differs. With --replace, the later source wins",
                                         key_label(database, key), ends_.sources[*origin].name(), source.name()));
  }
  throw std::runtime_error(fmt::format("{} already has {}, and it differs. To overwrite such keys, give --replace",
                                       ends_.target->name(), key_label(database, key)));
}

void Copier::leave_behind(Bytes key, Bytes obstacle) {
  if (totals_.left_behind == 0) totals_.first_obstacle = fmt::format("{}: {}", key, obstacle);
  ++totals_.left_behind;
}

}  // namespace sardine::transfer
