#include "types/set/member_leaf.h"

#include <absl/container/fixed_array.h>

#include <algorithm>

namespace sardine {

void MemberLeaf::join(std::initializer_list<MemberLeaf> parts, Buffer& out) {
  size_t count = 0;
  for (const MemberLeaf& part : parts) count += part.size();
  if (count == 0) return;
  out.append_varint(count);
  for (const MemberLeaf& part : parts) out.append(part.tags_);
  for (const MemberLeaf& part : parts) out.append(part.sizes_);
  for (const MemberLeaf& part : parts) out.append(part.members_);
}

size_t MemberLeaf::offset_of(size_t index) const {
  if (index == size()) return members_.size();
  const auto sum = [](uint64_t sizes) {
    constexpr uint64_t kEvenBytes = 0x00FF00FF00FF00FF;
    return ((sizes & kEvenBytes) + (sizes >> 8 & kEvenBytes)) * 0x0001000100010001 >> 48;
  };
  size_t offset = sum(read_trimmed({sizes_.data() + index / 8 * 8, index % 8}));
  for (size_t i = 0; i + 8 <= index; i += 8) offset += sum(load<uint64_t>(&sizes_[i]));
  return offset;
}

MemberLeaf MemberLeaf::before(size_t end) const {
  return {tags_.substr(0, end), sizes_.substr(0, end), members_.substr(0, offset_of(end))};
}

MemberLeaf MemberLeaf::from(size_t first) const {
  return {tags_.substr(first), sizes_.substr(first), members_.substr(offset_of(first))};
}

std::optional<MemberLeaf::Found> MemberLeaf::find(const HashedMember& member, MemberCoder coder) const {
  const auto wanted = static_cast<char>(member.tag());
  for (size_t index = tags_.find(wanted); index != Bytes::npos; index = tags_.find(wanted, index + 1)) {
    if (const Bytes candidate = stored(index); coder.matches(candidate, member)) return Found{index, candidate};
  }
  return std::nullopt;
}

void MemberLeaf::find_all(MemberLeaf candidates, MemberCoder coder, std::span<uint8_t> found) const {
  // The members with one tag are chained by their indexes, which count from 1 here.
  struct Link {
    const char* stored;
    uint32_t size;
    uint32_t next;
  };
  constexpr size_t kUsualMembers = 256;
  std::array<uint32_t, UINT8_MAX + 1> first_by_tag{};
  absl::FixedArray<Link, kUsualMembers> links(1 + size());
  for_each([&](size_t index, Bytes member) {
    links[1 + index] = {member.data(), static_cast<uint32_t>(member.size()), first_by_tag[tag(index)]};
    first_by_tag[tag(index)] = static_cast<uint32_t>(1 + index);
  });
  candidates.for_each([&](size_t index, Bytes candidate) {
    for (uint32_t at = first_by_tag[candidates.tag(index)]; at != 0 && found[index] == 0; at = links[at].next) {
      found[index] = coder.are_equal({links[at].stored, links[at].size}, candidate) ? 1 : 0;
    }
  });
}

bool MemberLeaf::for_each_text(MemberCoder coder, FunctionRef<bool(Bytes)> visit) const {
  Scratch scratch;
  ByteReader reader(members_);
  return std::ranges::all_of(
      sizes_, [&](char bytes) { return visit(coder.text(reader.take(static_cast<uint8_t>(bytes)), scratch)); });
}

void MemberLeaf::insert(size_t index, uint8_t tag, Bytes stored, Buffer& out) const {
  const std::array<char, 2> slot = {static_cast<char>(tag), static_cast<char>(stored.size())};
  join({before(index), MemberLeaf({slot.data(), 1}, {&slot[1], 1}, stored), from(index)}, out);
}

void MemberLeaf::copy(MemberCoder coder, Buffer& out) const {
  MemberLeafBuilder copies;
  for_each([&](size_t index, Bytes member) {
    Scratch copied;
    coder.copy(member, copied);
    copies.add(tag(index), copied.view());
  });
  join({copies.leaf()}, out);
}

bool MemberLeaf::recode(MemberCoder coder, Bytes key, Buffer& out) const {
  MemberLeafBuilder recoded;
  bool any_changed = false;
  for_each([&](size_t index, Bytes member) {
    Scratch better;
    const bool changed = coder.recode(member, key, better);
    recoded.add(tag(index), changed ? better.view() : member);
    any_changed = any_changed || changed;
  });
  if (any_changed) join({recoded.leaf()}, out);
  return any_changed;
}

void MemberLeaf::release(MemberCoder coder) const {
  for_each([&](size_t, Bytes member) { coder.release(member); });
}

size_t MemberLeaf::footprint(MemberCoder coder) const {
  size_t bytes = 0;
  for_each([&](size_t, Bytes member) { bytes += coder.footprint(member); });
  return bytes;
}

}  // namespace sardine
