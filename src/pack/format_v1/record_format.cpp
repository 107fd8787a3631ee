#include "pack/format_v1/record_format.h"

#include "pack/format_v1/checked_reader.h"

namespace sardine::pack {
namespace {

// Five bytes of milliseconds from 2025 reach to 2059.
constexpr int64_t kNearOriginMs = 1'735'689'600'000;
constexpr std::array<size_t, 3> kDeadlineBytes = {0, 5, 8};

// Returns the index in kDeadlineBytes of the size that the deadline needs. `near` is its distance from kNearOriginMs.
size_t deadline_kind_of(int64_t deadline, uint64_t near) {
  constexpr int kNearBits = 40;
  if (deadline == kPermanent) return 0;
  return near >> kNearBits == 0 ? 1 : 2;
}

}  // namespace

Record Record::parse(Bytes stored, bool has_key) {
  if (is_bare(stored)) return {.payload = stored};
  CheckedReader reader(stored);
  const size_t flags = reader.byte() - kFirstFlags;
  if (flags / 15 > static_cast<size_t>(Form::kLargeRow)) throw_unknown_version();
  Record record = {.form = static_cast<Form>(flags / 15)};
  if (overflows(stored)) reader.take(sizeof(uint64_t));
  if (const size_t size = kDeadlineBytes[flags / 5 % 3]; size > 0) {
    record.deadline = static_cast<int64_t>(read_trimmed(reader.take(size))) + (size == 5 ? kNearOriginMs : 0);
  }
  if (has_key) record.key = reader.sized();
  record.payload = reader.rest();
  return record;
}

void Record::append_to(Buffer& out, size_t max_parts, uint64_t unique) const {
  const bool can_be_bare = form == Form::kText && deadline == kPermanent && !key;
  // A bare value must be shorter than a part, because in a run it may gain a byte of flags.
  if (can_be_bare && is_bare(payload) && payload.size() < kPartBytes) return out.append(payload);

  const uint64_t near = static_cast<uint64_t>(deadline) - kNearOriginMs;
  const size_t deadline_kind = deadline_kind_of(deadline, near);
  const size_t size =
      1 + kDeadlineBytes[deadline_kind] + (key ? varint_size(key->size()) + key->size() : 0) + payload.size();
  const size_t parts = (size + kPartBytes - 1) / kPartBytes;
  const size_t storage = parts > max_parts || key ? kMaxParts : parts - 1;
  out.append_byte(static_cast<uint8_t>(kFirstFlags + 15 * static_cast<size_t>(form) + 5 * deadline_kind + storage));
  if (storage == kMaxParts) out.append_fixed(unique);
  const uint64_t time = deadline_kind == 1 ? near : static_cast<uint64_t>(deadline);
  out.append({reinterpret_cast<const char*>(&time), kDeadlineBytes[deadline_kind]});
  if (key) out.append_sized(*key);
  out.append(payload);
}

}  // namespace sardine::pack
