// Redis 8.10 can keep a hash as its values alone, with the field names in a template that many hashes share. A dump
// lists its templates first, and its hashes refer to them by id. DUMP's payload carries the names itself.
//
//   Opcode::kHashTemplate             id | count | names
//   kTemplateHashListpack             own names | a listpack of an unused id and the values
//   kTemplateHashListpackReference    a listpack of the id and the values
//   kTemplateHash                     own names | values
//   kTemplateHashReference            id | values
//   own names                         0 and a listpack, or 1, a count and strings
#pragma once

#include <map>
#include <string>

#include "rdb/input.h"
#include "rdb/value_sink.h"

namespace sardine::rdb {

// Reads such hashes as ordinary ones. Throws Error for anything out of place.
class TemplateHashes {
 public:
  // The input must outlive this object.
  explicit TemplateHashes(Input& input);

  // Reads the operands of Opcode::kHashTemplate, and keeps the template for the hashes that follow.
  void read_template();
  // Reads a value for whose type is_template_hash() holds.
  void read(ValueType type, ValueSink& sink);

 private:
  // These return names as Buffer::append_sized() lays them out. The view is good until the next of these calls.
  Bytes read_counted_names();
  Bytes read_own_names();
  Bytes names_of(uint64_t id) const;

  void read_values(Bytes names, ValueSink& sink);

  Input& input_;
  std::map<uint64_t, std::string> templates_;
  Buffer names_;
  Buffer text_;  // This holds a name, a value or a listpack while it is being read.
};

}  // namespace sardine::rdb
