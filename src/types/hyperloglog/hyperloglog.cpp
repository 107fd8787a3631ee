#include "types/hyperloglog/hyperloglog.h"

#include <algorithm>

#include "types/hyperloglog/sparse.h"

namespace sardine {
namespace {

using hll::Observation;
using Outcome = hll::SparseEditor::Outcome;

constexpr Bytes kMagic = "HYLL";
constexpr size_t kFormOffset = 4;
constexpr size_t kEstimateOffset = 8;
constexpr size_t kHeaderBytes = 16;
constexpr char kDense = 0;
constexpr char kSparse = 1;
constexpr uint8_t kOutOfDate = 0x80;

// With more observations than this, it is quicker to copy the dense form out, edit the copy and write it back.
constexpr size_t kMaxRaisedInPlace = 64;

// Replaces what follows the header in `text` with the registers, and marks the header as dense.
void put_dense(const hll::Registers& registers, Buffer& text) {
  text.truncate(kHeaderBytes);
  text.data()[kFormOffset] = kDense;
  hll::pack_dense(registers, text.extend(hll::kDenseBytes));
}

size_t raise_dense(Buffer& text, std::span<const Observation> observed) {
  return static_cast<size_t>(std::ranges::count_if(observed, [&](Observation each) {
    const hll::DenseSlot slot(each.index);
    return slot.raise(text.data() + kHeaderBytes + slot.offset(), each.rank);
  }));
}

}  // namespace

uint8_t HyperLogLog::byte(size_t offset) const {
  Scratch scratch;
  return byte_at(read(offset, 1, scratch), 0);
}

bool HyperLogLog::has_header() const {
  Scratch scratch;
  const Bytes header = read(0, kHeaderBytes, scratch);
  if (header.size() < kHeaderBytes || !header.starts_with(kMagic)) return false;
  return header[kFormOffset] == kSparse || (header[kFormOffset] == kDense && size() == kHeaderBytes + hll::kDenseBytes);
}

bool HyperLogLog::is_dense() const { return byte(kFormOffset) == kDense; }

Bytes HyperLogLog::body(Buffer& scratch) const { return read(scratch).substr(kHeaderBytes); }

// This uses write(), which leaves the string uncompressed, since it is likely to change again soon.
void HyperLogLog::overwrite(Bytes text) {
  if (text.size() < size()) discard();
  write(0, text);
}

void HyperLogLog::make_empty() {
  Scratch text;
  text.append(kMagic);
  text.append_byte(kSparse);
  text.append_zeros(kHeaderBytes - text.size());
  hll::append_opcode(text, 0, hll::kRegisterCount);
  overwrite(text.view());
}

bool HyperLogLog::make_dense() {
  if (is_dense()) return true;
  hll::Registers registers{};
  if (!merge_into(registers)) return false;
  assign_dense(registers);
  return true;
}

void HyperLogLog::assign_dense(const hll::Registers& registers) {
  Scratch text;
  copy_to(0, {text.extend(kHeaderBytes), kHeaderBytes});
  put_dense(registers, text);
  overwrite(text.view());
}

std::optional<size_t> HyperLogLog::raise(std::span<const Observation> observed) {
  if (!is_dense()) return raise_sparse(observed);
  if (observed.size() <= kMaxRaisedInPlace) return raise_in_place(observed);
  Scratch text;
  copy_to(0, {text.extend(size()), size()});
  const size_t raised = raise_dense(text, observed);
  if (raised > 0) overwrite(text.view());
  return raised;
}

size_t HyperLogLog::raise_in_place(std::span<const Observation> observed) {
  return static_cast<size_t>(std::ranges::count_if(observed, [&](Observation each) {
    const hll::DenseSlot slot(each.index);
    std::array<char, 2> bytes;
    copy_to(kHeaderBytes + slot.offset(), bytes);
    if (!slot.raise(bytes.data(), each.rank)) return false;
    write(kHeaderBytes + slot.offset(), Bytes(bytes.data(), bytes.size()));
    return true;
  }));
}

std::optional<size_t> HyperLogLog::raise_sparse(std::span<const Observation> observed) {
  Scratch scratch;
  Scratch text;
  text.append(read(scratch));
  hll::SparseEditor editor(text, kHeaderBytes, static_cast<size_t>(storage_->settings().hll_sparse_max_bytes));
  size_t raised = 0;
  for (size_t i = 0; i < observed.size(); ++i) {
    const Outcome outcome = editor.raise(observed[i]);
    if (outcome == Outcome::kCorrupt) return std::nullopt;
    if (outcome == Outcome::kRaised) ++raised;
    if (outcome != Outcome::kNeedsDense) continue;
    hll::Registers registers{};
    if (!hll::merge_sparse(text.view().substr(kHeaderBytes), registers)) return std::nullopt;
    put_dense(registers, text);
    raised += raise_dense(text, observed.subspan(i));
    break;
  }
  if (raised > 0) overwrite(text.view());
  return raised;
}

bool HyperLogLog::merge_into(hll::Registers& registers) const {
  Scratch scratch;
  if (!is_dense()) return hll::merge_sparse(body(scratch), registers);
  hll::merge_dense(body(scratch), registers);
  return true;
}

std::optional<uint64_t> HyperLogLog::remembered_estimate() const {
  Scratch scratch;
  const Bytes stored = read(kEstimateOffset, sizeof(uint64_t), scratch);
  if ((byte_at(stored, stored.size() - 1) & kOutOfDate) != 0) return std::nullopt;
  return load<uint64_t>(stored.data());
}

void HyperLogLog::remember_estimate(uint64_t estimate) {
  std::array<char, sizeof estimate> bytes;
  store(bytes.data(), estimate);
  write(kEstimateOffset, Bytes(bytes.data(), bytes.size()));
}

void HyperLogLog::forget_estimate() {
  const uint8_t top = byte(kHeaderBytes - 1);
  const auto marked = static_cast<char>(top | kOutOfDate);
  if ((top & kOutOfDate) == 0) write(kHeaderBytes - 1, Bytes(&marked, 1));
}

}  // namespace sardine
