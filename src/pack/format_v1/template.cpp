#include "pack/format_v1/template.h"

#include "base/numbers.h"
#include "pack/format_v1/checked_reader.h"

namespace sardine::pack {
namespace {

// This is enough even for damaged fields, in which every number may have the greatest possible length.
constexpr size_t kMaxPrintedBytes = 4 * Template::kMaxText;

class SkeletonReader {
 public:
  explicit SkeletonReader(Bytes skeleton) : reader_(skeleton) {}

  bool done() const { return reader_.done(); }
  Bytes literal() { return reader_.take(reader_.byte()); }
  Placeholder placeholder() { return {static_cast<Placeholder::Kind>(reader_.byte()), reader_.byte()}; }

 private:
  ByteReader reader_;
};

bool take_literal(Bytes& text, Bytes literal) {
  if (!text.starts_with(literal)) return false;
  text.remove_prefix(literal.size());
  return true;
}

}  // namespace

bool Template::pack(Bytes text, Buffer& out) const {
  const size_t start = out.size();
  SkeletonReader pieces(skeleton_);
  bool fits = text.size() <= kMaxText && take_literal(text, pieces.literal());
  while (fits && !pieces.done()) {
    const Placeholder placeholder = pieces.placeholder();
    const Bytes after = pieces.literal();
    fits = placeholder.pack(text, pieces.done(), out) && take_literal(text, after);
  }
  if (fits && text.empty()) return true;
  out.truncate(start);
  return false;
}

void Template::print(Bytes fields, Buffer& out) const {
  SkeletonReader pieces(skeleton_);
  ByteReader packed(fields);
  char* to = copy_bytes(out.room(kMaxPrintedBytes), pieces.literal());
  while (!pieces.done()) {
    const Placeholder placeholder = pieces.placeholder();
    const Bytes after = pieces.literal();
    to = copy_bytes(placeholder.print(packed, pieces.done(), to), after);
  }
  out.commit(to);
}

bool Template::can_print(Bytes fields) const {
  if (fields.size() > kMaxText) return false;
  SkeletonReader pieces(skeleton_);
  for (pieces.literal(); !pieces.done();) {
    const Placeholder placeholder = pieces.placeholder();
    pieces.literal();
    const size_t size = placeholder.packed_size(fields, pieces.done());
    if (size > fields.size()) return false;
    fields.remove_prefix(size);
  }
  return fields.empty();
}

bool Template::is_valid() const {
  constexpr size_t kMaxStoredPlaceholders = 16;
  constexpr size_t kMaxDigits = 19;
  CheckedReader pieces(skeleton_);
  size_t fixed_bytes = pieces.take(pieces.byte()).size();
  for (size_t count = 1; !pieces.done(); ++count) {
    const uint8_t kind = pieces.byte();
    const uint8_t width = pieces.byte();
    const bool has_too_many_digits =
        (kind == Placeholder::kPadded && width > kMaxDigits) || (kind == Placeholder::kFixed && width >= kMaxDigits);
    if (count > kMaxStoredPlaceholders || kind >= Placeholder::kRest || has_too_many_digits) return false;
    fixed_bytes += pieces.take(pieces.byte()).size() + (kind == Placeholder::kDateTime ? 0 : width);
  }
  return fixed_bytes <= kMaxText;
}

void Template::add_placeholder(Buffer& skeleton, Bytes literal_before, Placeholder placeholder) {
  end(skeleton, literal_before);
  skeleton.append_byte(placeholder.kind);
  skeleton.append_byte(placeholder.width);
}

void Template::end(Buffer& skeleton, Bytes literal) {
  assert(literal.size() <= kMaxText);
  skeleton.append_byte(static_cast<uint8_t>(literal.size()));
  skeleton.append(literal);
}

}  // namespace sardine::pack
