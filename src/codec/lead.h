// The first byte of anything stored says what follows. Every layer draws on this one numbering, so that a value pays
// one byte for its type and its coding together. Nothing here is written to a file.
#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace sardine::lead {

// Coded text. Its length is known to whatever holds it.
inline constexpr uint8_t kRaw = 0x00;          // The bytes themselves.
inline constexpr uint8_t kUnsigned = 0x01;     // A trimmed integer.
inline constexpr uint8_t kNegative = 0x02;     // Its magnitude, trimmed.
inline constexpr uint8_t kZstd = 0x03;         // A zstd frame.
inline constexpr uint8_t kSparseChunk = 0x04;  // Not coded text, and only in a LongString.
inline constexpr uint8_t kWideModel = 0x0C;    // 4 leads: the id's high bits; then its low byte and the model's output.
inline constexpr uint8_t kShortModel = 0x10;   // 32 leads: the id; then the model's output.
inline constexpr uint8_t kWideTemplate = 0x30;   // 16 leads: the id's high bits; then its low byte and the fields.
inline constexpr uint8_t kShortTemplate = 0x40;  // 128 leads: the id; then the fields.

// Collections packed inline: 8 leads each, for their own forms.
inline constexpr uint8_t kHash = 0xC0;
inline constexpr uint8_t kList = 0xC8;
inline constexpr uint8_t kSet = 0xD0;
inline constexpr uint8_t kSortedSet = 0xD8;
inline constexpr uint8_t kStream = 0xE0;

// Values that live elsewhere.
inline constexpr uint8_t kBlock = 0xE8;   // A BlockId. The block starts with a lead of its own.
inline constexpr uint8_t kObject = 0xE9;  // 6 leads, one for each type; then the BlockId of its large form.

// A deadline, before the value that it belongs to.
inline constexpr uint8_t kFarDeadline = 0xEF;   // 8 bytes of Unix milliseconds.
inline constexpr uint8_t kNearDeadline = 0xF0;  // 16 leads: bits 32-35 of milliseconds since the start; then 4 bytes.

inline uint8_t of(Bytes stored) { return byte_at(stored, 0); }

}  // namespace sardine::lead
