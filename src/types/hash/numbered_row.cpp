#include "types/hash/numbered_row.h"

#include <algorithm>

namespace sardine {
namespace {

bool outgrows(const Storage& storage, size_t fields) {
  return fields > static_cast<size_t>(storage.settings().hash_max_listpack_entries);
}

// Collects copies of cells in any order, and appends them as a CellArray.
class CellsByRank {
 public:
  CellsByRank(Storage& storage, size_t count) : storage_(storage), count_(count) {}

  void add(size_t rank, Bytes cell, Deadline deadline) {
    const Cell stored = cell_for_row(storage_, cell, cell_bytes_);
    has_moved_cells_ = has_moved_cells_ || stored.view() != cell;
    cell_bytes_ += stored.view().size();
    added_.append_varint(rank);
    added_.append_sized(stored.view());
    added_.append_fixed(deadline);
  }

  // Returns whether any cell has been moved to a block, so that the old one must not be kept.
  bool has_moved_cells() const { return has_moved_cells_; }

  void append_to(Buffer& out) const {
    UnpackedCells cells(count_, UnpackedCell(TimedCell()));
    for (ByteReader reader(added_.view()); !reader.done();) {
      UnpackedCell& cell = cells[reader.varint()];
      cell = UnpackedCell({reader.sized(), reader.fixed<Deadline>()});
    }
    CellArray::pack(cells, storage_.options.start_ms, out);
  }

 private:
  Storage& storage_;
  size_t count_;
  size_t cell_bytes_ = 0;
  bool has_moved_cells_ = false;
  Scratch added_;
};

}  // namespace

size_t NumberedRow::max_fields(const Storage& storage) {
  constexpr size_t kLeast = 512;
  constexpr size_t kMost = 4096;
  return std::clamp(static_cast<size_t>(storage.settings().hash_max_listpack_entries), kLeast, kMost);
}

Cell NumberedRow::make(Storage& storage, Bytes key, const NumberedNames::Naming& naming, std::span<const Bytes> names,
                       FieldSource fields) {
  Scratch payload;
  payload.append_byte(kLead);
  payload.append_byte(outgrows(storage, names.size()) ? 1 : 0);
  std::vector<uint16_t> ranks;
  Cell row;
  if (!NumberedNames::pack(naming, names, payload, ranks)) return row;

  CellsByRank cells(storage, names.size());
  size_t position = 0;
  fields([&](Bytes name, FieldValue value, Deadline deadline) {
    String stored(storage, {}, key, name);
    stored.assign(value());
    cells.add(ranks[position++], stored.cell(), deadline);
    if (deadline != kNoDeadline) payload.data()[0] |= row::kHasDeadlines;
  });
  cells.append_to(payload);
  storage.set_payload(row, payload.view());
  return row;
}

void NumberedRow::for_each(FieldVisitor visit) const {
  Cell space;
  names_.for_each([&](size_t rank, Bytes name) {
    const TimedCell timed = cells_.at(rank, space);
    visit_named_cell(*storage_, name, timed.cell, timed.deadline, visit);
  });
}

void NumberedRow::visit_at(size_t rank, FieldVisitor visit) const {
  Scratch name;
  Cell space;
  const TimedCell timed = cells_.at(rank, space);
  visit_named_cell(*storage_, names_.at(rank, name), timed.cell, timed.deadline, visit);
}

SetOutcome NumberedRow::set(Cell& row, Bytes name, Bytes value, Deadline deadline) const {
  const auto store_value = [&](Bytes old_cell) {
    String stored = string(old_cell, name);
    stored.assign(value);
    return cell_for_row(*storage_, stored.cell(), payload_.size());
  };
  if (const auto [rank, found] = names_.find(name); found) {
    Cell space;
    const TimedCell old = cells_.at(rank, space);
    replace(row, rank, {store_value(old.cell).view(), deadline == kKeepDeadline ? old.deadline : deadline});
    return SetOutcome::kReplaced;
  }

  if (size() >= max_fields(*storage_)) return SetOutcome::kFull;
  CellPatch patch;
  patch.front.append_byte(lead::of(payload_));
  patch.front.append_byte(is_outgrown() || outgrows(*storage_, size() + 1) ? 1 : 0);
  const std::optional<size_t> rank = names_.add(name, patch.front);
  if (!rank) return SetOutcome::kFull;
  if (deadline == kKeepDeadline) deadline = kNoDeadline;
  cells_.insert(*rank, {store_value({}).view(), deadline}, payload_.data(), patch);
  apply(row, patch, deadline);
  return SetOutcome::kAdded;
}

void NumberedRow::set_deadline(Cell& row, Bytes name, Deadline deadline) const {
  Cell space;
  if (const auto [rank, found] = names_.find(name); found) replace(row, rank, {cells_.at(rank, space).cell, deadline});
}

// A deadline fits its field only if there has been one before, so overwriting need not set the flag.
void NumberedRow::replace(Cell& row, size_t rank, const TimedCell& timed) const {
  if (cells_.overwrite(rank, timed, [&] { return storage_->edit_payload(row) + front().size(); })) return;
  CellPatch patch;
  patch.front.append(front());
  cells_.replace(rank, timed, payload_.data(), patch);
  apply(row, patch, timed.deadline);
}

void NumberedRow::apply(Cell& row, CellPatch& patch, Deadline deadline) const {
  if (deadline != kNoDeadline) patch.front.data()[0] |= row::kHasDeadlines;
  if (patch.cell_end > patch.cell_start || !patch.cell.empty()) {
    storage_->splice_payload(row, patch.cell_start, patch.cell_end - patch.cell_start, patch.cell.view());
  }
  storage_->splice_payload(row, 0, patch.front_end, patch.front.view());
}

bool NumberedRow::erase(Cell& row, Bytes name) const {
  const auto [rank, found] = names_.find(name);
  if (!found) return false;
  if (size() == 1) {
    discard(row);
    return true;
  }
  Cell space;
  string(cells_.at(rank, space).cell).discard();
  CellPatch patch;
  patch.front.append(payload_.substr(0, kHeaderBytes));
  names_.erase(rank, patch.front);
  cells_.erase(rank, payload_.data(), patch);
  apply(row, patch, kNoDeadline);
  return true;
}

Deadline NumberedRow::earliest_deadline() const {
  Deadline earliest = kNoDeadline;
  cells_.for_each_deadline([&](size_t, Deadline deadline) {
    if (earliest == kNoDeadline || deadline < earliest) earliest = deadline;
  });
  return earliest;
}

void NumberedRow::discard(Cell& row) const {
  cells_.for_each([&](const TimedCell& timed, size_t) { string(timed.cell).discard(); });
  storage_->set_payload(row, {});
}

Cell NumberedRow::duplicate() const {
  CellsByRank cells(*storage_, size());
  size_t rank = 0;
  cells_.for_each([&](const TimedCell& timed, size_t) {
    cells.add(rank++, string(timed.cell).duplicate().view(), timed.deadline);
  });
  Scratch payload;
  payload.append(front());
  cells.append_to(payload);
  Cell copy;
  storage_->set_payload(copy, payload.view());
  return copy;
}

void NumberedRow::recode(Cell& row) const {
  if (cells_.is_packed_integers()) return;
  CellsByRank cells(*storage_, size());
  bool is_changed = false;
  names_.for_each([&](size_t rank, Bytes name) {
    Cell space;
    const TimedCell timed = cells_.at(rank, space);
    String value = string(timed.cell, name);
    is_changed = value.recode() || is_changed;
    cells.add(rank, value.cell(), timed.deadline);
  });
  if (!is_changed && !cells.has_moved_cells()) return;
  Scratch payload;
  payload.append(front());
  cells.append_to(payload);
  storage_->set_payload(row, payload.view());
}

void NumberedRow::outline(Buffer& out) const {
  out.append(names_.prefix());
  out.append("<number>=");
  visit_at(0, [&](Bytes, FieldValue value, Deadline) { value.outline(out); });
}

size_t NumberedRow::value_bytes() const {
  size_t bytes = 0;
  cells_.for_each([&](const TimedCell& timed, size_t) { bytes += string(timed.cell).memory_bytes(); });
  return bytes;
}

}  // namespace sardine
