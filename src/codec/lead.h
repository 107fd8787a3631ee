// The first byte of anything stored is its lead, which says what follows. Every layer uses this one numbering, so that
// a value pays one byte for its type and its coding together. These numbers are never written to a file.
#pragma once

#include <cstdint>

#include "base/bytes.h"

namespace sardine::lead {

// These leads start coded text, whose length is known to whatever holds it. Text that a model or a template coded names
// it by its id. A wide lead has the high bits of that id, and the next byte has the low bits. A short lead has the
// whole id. A trimmed integer is little-endian, without its high zero bytes.
inline constexpr uint8_t kRaw = 0x00;          // The bytes themselves.
inline constexpr uint8_t kUnsigned = 0x01;     // A trimmed integer.
inline constexpr uint8_t kNegative = 0x02;     // A negative integer's magnitude, trimmed.
inline constexpr uint8_t kZstd = 0x03;         // A zstd frame.
inline constexpr uint8_t kSparseChunk = 0x04;  // A sparse chunk of a LongString, which is not coded text.
inline constexpr uint8_t kWideModel = 0x10;    // 32 leads. The id's low byte and the model's output follow.
inline constexpr uint8_t kShortModel = 0x30;   // 64 leads. The model's output follows.
inline constexpr uint8_t kWideTemplate =
    0x70;  // 16 leads, for keys only. The id's low byte and the packed fields follow.
inline constexpr uint8_t kShortTemplate = 0x80;  // 64 leads, for keys only. The packed fields follow.

// These leads start collections that are packed inline. Each type has 8 leads for its own forms.
inline constexpr uint8_t kHash = 0xC0;
inline constexpr uint8_t kList = 0xC8;
inline constexpr uint8_t kSet = 0xD0;
inline constexpr uint8_t kSortedSet = 0xD8;
inline constexpr uint8_t kStream = 0xE0;

// These leads start references to values that are stored elsewhere. An object, such as a Table, holds a large value in
// blocks of its own.
inline constexpr uint8_t kBlock = 0xE8;   // A BlockId. The block starts with a lead of its own.
inline constexpr uint8_t kObject = 0xE9;  // 6 leads, one for each type. The BlockId of the value's object follows.

// These leads start a deadline, which comes before the value that it belongs to. A near deadline is in milliseconds
// since StorageOptions::start_ms.
inline constexpr uint8_t kFarDeadline = 0xEF;   // 8 bytes of Unix milliseconds.
inline constexpr uint8_t kNearDeadline = 0xF0;  // 16 leads, for bits 32-35. The low 4 bytes follow.

// Returns the lead of `stored`, which must not be empty.
inline uint8_t of(Bytes stored) { return byte_at(stored, 0); }

}  // namespace sardine::lead
