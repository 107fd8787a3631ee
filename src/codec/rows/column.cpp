#include "codec/rows/column.h"

#include <algorithm>

namespace sardine {

Column::Column(Bytes name, std::span<const Bytes> enum_values, std::unique_ptr<Grammar> grammar, Layout layout)
    : name_(name), enum_values_(enum_values), grammar_(std::move(grammar)), layout_(layout) {
  payload_sizes_.reserve(enum_values.size() + 1 + (layout.size_count << layout.bits));
  payload_sizes_.resize(enum_values.size());
  payload_sizes_.push_back(kSizeFollows);
  for (size_t size = layout.min_size; size < layout.min_size + layout.size_count; ++size) {
    assert(size <= kMaxUsualSize);
    payload_sizes_.insert(payload_sizes_.end(), size_t{1} << layout.bits, static_cast<uint8_t>(size));
  }
}

bool Column::encode(Bytes text, const grammar::Outside& outside, UseTokens use_tokens, Buffer& out) const {
  // Longer text that the grammar cannot shrink is left to the general codec, which may have a model for it.
  constexpr size_t kMaxUnshrunkText = 32;
  if (text.size() > kMaxText) return false;
  Scratch space;
  text = grammar::pad(text, space);
  if (const std::optional<size_t> index = enum_values_.find(text)) {
    out.append_byte(static_cast<uint8_t>(*index));
    return true;
  }
  if (!grammar_ || (use_tokens == UseTokens::kNo && grammar_->compresses())) return false;

  grammar::CodeWriter writer(code_start());
  grammar_->write(text, outside, writer);
  const Bytes code = writer.finish();
  if (code.size() > std::min(std::max(text.size(), kMaxUnshrunkText + 2), kMaxCode)) return false;
  const size_t size = std::max(code.size(), 1 + layout_.min_size) - 1;
  if (size >= layout_.min_size + layout_.size_count) {
    out.append_byte(static_cast<uint8_t>(enum_values_.size()));
    out.append_sized(code);
    return true;
  }
  // The code has lost its last zero bytes, and may be empty.
  char* to = out.extend(1 + size);
  std::memset(to, 0, 1 + size);
  copy_bytes(to, code);
  const size_t first_bits = static_cast<uint8_t>(*to) >> code_start();
  *to = static_cast<char>(enum_values_.size() + 1 + ((size - layout_.min_size) << layout_.bits) + first_bits);
  return true;
}

void Column::expand(uint8_t header, Bytes payload, const grammar::Outside& outside, Buffer& out) const {
  Scratch space;
  if (header > enum_values_.size())
    space.append_byte(static_cast<uint8_t>((header - enum_values_.size() - 1) << code_start()));
  grammar::pad(payload, space);
  grammar::BitReader bits(space.data(), code_start());
  grammar::ChoiceReader choices(bits);
  grammar_->read(bits, choices, outside, out);
}

void Column::outline(uint8_t header, Bytes payload, const grammar::Outside& outside, Buffer& out) const {
  if (is_enum(header)) return out.append("<enum>");
  Scratch text;
  grammar_->outline({outside.key, decode(header, payload, outside, text), outside.sibling}, out);
}

size_t Column::memory_bytes() const {
  return name_.size() + payload_sizes_.size() + enum_values_.memory_bytes() + (grammar_ ? grammar_->memory_bytes() : 0);
}

}  // namespace sardine
