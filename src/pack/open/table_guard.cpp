#include "pack/open/table_guard.h"

#include <fmt/core.h>

#include "client/errors.h"
#include "client/key_scan.h"
#include "sardine/pack.h"

namespace sardine::pack {
namespace {

using Found = TableSample::Verdict::Kind;

constexpr Bytes kNotesKey = "sardine:small-tables";
constexpr size_t kMaxNotes = 64;
// This many keys are enough to reveal any N above 1.
constexpr size_t kKeysOfLargeTable = 32;

constexpr Bytes kFieldsSampled = "16";
constexpr size_t kMaxSampledTables = 10'000;
// A page of the scan covers about a thousand keys. Starting up must not take long, however much else the backend holds.
constexpr size_t kPagesBetweenLooks = 20;
constexpr size_t kMaxPages = 1000;

Bytes crc32_table_of(Bytes key) { return key.substr(0, key.rfind(':') + 1); }

std::string pattern_for(Bytes prefix) {
  std::string pattern;
  for (const char c : prefix) {
    if (Bytes("*?[]\\").find(c) != Bytes::npos) pattern += '\\';
    pattern += c;
  }
  return pattern + '*';
}

}  // namespace

TableGuard::TableGuard(client::Client& client, const OpenScheme& scheme, const std::optional<std::string>& key_prefix)
    : client_(client), scheme_(scheme) {
  read_notes();
  sample(key_prefix);
  for (const auto& [table, sample] : samples_) {
    const TableSample::Verdict verdict = judge(table, sample);
    if (verdict.kind == Found::kOwnLayout && verdict.is_certain && small_tables_.size() < kMaxNotes) {
      small_tables_[table] = {.is_large = true, .is_noted = notes_.contains(table)};
    }
    if (verdict.kind != Found::kOtherLayout) continue;
    refusals_[table] =
        fmt::format("the buckets {}* were written with {}, so {} would not find their rows", table,
                    verdict.is_certain ? "the layout " + verdict.scheme.name() : "another N", scheme.name());
  }
  if (key_prefix) {
    check(*key_prefix);
  } else if (const auto [has_own, other] = summary(); other && !has_own) {
    throw Error(fmt::format("{}. Use that layout, or if this is for other keys, give their key prefix",
                            refusals_.find(*other)->second));
  }
  samples_.clear();
}

void TableGuard::check(Bytes bucket) const {
  if (refusals_.empty()) return;
  const auto refusal = refusals_.find(table_of(bucket));
  if (refusal != refusals_.end()) throw Error(refusal->second);
}

// If the user is not allowed to read the notes, the guard works without them.
void TableGuard::read_notes() {
  batch_.add({sardine::slot_of(kNotesKey)}, {"HGETALL", kNotesKey});
  client_.run(batch_);
  const std::vector<resp::Reply> words = batch_[0].elements();
  for (size_t at = 0; at + 1 < words.size(); at += 2) {
    if (const auto noted = OpenScheme::parse(words[at + 1].text())) notes_.emplace(words[at].text(), *noted);
  }
}

void TableGuard::sample(const std::optional<std::string>& key_prefix) {
  const std::string pattern = pattern_for(table_of(key_prefix.value_or("")));
  size_t pages = 0;
  client::scan_keys(client_, std::array<Bytes, 4>{"TYPE", "hash", "MATCH", pattern}, [&](std::span<const Bytes> names) {
    sample_buckets(names);
    ++pages;
    if (pages % kPagesBetweenLooks != 0) return true;
    if (key_prefix) {
      const auto named = samples_.find(table_of(*key_prefix));
      return pages < kMaxPages && (named == samples_.end() || !named->second.is_full());
    }
    // Before a start is refused, all of the backend is searched for a table that would justify it.
    const auto [has_own, other] = summary();
    return !has_own && (other || pages < kMaxPages);
  });
}

void TableGuard::sample_buckets(std::span<const Bytes> names) {
  std::vector<Bytes> asked;
  batch_.clear();
  for (const Bytes name : names) {
    const auto known = samples_.find(table_of(name));
    if (known == samples_.end() ? samples_.size() >= kMaxSampledTables : known->second.is_full()) continue;
    asked.push_back(name);
    batch_.add({sardine::slot_of(name)}, {"HRANDFIELD", name, kFieldsSampled});
  }
  client_.run(batch_);
  for (size_t i = 0; i < asked.size(); ++i) {
    if (batch_[i].is_error() && client::is_outage(batch_[i].text())) throw Error(std::string(batch_[i].text()));
    std::vector<std::string> fields;
    for (const resp::Reply field : batch_[i].elements()) fields.emplace_back(field.text());
    samples_[std::string(table_of(asked[i]))].add(asked[i], std::move(fields));
  }
}

// A note counts only while the buckets agree with it, so a table that has been deleted can be loaded again with any N.
TableSample::Verdict TableGuard::judge(Bytes table, const TableSample& sample) const {
  const TableSample::Verdict verdict = sample.judge(scheme_);
  const auto note = notes_.find(table);
  if (note == notes_.end() || note->second == scheme_ || !sample.fits(note->second)) return verdict;
  return {Found::kOtherLayout, true, note->second};
}

std::pair<bool, std::optional<Bytes>> TableGuard::summary() const {
  bool has_own = false;
  std::optional<Bytes> other;
  for (const auto& [table, sample] : samples_) {
    const TableSample::Verdict verdict = judge(table, sample);
    has_own = has_own || verdict.kind == Found::kOwnLayout;
    if (verdict.kind == Found::kOtherLayout && verdict.is_certain) other = table;
  }
  return {has_own, other};
}

void TableGuard::note_stored(Bytes key) {
  const Bytes name = crc32_table_of(key);
  auto found = small_tables_.find(name);
  if (found == small_tables_.end()) {
    if (small_tables_.size() + notes_.size() >= kMaxNotes) return;
    found = small_tables_.emplace(name, SmallTable()).first;
  }
  SmallTable& table = found->second;
  if (table.is_large) return;
  table.keys.emplace(key);
  table.is_large = table.keys.size() >= kKeysOfLargeTable && scheme_.bucket_count > 1;
  if (table.keys.size() > kKeysOfLargeTable) table.keys.erase(table.keys.begin());
}

void TableGuard::note_erased(Bytes key) {
  const auto found = small_tables_.find(crc32_table_of(key));
  if (found != small_tables_.end()) found->second.keys.erase(std::string(key));
}

// The rows are safe whether or not this succeeds.
void TableGuard::update_notes() {
  const client::Route route = {sardine::slot_of(kNotesKey)};
  client::Batch batch;
  for (auto& [name, table] : small_tables_) {
    const bool needs_note = !table.is_large && !table.keys.empty();
    if (needs_note && !table.is_noted) batch.add(route, {"HSET", kNotesKey, name, scheme_.name()});
    if (!needs_note && table.is_noted) batch.add(route, {"HDEL", kNotesKey, name});
    table.is_noted = needs_note;
  }
  client_.run(batch, client::Client::RetryPolicy::kNone);
}

}  // namespace sardine::pack
