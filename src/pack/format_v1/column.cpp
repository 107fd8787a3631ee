#include "pack/format_v1/column.h"

#include <algorithm>

#include "pack/format_v1/template.h"

namespace sardine::pack {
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

void Column::write(Buffer& out) const {
  out.append_sized(name_);
  out.append_varint(enum_values_.size());
  for (const std::string& value : enum_values_) out.append_sized(value);
  out.append_varint(codings_.size());
  for (const Coding& coding : codings_) {
    out.append_byte(coding.method);
    out.append_sized(coding.skeleton);
    out.append_byte(coding.min_size);
    out.append_byte(coding.size_count);
  }
  if (tokens_) tokens_->write(out);
}

Column Column::read(CheckedReader& stored) {
  constexpr size_t kMaxHeaders = 230;
  const auto read_count = [&] {
    const uint64_t count = stored.varint();
    if (count > kMaxHeaders) throw_unknown_version();
    return count;
  };
  std::string name(stored.sized());
  std::vector<std::string> enum_values(read_count());
  for (std::string& value : enum_values) value = stored.sized();
  std::vector<Coding> codings(read_count());
  size_t headers = enum_values.size();
  for (Coding& coding : codings) {
    coding = {static_cast<Coding::Method>(stored.byte()), std::string(stored.sized()), stored.byte(), stored.byte()};
    headers += 1 + coding.size_count;
    const bool is_known =
        coding.method == Coding::kTemplate ? Template(coding.skeleton).is_valid() : coding.method <= Coding::kRaw;
    if (!is_known || headers > kMaxHeaders || coding.min_size + coding.size_count > kSizeFollows) {
      throw_unknown_version();
    }
  }
  const bool has_tokens = std::ranges::count(codings, Coding::kTokens, &Coding::method) > 0;
  return {std::move(name), std::move(enum_values), std::move(codings),
          has_tokens ? std::make_unique<HuffmanTokens>(stored) : nullptr};
}

bool Column::can_decode(uint8_t header, Bytes payload) const {
  if (header < enum_values_.size()) return true;
  const Coding& coding = codings_[headers_[header].coding];
  return coding.method != Coding::kTemplate || Template(coding.skeleton).can_print(payload);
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

bool Column::encode(Bytes text, Buffer& out) const {
  if (text.size() > kMaxText) return false;
  const auto value = std::ranges::lower_bound(enum_values_, text, comes_before);
  if (value != enum_values_.end() && *value == text) {
    out.append_byte(static_cast<uint8_t>(value - enum_values_.begin()));
    return true;
  }
  Scratch payload;
  size_t header = enum_values_.size();
  for (const Coding& coding : codings_) {
    if (pack(coding, text, payload)) {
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

}  // namespace sardine::pack
