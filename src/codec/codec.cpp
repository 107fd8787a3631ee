#include "codec/codec.h"

#include "base/ascii.h"
#include "base/numbers.h"

namespace sardine {
namespace {

using Learn = TemplateBook::Learn;

bool try_integer(Bytes text, Buffer& out) {
  const auto value = parse_integer(text);
  if (value) Codec::encode_integer(*value, out);
  return value.has_value();
}

}  // namespace

Kind& Codec::kind_of(Bytes key) {
  size_t hash = 0;
  for (const char c : key.substr(0, 32)) {
    if (!is_letter(c)) break;
    hash = hash * 31 + static_cast<uint8_t>(c);
  }
  return kinds_[hash % kinds_.size()];
}

void Codec::encode_key(Bytes text, TemplateHint& hint, Buffer& out) {
  if (try_integer(text, out) || templates_.encode(text, hint, Learn::kYes, out)) return;
  if (!templates_.encode_prefix(text, Learn::kYes, out)) encode_raw(text, out);
}

void Codec::encode_value(Bytes text, Kind& kind, Buffer& out) {
  if (!try_integer(text, out) && !templates_.encode(text, kind.hint, Learn::kYes, out)) encode_raw(text, out);
}

void Codec::encode_integer(int64_t value, Buffer& out) {
  const auto bits = static_cast<uint64_t>(value);
  out.append_byte(value < 0 ? lead::kNegative : lead::kUnsigned);
  out.append_trimmed(value < 0 ? 0 - bits : bits);
}

void Codec::encode_raw(Bytes text, Buffer& out) {
  char* to = out.extend(1 + text.size());
  *to = lead::kRaw;
  copy_bytes(to + 1, text);
}

void Codec::expand(Bytes coded, Buffer& out) const {
  if (TemplateBook::owns(coded)) {
    templates_.decode(coded, out);
    return;
  }
  if (lead::of(coded) == lead::kNegative) out.append_byte('-');
  out.commit(print_unsigned(out.room(kMaxIntegerChars), read_trimmed(coded.substr(1))));
}

std::optional<int64_t> Codec::decode_integer(Bytes coded) const {
  if (lead::of(coded) == lead::kUnsigned) return static_cast<int64_t>(read_trimmed(coded.substr(1)));
  if (lead::of(coded) == lead::kNegative) return static_cast<int64_t>(0 - read_trimmed(coded.substr(1)));
  Scratch text;
  return parse_integer(decode(coded, text));
}

bool Codec::recode_key(Bytes coded, Buffer& out) {
  const bool raw = lead::of(coded) == lead::kRaw;
  if (!raw && !(TemplateBook::owns(coded) && templates_.is_prefix_only(coded))) return false;
  Scratch scratch;
  const Bytes text = decode(coded, scratch);
  const bool fits =
      templates_.encode(text, recoding_hint_, Learn::kNo, out) || templates_.encode_prefix(text, Learn::kNo, out);
  return fits && keep_if_shorter(coded, out);
}

bool Codec::recode_value(Bytes coded, Kind& kind, Buffer& out) {
  TemplateHint hint = kind.hint;
  return lead::of(coded) == lead::kRaw && templates_.encode(coded.substr(1), hint, Learn::kNo, out) &&
         keep_if_shorter(coded, out);
}

bool Codec::keep_if_shorter(Bytes coded, Buffer& out) {
  const bool shorter = out.size() < coded.size();
  release(shorter ? coded : out.view());
  return shorter;
}

}  // namespace sardine
