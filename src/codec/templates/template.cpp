#include "codec/templates/template.h"

namespace sardine {
namespace {

// Printing a number may write a little past its end.
constexpr size_t kMaxPrintedBytes = Template::kMaxText + Placeholder::kOverrun;

class SkeletonReader {
 public:
  explicit SkeletonReader(Bytes skeleton) : reader_(skeleton) {}

  bool done() const { return reader_.done(); }
  Bytes literal() { return reader_.take(reader_.byte()); }
  Placeholder placeholder() { return reader_.fixed<Placeholder>(); }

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

void Template::print_outline(Buffer& out) const {
  SkeletonReader pieces(skeleton_);
  for (out.append(pieces.literal()); !pieces.done(); out.append(pieces.literal())) {
    pieces.placeholder();
    if (!out.view().ends_with('*')) out.append("*");
  }
}

bool Template::is_open_ended() const {
  SkeletonReader pieces(skeleton_);
  pieces.literal();
  return !pieces.done() && pieces.placeholder().kind == Placeholder::kRest;
}

void Template::add_placeholder(Buffer& skeleton, Bytes literal_before, Placeholder placeholder) {
  end(skeleton, literal_before);
  skeleton.append_fixed(placeholder);
}

void Template::end(Buffer& skeleton, Bytes literal) {
  assert(literal.size() <= kMaxText);
  skeleton.append_byte(static_cast<uint8_t>(literal.size()));
  skeleton.append(literal);
}

}  // namespace sardine
