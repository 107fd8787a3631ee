// The sparse form is a run-length encoding. Its opcodes must cover all the registers exactly:
//
//   00nnnnnn            n + 1 zeros
//   01nnnnnn nnnnnnnn   n + 1 zeros
//   1vvvvvnn            n + 1 registers with the value v + 1
//
// The bytes may be anything, since clients can write them.
#pragma once

#include "base/buffer.h"
#include "types/hyperloglog/registers.h"

namespace sardine::hll {

// Holds one decoded opcode, which stands for consecutive registers with the same value.
struct Opcode {
  // Decodes the first opcode. `sparse` must not be empty. An opcode that is cut short reads as if a zero byte followed.
  static Opcode first_in(Bytes sparse) {
    constexpr size_t kLongZerosOpcode = 0x40;
    constexpr size_t kValueOpcode = 0x80;
    const size_t first = byte_at(sparse, 0);
    if (first >= kValueOpcode) return {(first >> 2 & 31) + 1, (first & 3) + 1, 1};
    if (first < kLongZerosOpcode) return {0, first + 1, 1};
    return {0, ((first & 63) << 8 | (sparse.size() > 1 ? byte_at(sparse, 1) : 0)) + 1, 2};
  }

  size_t value;   // The value of each register.
  size_t length;  // The number of registers.
  size_t bytes;   // The size of the opcode.
};

template <class Visitor>
void for_each_opcode(Bytes sparse, Visitor visit) {
  for (size_t offset = 0; offset < sparse.size();) {
    const Opcode run = Opcode::first_in(sparse.substr(offset));
    visit(run);
    offset += run.bytes;
  }
}

// Appends one opcode for `length` registers with this value, or nothing if `length` is 0.
void append_opcode(Buffer& out, size_t value, size_t length);

// Raises each register to at least its value in `sparse`. Returns false if `sparse` is corrupt.
bool merge_sparse(Bytes sparse, Registers& registers);

// Raises registers of the sparse form in place. It splits and joins opcodes only near each change, just where Redis
// does, so the same history gives the same bytes.
class SparseEditor {
 public:
  enum class Outcome : uint8_t { kUnchanged, kRaised, kNeedsDense, kCorrupt };

  // The opcodes lie in `text` from `start` on. The editor will not grow `text` beyond `max_bytes`.
  SparseEditor(Buffer& text, size_t start, size_t max_bytes)
      : text_(text), first_{start, 0}, resume_(first_), max_bytes_(max_bytes) {}

  // Raises one register. Returns kNeedsDense, and changes nothing, if the rank is too high for the sparse form or the
  // text would grow too long.
  Outcome raise(Observation observed);

 private:
  // Marks the start of an opcode: its offset in the text, and the index of its first register.
  struct Place {
    size_t offset;
    size_t index;
  };

  // Decodes the opcode at this offset in the text.
  Opcode run_at(size_t offset) const { return Opcode::first_in(text_.view().substr(offset)); }
  // Looks at a few opcodes from `offset` on, and joins neighbours with the same nonzero value if one opcode can hold
  // both.
  void join_runs(size_t offset);

  Buffer& text_;
  Place first_;
  // This is just before the last change, so that a merge need not start from the beginning for every register.
  Place resume_;
  size_t max_bytes_;
};

}  // namespace sardine::hll
