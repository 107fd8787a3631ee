#include "types/hyperloglog/sparse.h"

#include <algorithm>

namespace sardine::hll {
namespace {

constexpr size_t kMaxValue = 32;
constexpr size_t kMaxValueRun = 4;
constexpr size_t kMaxShortZeroRun = 64;
constexpr int kJoinAttempts = 5;

}  // namespace

void append_opcode(Buffer& out, size_t value, size_t length) {
  if (length == 0) return;
  if (value > 0) {
    out.append_byte(static_cast<uint8_t>(0x80 | (value - 1) << 2 | (length - 1)));
    return;
  }
  if (length > kMaxShortZeroRun) out.append_byte(static_cast<uint8_t>(0x40 | (length - 1) >> 8));
  out.append_byte(static_cast<uint8_t>(length - 1));
}

bool merge_sparse(Bytes sparse, Registers& registers) {
  size_t end = 0;
  for_each_opcode(sparse, [&](const Opcode& run) {
    end += run.length;
    if (run.value == 0 || end > kRegisterCount) return;
    for (size_t index = end - run.length; index < end; ++index) {
      registers[index] = std::max(registers[index], static_cast<uint8_t>(run.value));
    }
  });
  return end == kRegisterCount;
}

SparseEditor::Outcome SparseEditor::raise(Observation observed) {
  if (observed.rank > kMaxValue) return Outcome::kNeedsDense;
  const bool lies_ahead =
      resume_.offset < text_.size() && observed.index >= resume_.index + run_at(resume_.offset).length;
  Place at = lies_ahead ? resume_ : first_;
  Place before = at;
  Opcode run{};
  for (;;) {
    if (at.offset >= text_.size()) return Outcome::kCorrupt;
    run = run_at(at.offset);
    if (observed.index < at.index + run.length) break;
    before = at;
    at = {at.offset + run.bytes, at.index + run.length};
  }
  resume_ = before;
  if (run.value >= observed.rank) return Outcome::kUnchanged;
  if (at.offset + run.bytes > text_.size()) return Outcome::kCorrupt;

  Scratch pieces;
  append_opcode(pieces, run.value, observed.index - at.index);
  append_opcode(pieces, observed.rank, 1);
  append_opcode(pieces, run.value, at.index + run.length - 1 - observed.index);
  if (pieces.size() > run.bytes && text_.size() + pieces.size() - run.bytes > max_bytes_) return Outcome::kNeedsDense;
  text_.splice(at.offset, run.bytes, pieces.view());
  join_runs(before.offset);
  return Outcome::kRaised;
}

void SparseEditor::join_runs(size_t offset) {
  for (int attempt = 0; attempt < kJoinAttempts && offset + 1 < text_.size(); ++attempt) {
    const Opcode run = run_at(offset);
    const Opcode next = run_at(offset + 1);
    if (run.value == 0 || next.value != run.value || run.length + next.length > kMaxValueRun) {
      offset += run.bytes;
      continue;
    }
    Scratch joined;
    append_opcode(joined, run.value, run.length + next.length);
    text_.splice(offset, 2, joined.view());
  }
}

}  // namespace sardine::hll
