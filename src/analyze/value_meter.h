#pragma once

#include "analyze/redis_model.h"
#include "rdb/value_reader.h"

namespace sardine::analyze {

// Measures one value as its elements go by, and keeps the elements if asked to. It keeps only about `max_kept_bytes` of
// a giant value.
class ValueMeter final : public rdb::ValueSink {
 public:
  ValueMeter(const RedisModel& model, size_t max_kept_bytes) : model_(model), max_kept_bytes_(max_kept_bytes) {}

  // Starts on a new value, whose elements are kept only if `keeps` is true.
  void start(bool keeps);

  const RedisModel::Shape& shape() const { return shape_; }
  // Returns the kept elements, packed. The view is good until another element arrives or start() is called.
  Bytes kept() const { return kept_; }
  // Returns the hash code of a string's first piece.
  size_t text_hash() const { return text_hash_; }

  // Returns the value's type if Sardine lacks it, and otherwise an empty string.
  Bytes foreign_type() const { return foreign_type_; }
  // Returns whether any value so far has had a field with a TTL.
  bool has_seen_field_deadline() const { return has_seen_field_deadline_; }

  bool skips_foreign(Bytes type_name) override {
    foreign_type_ = type_name;
    return true;
  }
  void string_piece(Bytes piece) override;
  void field(Bytes name, Bytes value, int64_t deadline) override {
    has_seen_field_deadline_ = has_seen_field_deadline_ || deadline != kPermanent;
    add(Type::kHash, {name, value, deadline});
  }
  void list_element(Bytes text) override { add(Type::kList, {{}, text}); }
  void set_member(Bytes member) override { add(Type::kSet, {member}); }
  void scored_member(Bytes member, double score) override {
    add(Type::kSortedSet, {member, {}, std::bit_cast<int64_t>(score)});
  }
  void stream_entry(StreamId id, std::span<const Bytes> fields) override;
  void stream_history(const StreamHistory& /*history*/) override { shape_.type = Type::kStream; }

 private:
  // Adds the element to the shape, and keeps it if it is wanted.
  void add(Type type, Element element);
  bool wants(const Element& element) const { return threshold_ == kEveryRank || rank_of(element.name) <= threshold_; }

  const RedisModel& model_;
  size_t max_kept_bytes_;
  RedisModel::Shape shape_;
  size_t text_hash_ = 0;
  std::string foreign_type_;
  bool has_seen_field_deadline_ = false;
  bool keeps_ = false;
  // Only elements whose names rank within this are kept. It falls when a giant value outgrows `max_kept_bytes_`.
  Rank threshold_ = kEveryRank;
  std::string kept_;
};

// Gives a sampled key's elements to a sink, skipping any field or member that has come before.
void replay(const SampledKey& key, rdb::ValueSink& sink);

}  // namespace sardine::analyze
