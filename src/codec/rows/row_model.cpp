#include "codec/rows/row_model.h"

#include <algorithm>
#include <numeric>

namespace sardine {

RowModel::RowModel(std::vector<Member> members) : members_(std::move(members)), by_name_(members_.size()) {
  std::iota(by_name_.begin(), by_name_.end(), 0);
  std::ranges::sort(by_name_, {}, [&](size_t index) { return (*this)[index].name(); });
  for (size_t index = 0; index < size(); ++index) {
    if (const std::optional<uint8_t> sibling = members_[index].sibling) members_[*sibling].is_a_sibling = true;
    if (const auto& code = members_[index].header_code) header_codes_.emplace_back(index, &*code);
  }
}

std::optional<size_t> RowModel::find(Bytes name, size_t guess) const {
  if (guess < size() && (*this)[guess].name() == name) return guess;
  const auto found = std::ranges::lower_bound(by_name_, name, {}, [&](size_t index) { return (*this)[index].name(); });
  if (found == by_name_.end() || (*this)[*found].name() != name) return std::nullopt;
  return *found;
}

size_t RowModel::memory_bytes() const {
  size_t bytes = sizeof *this + size() * (sizeof(Member) + 2);
  for (const Member& member : members_) {
    bytes += member.column.memory_bytes() + (member.header_code ? member.header_code->memory_bytes() : 0);
  }
  return bytes;
}

bool RowModel::repeats_key() const {
  return std::ranges::any_of(members_, [](const Member& member) { return member.column.repeats_key(); });
}

bool RowModel::compresses() const {
  return std::ranges::any_of(members_, [](const Member& member) { return member.column.compresses(); });
}

size_t RowModel::coded_size(Bytes row) const {
  constexpr size_t kGeneralOverhead = 3;
  const auto [key, fields, no_sibling] = Example::of_item(row);
  std::array<Bytes, kMaxColumns> values;
  size_t bits = 0;
  size_t expected = 0;
  for (ByteReader reader(fields); !reader.done();) {
    const auto [name, value, general_size] = SampledField::read(reader);
    const size_t raw_size = kGeneralOverhead + value.size();
    const std::optional<size_t> index = find(name, expected);
    if (!index) {
      bits += 8 * std::min(general_size == 0 ? SIZE_MAX : general_size, raw_size + 1 + name.size());
      continue;
    }
    const auto& [column, sibling, is_a_sibling, header_code] = members_[*index];
    values[*index] = value;
    if (Scratch coded; column.encode(value, {key, sibling ? values[*sibling] : Bytes()}, UseTokens::kYes, coded)) {
      bits += 8 * (coded.size() - 1) + (header_code ? header_code->bits_for(byte_at(coded.view(), 0)).value_or(8) : 8);
    } else {
      // This counts an eighth extra, for the time that is lost in trying the column first.
      bits += 9 * std::min(general_size == 0 ? SIZE_MAX : general_size, raw_size);
    }
    // A column that is out of order takes a byte to name it.
    bits += *index < expected ? 8 : 0;
    expected = *index + 1;
  }
  return (bits + 7) / 8;
}

}  // namespace sardine
