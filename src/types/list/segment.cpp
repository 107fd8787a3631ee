#include "types/list/segment.h"

namespace sardine::list {
namespace {

// This table gives the smallest body for a difference with a given number of bits.
constexpr auto kBodyBytesForBits = [] {
  std::array<uint8_t, 65> sizes{};
  for (size_t bits = 0; bits < sizes.size(); ++bits) {
    while (size_t{8} * sizes[bits] + tag::kIntegerBits[sizes[bits]] < bits) ++sizes[bits];
  }
  return sizes;
}();

}  // namespace

void Patch::add(const Element& element) {
  ++count_;
  if (element.kind == Element::Kind::kInteger) {
    add_integer(static_cast<uint64_t>(element.integer));
    return;
  }
  lead_ |= Segment::kHoldsText;
  Bytes text = element.bytes;
  if (element.kind == Element::Kind::kCell) {
    if (lead::of(text) != lead::kRaw || text.size() > tag::kShortCell) {
      add_cell(text);
      return;
    }
    text.remove_prefix(1);
  }
  add_link(text.size());
  added_.append(text);
}

void Patch::add_integer(uint64_t integer) {
  const uint64_t difference = zigzag(static_cast<int64_t>(integer - last_integer_));
  last_integer_ = integer;
  const size_t size = kBodyBytesForBits[std::bit_width(difference)];
  add_link(tag::kFirstInteger[size] + (size < sizeof difference ? difference >> (8 * size) : 0));
  char* body = added_.room(sizeof difference);
  store(body, difference);
  added_.commit(body + size);
}

void Patch::add_cell(Bytes cell) {
  if (lead::of(cell) >= lead::kBlock) lead_ |= Segment::kHoldsReferences;
  const size_t short_tag = tag::kShortCell + cell.size() - 1;
  const bool sized = short_tag >= tag::kSizedCell;
  add_link(sized ? tag::kSizedCell : short_tag);
  if (sized) added_.append_byte(static_cast<uint8_t>(cell.size()));
  added_.append(cell);
  if (sized) added_.append_byte(static_cast<uint8_t>(cell.size()));
}

void Patch::add_link(size_t next_tag) {
  added_.append_byte(static_cast<uint8_t>(last_tag_ ^ next_tag));
  last_tag_ = static_cast<uint8_t>(next_tag);
}

std::array<Patch::Splice, 2> Patch::finish() {
  // The next integer is coded again if the one before it has changed.
  const Cursor back = segment_.back();
  while (last_integer_ != rest_.integer_before_ && rest_ != back) add(drop());
  add_link(rest_.tag_after());

  header_[0] = static_cast<char>(lead_);
  const uint64_t last_integer = rest_ == back ? last_integer_ : back.integer_before_;
  char* header_end = write_varint(write_varint(&header_[1], count_), zigzag(static_cast<int64_t>(last_integer)));
  const auto offset_of = [&](const char* link) { return static_cast<size_t>(link - segment_.bytes().data()); };
  return {{{offset_of(start_), static_cast<size_t>(rest_.link_ + 1 - start_), added_.view()},
           {0, offset_of(segment_.first_link_), Bytes(header_.data(), header_end)}}};
}

void Patch::finish_into(Buffer& out) {
  const auto [elements, header] = finish();
  out.append(header.inserted);
  out.append(segment_.bytes().substr(header.removed, elements.offset - header.removed));
  out.append(elements.inserted);
  out.append(segment_.bytes().substr(elements.offset + elements.removed));
}

}  // namespace sardine::list
