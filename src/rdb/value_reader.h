#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/stream_id.h"
#include "rdb/containers.h"
#include "rdb/input.h"

namespace sardine::rdb {

// Receives the parts of one value, whatever its encoding. The views are good only during the call, which may throw.
// This base class ignores the parts.
class ValueSink {
 public:
  static constexpr int64_t kPermanent = -1;  // The deadline of a key or field that has none.

  virtual ~ValueSink() = default;

  // A string comes in one or more pieces. All but the last are Input::kPieceBytes long.
  virtual void string_piece(Bytes /*piece*/) {}
  virtual void field(Bytes /*name*/, Bytes /*value*/, int64_t /*deadline*/) {}
  virtual void list_element(Bytes /*text*/) {}
  virtual void set_member(Bytes /*member*/) {}
  virtual void scored_member(Bytes /*member*/, double /*score*/) {}

  // A stream's entries come in order, as names and values in turn, and then its history: its last and highest deleted
  // entry ids, and how many entries were ever added. Each group is followed by its pending entries in order, and then
  // by its consumers, each with the ids of the entries that it owns. Old dumps do not say how many entries a group has
  // read.
  virtual void stream_entry(StreamId /*id*/, std::span<const Bytes> /*fields*/) {}
  virtual void stream_history(const StreamHistory& /*history*/) {}
  virtual void stream_group(Bytes /*name*/, StreamId /*last_id*/, std::optional<int64_t> /*entries_read*/) {}
  virtual void stream_consumer(Bytes /*name*/, int64_t /*seen_ms*/, int64_t /*active_ms*/) {}
  virtual void stream_pending(StreamId /*id*/, int64_t /*delivery_ms*/, uint64_t /*deliveries*/) {}
  virtual void stream_owned(StreamId /*id*/) {}
  // In newer dumps, a group ends with its released entries, which are those that XNACK has given back, and the stream
  // with what makes XADD idempotent.
  virtual void stream_released(StreamId /*id*/) {}
  virtual void stream_window(IdempotenceWindow /*window*/) {}
  virtual void stream_idempotent_id(Bytes /*producer*/, Bytes /*name*/, StreamId /*id*/) {}
  virtual void stream_idempotence_counts(uint64_t /*added*/, uint64_t /*duplicates*/) {}

  // This is called for a value of a type that Sardine lacks, with the name that TYPE gives it. Returns true to have the
  // value skipped, and false to make it an error.
  virtual bool skips_foreign(Bytes /*type_name*/) { return false; }
};

// Passes over a value of any type, foreign ones included.
class IgnoredValue final : public ValueSink {
  bool skips_foreign(Bytes /*type_name*/) override { return true; }
};

// Reads values in every encoding that Redis and Valkey have had. Throws Error for a damaged or unsupported value.
class ValueReader {
 public:
  // Modules' data is skipped if the name of its type is one of `skipped_types`.
  ValueReader(Input& input, int version, std::vector<std::string> skipped_types = {})
      : input_(input), version_(version), skipped_types_(std::move(skipped_types)) {
    input.place(text_);
    input.place(container_);
  }

  // Reads one value into the sink. The sink gets nothing for an empty collection or a skipped value.
  void read(ValueType type, ValueSink& sink);
  // Skips data that a module has saved outside any key, such as its settings. That data is of no use without the
  // module's keys, which are refused.
  void skip_keyless_module_data();
  // Skips what modules have attached to the next key. Its value then counts as one of the foreign type "metadata",
  // unless that is one of `skipped_types`.
  void skip_key_metadata();
  // Sets the active times of the next stream's consumers. See kActiveTimesNote in stream_format.h.
  void set_active_times(Bytes times) { active_times_ = times; }

  // Returns how many values were skipped because of `skipped_types`.
  size_t skipped_count() const { return skipped_count_; }
  // Returns the names of the module types whose data outside any key was passed over.
  const std::set<std::string>& keyless_modules() const { return keyless_modules_; }

 private:
  // Reads a string, and returns a reader of it as this kind of container. It is good until the next one is read.
  Container container(Container::Kind kind) { return {kind, input_.string(container_)}; }
  void read_bare(ValueType type, ValueSink& sink);
  bool is_skipped(Bytes type_name) const;
  // Skips a key's value of a module's type. Throws Error unless the sink or `skipped_types_` allows that.
  void skip_module_value(ValueSink& sink);
  // Skips one of Redis 8.8's arrays.
  void skip_array();
  // Skips the tagged items that a module has written, up to their end mark.
  void skip_module_items();
  // Reads a score that is stored as text, as in old dumps.
  double text_score();
  void read_hash(ValueType type, ValueSink& sink);
  void read_list_node(ValueSink& sink);

  Input& input_;
  int version_;
  std::vector<std::string> skipped_types_;
  size_t skipped_count_ = 0;
  bool has_metadata_ = false;
  std::set<std::string> keyless_modules_;
  std::string active_times_;
  // These hold a field's name, an element or a field's value, and a container's bytes, while they are being read.
  Buffer name_;
  Buffer text_;
  Buffer container_;
};

}  // namespace sardine::rdb
