// This file has the constants of Redis's dump format, RDB. A dump is laid out as follows:
//
//   "REDIS" and 4 digits, or "VALKEY" and 3 | records | kEnd | CRC-64, from version 5
//
// A record is an opcode with its operands, or a ValueType, a key and a value. Opcodes for a deadline and for eviction
// belong to the key that follows. DUMP's payload is a ValueType, a value, 2 bytes of version and a CRC-64.
#pragma once

#include <stdexcept>

#include "base/bytes.h"

namespace sardine::rdb {

inline constexpr int kCommonVersion = 10;         // Redis 7.0, which every later Redis and Valkey loads.
inline constexpr int kActiveTimeVersion = 11;     // Redis 7.2.
inline constexpr int kFieldDeadlineVersion = 12;  // Redis 7.4.
inline constexpr int kReleasedEntryVersion = 14;  // Redis 8.8.
inline constexpr int kNewestRedisVersion = 15;    // Redis 8.10.
inline constexpr int kValkeyVersion = 80;         // Valkey 9.

inline bool is_known_version(int version) {
  return (version >= 1 && version <= kNewestRedisVersion) || version == kValkeyVersion;
}

enum class Opcode : uint8_t {
  kHashTemplate = 0xF2,
  kKeyMetadata = 0xF3,  // In Valkey's dumps, a slot that is being imported.
  kSlotSizes = 0xF4,
  kLibrary = 0xF5,
  kPrereleaseLibrary = 0xF6,
  kModuleData = 0xF7,
  kIdleTime = 0xF8,
  kFrequency = 0xF9,
  kAuxiliary = 0xFA,
  kDatabaseSizes = 0xFB,
  kDeadline = 0xFC,
  kDeadlineInSeconds = 0xFD,
  kDatabase = 0xFE,
  kEnd = 0xFF,
};
inline constexpr uint8_t kFirstOpcode = 0xF2;

enum class ValueType : uint8_t {
  kString = 0,
  kList = 1,
  kSet = 2,
  kSortedSetWithTextScores = 3,
  kHash = 4,
  kSortedSet = 5,
  kModule = 7,
  kHashZipmap = 9,
  kListZiplist = 10,
  kSetIntset = 11,
  kSortedSetZiplist = 12,
  kHashZiplist = 13,
  kListOfZiplists = 14,
  kStream = 15,
  kHashListpack = 16,
  kSortedSetListpack = 17,
  kListOfListpacks = 18,
  kStreamWithCounts = 19,
  kSetListpack = 20,
  kStreamWithActiveTimes = 21,
  kValkeyHashWithDeadlines = 22,  // In Redis's dumps, what 7.4's release candidates wrote in place of 24.
  kPrereleaseHashListpackWithDeadlines = 23,
  kHashWithDeadlines = 24,
  kHashListpackWithDeadlines = 25,
  kStreamWithProducers = 26,
  kStreamWithReleasedEntries = 27,
  kArray = 28,
  // See template_hashes.h for these four.
  kTemplateHashListpack = 29,
  kTemplateHashListpackReference = 30,
  kTemplateHash = 31,
  kTemplateHashReference = 32,
};

inline bool is_template_hash(ValueType type) {
  return type >= ValueType::kTemplateHashListpack && type <= ValueType::kTemplateHashReference;
}

// These are first bytes of a length. A first byte below 0x40 is the length itself, and one below 0x80 holds the top six
// bits of fourteen.
inline constexpr uint8_t kLength32 = 0x80;
inline constexpr uint8_t kLength64 = 0x81;
// These take a length's place before a string.
inline constexpr uint8_t kInteger8 = 0xC0;
inline constexpr uint8_t kInteger16 = 0xC1;
inline constexpr uint8_t kInteger32 = 0xC2;
inline constexpr uint8_t kCompressed = 0xC3;

// This is thrown if the input is damaged, or holds something that Sardine does not have.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Returns the CRC-64 of some earlier bytes, whose checksum is given, followed by `bytes`. Pass 0 to start.
uint64_t extend_checksum(uint64_t checksum, Bytes bytes);

}  // namespace sardine::rdb
