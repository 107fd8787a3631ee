#include "transfer/fingerprint.h"

#include <xxhash.h>

#include "transfer/group_sink.h"

namespace sardine::transfer {
namespace {

// A deadline that was worked out from the time left is off by as long as its reply took.
constexpr int64_t kInexactDeadlineMs = 2000;

// Returns a hash of some earlier parts, whose hash is `seed`, and then these. A part is bytes or a number.
template <class Part, class... Rest>
uint64_t hashed(uint64_t seed, Part part, Rest... rest) {
  if constexpr (std::is_same_v<Part, Bytes>) {
    seed = XXH3_64bits_withSeed(part.data(), part.size(), seed);
  } else {
    seed = XXH3_64bits_withSeed(&part, sizeof part, seed);
  }
  if constexpr (sizeof...(rest) > 0) seed = hashed(seed, rest...);
  return seed;
}

// Parts that have an order are hashed in a chain, and the hashes of those that have none are added up.
class Summer final : public GroupSink {
 public:
  Summer(Fingerprint& sum, int64_t now_ms) : sum_(sum), now_ms_(now_ms) {}

  void string_piece(Bytes piece) override { chain("string", piece); }
  void list_element(Bytes text) override { chain("list", text); }
  void set_member(Bytes member) override { add("set", member); }
  // Adding 0 turns a negative zero, which only some encodings keep, into a plain one.
  void scored_member(Bytes member, double score) override { add("zset", member, score + 0.0); }
  void field(Bytes name, Bytes value, int64_t deadline) override {
    if (deadline != kPermanent && deadline <= now_ms_) return;
    add("hash", name, value);
    if (deadline != kPermanent) sum_.field_deadlines += hashed(0, name, deadline);
  }
  void stream_entry(StreamId id, std::span<const Bytes> fields) override {
    chain("stream", id, fields.size());
    for (const Bytes text : fields) chain("stream", text);
  }
  void stream_history(const StreamHistory& history) override { chain("stream", history); }

 private:
  template <class... Parts>
  void chain(Bytes type, Parts... parts) {
    sum_.type = type;
    sum_.contents = hashed(sum_.contents, parts...);
  }
  template <class... Parts>
  void add(Bytes type, Parts... parts) {
    sum_.type = type;
    sum_.contents += hashed(0, parts...);
  }

  void on_group(StreamId last_id, int64_t /*entries_read*/) override { sum_.groups += hashed(0, group(), last_id); }
  void on_consumer() override { sum_.groups += hashed(0, group(), 'c', consumer()); }
  void on_owned(const PendingEntry& entry) override {
    sum_.groups += hashed(0, group(), consumer(), entry.id, entry.deliveries);
  }
  void on_released(const PendingEntry& entry) override {
    sum_.groups += hashed(0, group(), entry.id, entry.deliveries);
  }

  Fingerprint& sum_;
  int64_t now_ms_;
};

bool have_same_deadline(const Fingerprint& one, const Fingerprint& other) {
  if (one.is_deadline_exact && other.is_deadline_exact) return one.deadline == other.deadline;
  return std::abs(one.deadline - other.deadline) <= kInexactDeadlineMs;
}

}  // namespace

Fingerprint Fingerprint::of(const Record& record, int64_t now_ms) {
  Fingerprint sum = {.deadline = record.deadline, .is_deadline_exact = record.is_deadline_exact};
  if (record.value.is_foreign() || !record.obstacle.empty()) {
    sum.type = "foreign";
    record.value.for_each_piece([&](Bytes piece) { sum.contents = hashed(sum.contents, piece); });
  } else if (!record.value.is_absent()) {
    Summer summer(sum, now_ms);
    record.value.read(summer);
  }
  return sum;
}

bool Fingerprint::is_absent_at(int64_t now_ms) const {
  return type.empty() || (deadline != rdb::ValueSink::kPermanent && deadline <= now_ms);
}

Bytes difference(const Fingerprint& source, const Fingerprint& target, int64_t now_ms) {
  if (source.is_absent_at(now_ms)) return target.is_absent_at(now_ms) ? "" : "is only in the target";
  if (target.is_absent_at(now_ms)) return "is missing from the target";
  if (source.type != target.type) return "has another type";
  if (source.type == "foreign" && (source.contents == 0 || target.contents == 0)) return "cannot be read without DUMP";
  if (source.contents != target.contents) return "has other contents";
  if (source.groups != target.groups) return "has other groups, consumers or pending entries";
  if (source.field_deadlines != target.field_deadlines) return "has other TTLs on its fields";
  return have_same_deadline(source, target) ? "" : "has another TTL";
}

Bytes difference(const Record& source, const Record& target, int64_t now_ms) {
  const std::optional<Bytes> payload = source.value.whole_payload();
  if (payload && payload == target.value.whole_payload() && source.deadline == target.deadline) return "";
  return difference(Fingerprint::of(source, now_ms), Fingerprint::of(target, now_ms), now_ms);
}

}  // namespace sardine::transfer
