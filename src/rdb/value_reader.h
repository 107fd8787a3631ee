#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/stream_id.h"
#include "rdb/containers.h"
#include "rdb/input.h"

namespace sardine::rdb {

// Is given one value's parts, whatever its encoding. It may throw. This base drops them.
class ValueSink {
 public:
  static constexpr int64_t kPermanent = -1;

  virtual ~ValueSink() = default;

  // As Input::string_in_pieces() gives them.
  virtual void string_piece(Bytes /*piece*/) {}
  virtual void field(Bytes /*name*/, Bytes /*value*/, int64_t /*deadline*/) {}
  virtual void list_element(Bytes /*text*/) {}
  virtual void set_member(Bytes /*member*/) {}
  virtual void scored_member(Bytes /*member*/, double /*score*/) {}

  // A stream's entries come in order, as names and values in turn, and then its history. Each group is followed by
  // its pending entries in order, and then by its consumers, each with the ids that it owns. Old dumps do not say how
  // many entries a group has read.
  virtual void stream_entry(StreamId /*id*/, std::span<const Bytes> /*fields*/) {}
  virtual void stream_history(const StreamHistory& /*history*/) {}
  virtual void stream_group(Bytes /*name*/, StreamId /*last_id*/, std::optional<int64_t> /*entries_read*/) {}
  virtual void stream_consumer(Bytes /*name*/, int64_t /*seen_ms*/, int64_t /*active_ms*/) {}
  virtual void stream_pending(StreamId /*id*/, int64_t /*delivery_ms*/, uint64_t /*deliveries*/) {}
  virtual void stream_owned(StreamId /*id*/) {}
  // In newer dumps, a group ends with its released entries, and the stream with what makes XADD idempotent.
  virtual void stream_released(StreamId /*id*/) {}
  virtual void stream_window(IdempotenceWindow /*window*/) {}
  virtual void stream_idempotent_id(Bytes /*producer*/, Bytes /*name*/, StreamId /*id*/) {}
  virtual void stream_idempotence_counts(uint64_t /*added*/, uint64_t /*duplicates*/) {}
};

// Reads values in every encoding that Redis and Valkey have had.
class ValueReader {
 public:
  // Modules' data is skipped if the name of its type is one of `skipped_types`.
  ValueReader(Input& input, int version, std::vector<std::string> skipped_types = {})
      : input_(input), version_(version), skipped_types_(std::move(skipped_types)) {
    input.place(text_);
    input.place(container_);
  }

  // The sink gets nothing for an empty collection or a skipped value.
  void read(ValueType type, ValueSink& sink);
  // A module may save data of its own, such as its settings. That is of no use without its keys, which are refused.
  void skip_keyless_module_data();
  // For the next stream: see stream_format.h.
  void set_active_times(Bytes times) { active_times_ = times; }

  size_t skipped_count() const { return skipped_count_; }
  // The types whose keyless data was passed over.
  const std::set<std::string>& keyless_modules() const { return keyless_modules_; }

 private:
  Container container(Container::Kind kind) { return {kind, input_.string(container_)}; }
  void skip_module_value();
  void skip_module_items();
  double text_score();
  void read_hash(ValueType type, ValueSink& sink);
  void read_list_node(ValueSink& sink);

  Input& input_;
  int version_;
  std::vector<std::string> skipped_types_;
  size_t skipped_count_ = 0;
  std::set<std::string> keyless_modules_;
  std::string active_times_;
  Buffer name_;
  Buffer text_;
  Buffer container_;
};

}  // namespace sardine::rdb
