#include "rdb/reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/ascii.h"
#include "rdb/stream_format.h"

namespace sardine::rdb {
namespace {

constexpr size_t kHeaderBytes = 9;
constexpr int kFirstVersionWithChecksum = 5;
constexpr size_t kMaxNotes = 64;

int read_version(Input& input) {
  const Bytes header = input.take(kHeaderBytes);
  const bool valkey = header.starts_with("VALKEY");
  const Bytes digits = header.substr(valkey ? 6 : 5);
  if (!Reader::starts_a_dump(header) || !std::ranges::all_of(digits, is_digit)) throw Error("it is not a Redis dump");
  const int version = std::stoi(std::string(digits));
  if (!is_known_version(version) || valkey != (version == kValkeyVersion)) {
    throw Error(fmt::format("its format is {} version {}, and Sardine reads Redis's 1 to {} and Valkey's {}",
                            valkey ? "Valkey's" : "Redis's", version, kNewestRedisVersion, kValkeyVersion));
  }
  return version;
}

}  // namespace

Reader::Reader(Input& input, std::vector<std::string> skipped_types)
    : input_(input), version_(read_version(input)), values_(input, version_, std::move(skipped_types)) {
  while (!input.at_end() && byte_at(input.buffered(), 0) == static_cast<uint8_t>(Opcode::kAuxiliary)) {
    input.byte();
    read_note();
  }
}

const Reader::Key* Reader::next_key() {
  in_key_ = false;
  key_.deadline = ValueSink::kPermanent;
  key_.idle_seconds.reset();
  key_.frequency.reset();
  uint8_t first = input_.byte();
  for (; first >= kFirstOpcode; first = input_.byte()) {
    if (static_cast<Opcode>(first) == Opcode::kEnd) {
      check_sum();
      return nullptr;
    }
    read_operands(static_cast<Opcode>(first));
  }
  key_.type = static_cast<ValueType>(first);
  key_.name = input_.string(name_);
  in_key_ = true;
  return &key_;
}

void Reader::read_note() {
  std::string name(input_.string(name_));
  const Bytes value = input_.string(name_);
  if (name == kActiveTimesNote) return values_.set_active_times(value);
  if (notes_.size() < kMaxNotes) notes_[std::move(name)] = value;
}

void Reader::read_slot_import() {
  std::string name = fmt::format("{}{}", kImportNotePrefix, input_.string(name_));
  std::string ranges;
  for (uint64_t left = input_.length(); left > 0; --left) {
    const uint64_t first = input_.length();
    ranges += fmt::format("{}-{} ", first, input_.length());
  }
  notes_[std::move(name)] = std::move(ranges);
}

void Reader::read_operands(Opcode opcode) {
  const auto skip_lengths = [&](int count) {
    for (; count > 0; --count) input_.length();
  };
  switch (opcode) {
    case Opcode::kDatabase: key_.database = input_.length(); break;
    case Opcode::kDeadline: key_.deadline = input_.fixed<int64_t>(); break;
    case Opcode::kDeadlineInSeconds: key_.deadline = int64_t{input_.fixed<int32_t>()} * 1000; break;
    case Opcode::kAuxiliary: read_note(); break;
    case Opcode::kLibrary: libraries_.emplace_back(input_.string(name_)); break;
    case Opcode::kModuleData: values_.skip_keyless_module_data(); break;
    case Opcode::kHashTemplate: values_.read_hash_template(); break;
    case Opcode::kFrequency: key_.frequency = input_.byte(); break;
    case Opcode::kIdleTime: key_.idle_seconds = input_.length(); break;
    case Opcode::kDatabaseSizes: skip_lengths(2); break;
    case Opcode::kSlotSizes: skip_lengths(3); break;
    case Opcode::kPrereleaseLibrary: throw Error("it has functions from a release candidate of Redis 7.0");
    default:
      if (version_ == kValkeyVersion) return read_slot_import();
      values_.skip_key_metadata();
  }
}

// A server with rdbchecksum off writes zero.
void Reader::check_sum() {
  if (version_ < kFirstVersionWithChecksum) return;
  const uint64_t computed = input_.checksum();
  if (const auto stated = input_.fixed<uint64_t>(); stated != 0 && stated != computed) {
    throw Error("the checksum is wrong, so something before it is damaged");
  }
}

}  // namespace sardine::rdb
