#include "transfer/server_reader.h"

#include <list>

#include "base/clock.h"
#include "transfer/errors.h"
#include "transfer/paged_value.h"
#include "transfer/parts.h"
#include "transfer/stream_state.h"

namespace sardine::transfer {
namespace {

// A Sardine counts a value's memory as it is packed, so its payload may be this many times larger.
constexpr uint64_t kSardineExpansion = 8;
constexpr Bytes kFieldsInRow = "64";
constexpr size_t kMaxRowBytes = 4096;
// A first page may be 64 KB, so only so many are asked for at once.
constexpr size_t kPagedAtOnce = 128;
// The first rounds of pages are fetched for all values together. They are the whole of a small value.
constexpr int kRoundsTogether = 4;

bool is_small(const Record& record) { return record.expected_bytes <= Value::kMaxWholeBytes; }

// Returns the hash in a reply to HSCAN, or an absent value unless the reply has all of one. `out` is for scratch.
Value row_in(resp::Reply reply, rdb::Output& out) {
  const std::vector<resp::Reply> page = reply.elements();
  if (page.size() != 2 || page[0].text() != "0") return {};
  const std::vector<resp::Reply> words = page[1].elements();
  if (words.empty()) return {};
  out.buffer().clear();
  out.type(rdb::ValueType::kHash);
  out.length(words.size() / 2);
  for (const resp::Reply word : words) out.string(word.text());
  Value value(Value::Form::kPayload, rdb::kCommonVersion);
  value.append(out.buffer().view());
  return value;
}

struct Paging {
  Paging(size_t record_index, PagedValue paged) : index(record_index), pages(std::move(paged)) {}

  size_t index;
  PagedValue pages;
  PartRecorder parts;
};

// Fetches the next page of each value that has one.
void turn_pages(client::Client& client, client::Batch& batch, std::list<Paging>::iterator first,
                std::list<Paging>::iterator end) {
  batch.clear();
  for (auto each = first; each != end; ++each) {
    if (!each->pages.is_done()) each->pages.ask(batch);
  }
  client.run(batch);
  size_t index = 0;
  for (auto each = first; each != end; ++each) {
    if (each->pages.is_done()) continue;
    const resp::Reply page = batch[index++];
    each->pages.take(page.is_error("WRONGTYPE") ? page : checked(client.name(), page), each->parts);
  }
}

}  // namespace

ServerReader::ServerReader(client::Client& client)
    : client_(client),
      name_(client.name()),
      is_sardine_(!resp::info_field(client.first_info(), "sardine_version").empty()),
      may_read_rows_(!is_sardine_) {}

size_t ServerReader::read(std::span<Record> records) {
  if (records.empty()) return 0;
  const size_t count =
      rows_at_once_ > 0 ? read_rows(records.first(std::min(records.size(), rows_at_once_))) : read_any(records);
  expect_more_like(records.first(count));
  return count;
}

void ServerReader::expect_more_like(std::span<const Record> records) {
  constexpr size_t kFewestToJudge = 64;
  constexpr size_t kOthersAreOneIn = 8;
  size_t others = 0;
  uint64_t bytes = 1;
  for (const Record& record : records) {
    const Bytes payload = record.value.whole_payload().value_or("");
    const auto type = payload.empty() ? rdb::ValueType::kString : static_cast<rdb::ValueType>(payload[0]);
    const bool is_hash = type == rdb::ValueType::kHash || type == rdb::ValueType::kHashListpack;
    others += is_hash && payload.size() <= kMaxRowBytes ? 0 : 1;
    bytes += record.value.size();
  }
  const bool are_rows = others * kOthersAreOneIn <= records.size();
  if (are_rows && records.size() < kFewestToJudge) return;
  rows_at_once_ = are_rows && may_read_rows_ ? 1 + records.size() * Batch::kMaxBytes / bytes : 0;
}

size_t ServerReader::read_rows(std::span<Record> records) {
  batch_.clear();
  for (const Record& record : records)
    batch_.add({slot_of(record.key)}, {"HSCAN", record.key, "0", "COUNT", kFieldsInRow});
  for (const Slot slot : client_.one_slot_each()) batch_.add({slot}, {"INFO", "keyspace"});
  client_.run(batch_);
  std::vector<size_t> other_places;
  rdb::Output out(false);
  for (size_t i = 0; i < records.size(); ++i) {
    records[i].value = row_in(batch_[i], out);
    if (records[i].value.is_absent()) other_places.push_back(i);
  }
  bool has_deadlines = false;
  for (size_t i = records.size(); i < batch_.size(); ++i) {
    has_deadlines = has_deadlines || resp::info_has_deadlines(batch_[i].text()).value_or(true);
  }
  may_read_rows_ = rules_out_field_deadlines(records.size(), records[0].key);
  if (!may_read_rows_) return read_any(records);
  if (has_deadlines) read_deadlines(records);

  std::vector<Record> others;
  others.reserve(other_places.size());
  for (const size_t place : other_places) others.push_back(std::move(records[place]));
  const size_t read_count = read_any(others);
  for (size_t i = 0; i < others.size(); ++i) records[other_places[i]] = std::move(others[i]);
  return read_count < others.size() ? other_places[read_count] : records.size();
}

bool ServerReader::rules_out_field_deadlines(size_t first, Bytes key) {
  bool is_certain = true;
  for (size_t i = first; i < batch_.size(); ++i) {
    const std::optional<bool> has_any = resp::info_has_field_deadlines(batch_[i].text());
    if (has_any.value_or(false)) return false;
    is_certain = is_certain && has_any;
  }
  return is_certain || !has_field_deadlines(key);
}

size_t ServerReader::read_any(std::span<Record> records) {
  size_t done = 0;
  for (uint64_t bytes = 0; done < records.size() && bytes < Batch::kMaxBytes / 2;) {
    const std::span<Record> rest = records.subspan(done);
    can_dump_ = can_dump_ && measure(rest);
    size_t count = can_dump_ && is_small(rest[0]) ? dump(rest) : 0;
    if (count == 0) count = page_through(rest.first(can_dump_ ? 1 : std::min(rest.size(), kPagedAtOnce)));
    for (const Record& record : rest.first(count)) bytes += record.value.size();
    done += count;
  }
  read_deadlines(records.first(done));
  return done;
}

void ServerReader::ask_each(std::span<const Record> records, std::initializer_list<Bytes> command) {
  batch_.clear();
  for (const Record& record : records) batch_.add({slot_of(record.key)}, command, std::array<Bytes, 1>{record.key});
  client_.run(batch_);
}

bool ServerReader::measure(std::span<Record> records) {
  const auto is_measured = [](const Record& record) { return record.expected_bytes.has_value(); };
  const std::span<Record> unknown(std::ranges::find_if_not(records, is_measured), records.end());
  ask_each(unknown, {"MEMORY", "USAGE"});
  for (size_t i = 0; i < unknown.size(); ++i) {
    if (is_lacking(batch_[i])) return false;
    unknown[i].expected_bytes =
        (is_sardine_ ? kSardineExpansion : 1) * static_cast<uint64_t>(checked(name_, batch_[i]).integer());
  }
  return true;
}

size_t ServerReader::dump(std::span<Record> records) {
  size_t count = 1;
  for (uint64_t bytes = 0; count < records.size() && is_small(records[count]) && bytes < Batch::kMaxBytes; ++count) {
    bytes += records[count].expected_bytes.value_or(0);
  }
  ask_each(records.first(count), {"DUMP"});
  for (size_t i = 0; i < count; ++i) {
    can_dump_ = !is_lacking(batch_[i]);
    if (!can_dump_) return 0;
    Record& record = records[i];
    record.value = Value();
    if (checked(name_, batch_[i]).is_null()) continue;
    const std::optional<rdb::Payload> payload = rdb::open_payload(batch_[i].text(), true);
    // The dump is of a version that is newer than this program.
    can_dump_ = payload && !payload->body.empty();
    if (!can_dump_) return 0;
    record.value = Value(Value::Form::kPayload, payload->version);
    record.value.append(payload->body);
  }
  return count;
}

size_t ServerReader::page_through(std::span<Record> records) {
  ask_each(records, {"TYPE"});
  std::list<Paging> pagings;
  for (size_t i = 0; i < records.size(); ++i) {
    const Bytes type = checked(name_, batch_[i]).text();
    records[i].value = Value();
    if (std::optional<PagedValue> pages = PagedValue::of(records[i].key, type)) {
      pagings.emplace_back(i, std::move(*pages));
    } else if (type != "none") {
      // Only DUMP can read a foreign value, however large it is.
      if (can_dump_) return dump(records);
      records[i].obstacle = fmt::format("its type, {}, cannot be read without DUMP and MEMORY USAGE", type);
    }
  }
  for (Paging& paging : pagings) {
    if (paging.pages.type() == Type::kHash && has_field_deadlines(records[paging.index].key)) {
      paging.pages.want_field_deadlines();
    }
  }
  for (int round = 0; round < kRoundsTogether; ++round) turn_pages(client_, batch_, pagings.begin(), pagings.end());

  uint64_t bytes = 0;
  for (auto each = pagings.begin(); each != pagings.end(); ++each) {
    if (!each->pages.is_done() && bytes >= Batch::kMaxBytes) return each->index;
    Record& record = records[each->index];
    while (!each->pages.is_done()) turn_pages(client_, batch_, each, std::next(each));
    if (each->pages.type() == Type::kStream) read_stream_state(client_, record.key, each->parts);
    record.value = each->parts.finish();
    bytes += record.value.size();
  }
  return records.size();
}

bool ServerReader::has_field_deadlines(Bytes key) {
  if (has_field_deadlines_) return *has_field_deadlines_;
  batch_.clear();
  batch_.add({slot_of(key)}, {"HPEXPIRETIME", key, "FIELDS", "1", ""});
  client_.run(batch_);
  // A user who may not run the command must be refused, or the fields would lose their TTLs.
  const bool is_known = !batch_[0].is_error("ERR unknown command");
  if (is_known && !batch_[0].is_error("WRONGTYPE")) checked(name_, batch_[0]);
  has_field_deadlines_ = is_known;
  return is_known;
}

void ServerReader::read_deadlines(std::span<Record> records) {
  constexpr int64_t kNoSuchKey = -2;
  if (records.empty()) return;
  if (tells_deadlines_) {
    ask_each(records, {"PEXPIRETIME"});
    tells_deadlines_ = !is_lacking(batch_[0]);
  }
  if (!tells_deadlines_) ask_each(records, {"PTTL"});
  const int64_t origin_ms = tells_deadlines_ ? 0 : SystemClock().unix_us() / 1000;
  for (size_t i = 0; i < records.size(); ++i) {
    const int64_t answer = checked(name_, batch_[i]).integer();
    if (answer == kNoSuchKey) records[i].value = Value();
    records[i].deadline = answer < 0 ? rdb::ValueSink::kPermanent : origin_ms + answer;
    records[i].is_deadline_exact = tells_deadlines_ || answer < 0;
  }
}

}  // namespace sardine::transfer
