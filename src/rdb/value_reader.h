#pragma once

#include <set>
#include <string>
#include <vector>

#include "rdb/containers.h"
#include "rdb/input.h"
#include "rdb/template_hashes.h"
#include "rdb/value_sink.h"

namespace sardine::rdb {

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
  // Reads the operands of Opcode::kHashTemplate.
  void read_hash_template() { template_hashes().read_template(); }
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
  // Reads a value of a type that Valkey lacks, and whose number it may come to use for something else.
  void read_redis_only(ValueType type, ValueSink& sink);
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
  TemplateHashes& template_hashes() { return template_hashes_ ? *template_hashes_ : template_hashes_.emplace(input_); }

  Input& input_;
  int version_;
  std::vector<std::string> skipped_types_;
  size_t skipped_count_ = 0;
  bool has_metadata_ = false;
  std::set<std::string> keyless_modules_;
  std::string active_times_;
  std::optional<TemplateHashes> template_hashes_;  // It is made on first use, since most inputs have none.
  // These hold a field's name, an element or a field's value, and a container's bytes, while they are being read.
  Buffer name_;
  Buffer text_;
  Buffer container_;
};

}  // namespace sardine::rdb
