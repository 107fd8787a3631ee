#include "codec/rows/column.h"

#include <algorithm>

#include "codec/templates/template.h"

namespace sardine {
namespace {

// Sizes settle most comparisons without reading the text.
bool comes_before(Bytes left, Bytes right) {
  return left.size() != right.size() ? left.size() < right.size() : left < right;
}

}  // namespace

Column::Column(std::string name, std::vector<std::string> enum_values, std::vector<Coding> codings,
               std::unique_ptr<HuffmanTokens> tokens)
    : name_(std::move(name)),
      enum_values_(std::move(enum_values)),
      codings_(std::move(codings)),
      tokens_(std::move(tokens)),
      headers_(enum_values_.size()) {
  std::ranges::sort(enum_values_, comes_before);
  for (size_t index = 0; index < codings_.size(); ++index) {
    const auto coding = static_cast<uint8_t>(index);
    headers_.push_back({coding, kSizeFollows});
    for (size_t i = 0; i < codings_[index].size_count; ++i) {
      headers_.push_back({coding, static_cast<uint8_t>(codings_[index].min_size + i)});
      assert(headers_.back().size != kSizeFollows);
    }
  }
}

bool Column::pack(const Coding& coding, Bytes text, Buffer& payload) const {
  switch (coding.method) {
    case Coding::kTemplate: return Template(coding.skeleton).pack(text, payload);
    case Coding::kTokens: return tokens_->encode(text, payload);
    case Coding::kRaw: break;
  }
  payload.append(text);
  return true;
}

bool Column::encode(Bytes text, UseTokens use_tokens, Buffer& out) const {
  if (text.size() > kMaxText) return false;
  const auto value = std::ranges::lower_bound(enum_values_, text, comes_before);
  if (value != enum_values_.end() && *value == text) {
    out.append_byte(static_cast<uint8_t>(value - enum_values_.begin()));
    return true;
  }
  Scratch payload;
  size_t header = enum_values_.size();
  for (const Coding& coding : codings_) {
    if ((coding.method != Coding::kTokens || use_tokens == UseTokens::kYes) && pack(coding, text, payload)) {
      const size_t step = payload.size() - coding.min_size;
      out.append_byte(static_cast<uint8_t>(step < coding.size_count ? header + 1 + step : header));
      if (step >= coding.size_count) out.append_varint(payload.size());
      out.append(payload.view());
      return true;
    }
    header += 1 + coding.size_count;
  }
  return false;
}

Bytes Column::decode(uint8_t header, Bytes payload, Buffer& scratch) const {
  if (header < enum_values_.size()) return enum_values_[header];
  const Coding& coding = codings_[headers_[header].coding];
  if (coding.method == Coding::kRaw) return payload;
  scratch.clear();
  if (coding.method == Coding::kTemplate) {
    Template(coding.skeleton).print(payload, scratch);
  } else {
    tokens_->decode(payload, scratch);
  }
  return scratch.view();
}

size_t Column::memory_bytes() const {
  size_t bytes =
      sizeof *this + name_.size() + headers_.capacity() * sizeof(Header) + (tokens_ ? tokens_->memory_bytes() : 0);
  for (const std::string& value : enum_values_) bytes += sizeof(std::string) + value.size();
  for (const Coding& coding : codings_) bytes += sizeof coding + coding.skeleton.size();
  return bytes;
}

}  // namespace sardine
