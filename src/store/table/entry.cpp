#include "store/table/entry.h"

namespace sardine {

void Entry::append_lone(Buffer& out, Bytes coded_key, Bytes stamp, const TimedCell& timed, Storage& storage) {
  if (!timed.cell.empty() && coded_key.size() <= Cell::kCapacity && timed.deadline >= kNoDeadline) {
    const EntryShape shape = {.key_size = static_cast<uint16_t>(coded_key.size() - 1),
                              .key_lead = lead::of(coded_key),
                              .cell_lead = lead::of(timed.cell),
                              .era = static_cast<int32_t>(timed.deadline >> 32)};
    if (const std::optional<uint8_t> id = storage.shapes.acquire(shape, !storage.arena.is_frozen())) {
      append_head(out, kFirstShape + *id, !stamp.empty());
      out.append(coded_key.substr(1));
      out.append(stamp);
      if (timed.deadline != kNoDeadline) out.append_fixed(static_cast<uint32_t>(timed.deadline));
      out.append(timed.cell.substr(1));
      return;
    }
  }
  const bool is_long = kLongPlainKey + coded_key.size() >= kFirstShape;
  append_head(out, kLongPlainKey + (is_long ? 0 : coded_key.size()), !stamp.empty());
  if (is_long) out.append_varint(coded_key.size());
  out.append(coded_key);
  out.append(stamp);
  timed.append_to(out, storage.options.start_ms);
}

void Entry::append_head_and_key(Buffer& out, Bytes coded_key, bool is_part, bool has_stamps) {
  append_head(out, kRun, has_stamps);
  out.append_varint(2 * coded_key.size() + (is_part ? 1 : 0));
  out.append(coded_key);
}

}  // namespace sardine
