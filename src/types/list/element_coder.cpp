#include "types/list/element_coder.h"

namespace sardine::list {

void ElementCoder::add(Bytes text, Patch& patch) const {
  if (const auto integer = parse_integer(text)) {
    patch.add({Element::Kind::kInteger, *integer});
    return;
  }
  String string(*storage_, {}, key_, Role::kElement);
  string.assign(text);
  patch.add({Element::Kind::kCell, 0, string.cell()});
}

void ElementCoder::discard(const Element& element) const {
  if (element.kind != Element::Kind::kInteger) string_of(element).discard();
}

Bytes ElementCoder::read_cell(Bytes cell, Buffer& scratch) const { return String::read_cell(*storage_, cell, scratch); }

String ElementCoder::string_of(const Element& element) const {
  if (element.kind == Element::Kind::kCell) return {*storage_, element.bytes, key_, Role::kElement};
  std::array<char, tag::kShortCell> cell = {lead::kRaw};
  return {*storage_, Bytes(cell.data(), copy_bytes(&cell[1], element.bytes)), key_, Role::kElement};
}

void ElementCoder::discard_all(const Segment& segment) const {
  if (!segment.may_hold_text()) return;
  for (Cursor cursor = segment.front(); cursor != segment.back();) discard(cursor.next());
}

void ElementCoder::duplicate_all(const Segment& segment, Buffer& out) const {
  if (segment.may_hold_text()) {
    rewrite_strings(segment, [](const String& string) { return string.duplicate(); }, out);
  } else {
    out.append(segment.bytes());
  }
}

bool ElementCoder::recode_all(const Segment& segment, Buffer& out) const {
  if (!segment.may_hold_text()) return false;
  const auto recoded = [](String string) {
    string.recode();
    return Cell(string.cell());
  };
  rewrite_strings(segment, recoded, out);
  return out.view() != segment.bytes();
}

void ElementCoder::rewrite_strings(const Segment& segment, FunctionRef<Cell(String)> change, Buffer& out) const {
  Patch patch(Segment(Segment::kEmpty), 0);
  for (Cursor cursor = segment.front(); cursor != segment.back();) {
    if (const Element element = cursor.next(); element.kind == Element::Kind::kInteger) {
      patch.add(element);
    } else {
      patch.add({Element::Kind::kCell, 0, change(string_of(element)).view()});
    }
  }
  patch.finish_into(out);
}

size_t ElementCoder::memory_bytes_outside(const Segment& segment) const {
  if (!segment.may_hold_references()) return 0;
  size_t bytes = 0;
  for (Cursor cursor = segment.front(); cursor != segment.back();) {
    const Element element = cursor.next();
    if (element.kind == Element::Kind::kCell) bytes += string_of(element).memory_bytes();
  }
  return bytes;
}

bool ElementCoder::Matcher::matches_cell(Bytes cell) {
  if (!holds_object(cell)) return is_coded_text_(storage_->payload(cell));
  const String string(*storage_, cell, {});
  Scratch text;
  return string.size() == text_.size() && string.read(text) == text_;
}

}  // namespace sardine::list
