#include "codec/text_coder.h"

#include "codec/lead.h"
#include "codec/zstd/zstd_model.h"

namespace sardine {
namespace {

// Even before zstd is in general use, it gets a text of about a long string's chunk that no grammar suits.
constexpr size_t kTextToStartZstd = 8000;
constexpr size_t kShortModelIds = lead::kWideTemplate - lead::kShortModel;

// Without a dictionary, zstd rarely gets a few kilobytes of text down to three fifths.
bool beats_plain_zstd(size_t coded_size, size_t text_size) { return coded_size * 5 <= text_size * 3; }

bool may_suit_zstd(size_t coded_size, Bytes text) {
  constexpr size_t kProbeBytes = 24;
  const size_t middle = text.size() / 2;
  return coded_size * 5 > text.size() && memmem(text.data(), middle, &text[middle], kProbeBytes) != nullptr;
}

}  // namespace

void append_raw(Bytes text, Buffer& out) {
  char* to = out.extend(1 + text.size());
  *to = lead::kRaw;
  copy_bytes(to + 1, text);
}

bool UsableModel::encode(Example value, Buffer& out) const {
  if (model == nullptr) return false;
  const size_t start = out.size();
  if (id < kShortModelIds) {
    out.append_byte(static_cast<uint8_t>(lead::kShortModel + id));
  } else {
    out.append_byte(static_cast<uint8_t>(lead::kWideModel + (id >> 8)));
    out.append_byte(static_cast<uint8_t>(id));
  }
  const bool shorter = model->encode(value.text, value.key, out);
  if (!shorter) out.truncate(start);
  return shorter;
}

bool LongTextCoder::encode(Example value, Buffer& out) const {
  const size_t start = out.size();
  const size_t size = value.text.size();
  if (for_long_text.encode(value, out)) return false;
  const bool has_grammar = for_short_text.encode(value, out);
  const size_t coded_size = has_grammar ? out.size() - start : size;
  const bool is_good = suits_model(coded_size, size) || (size <= kMaxGrammarText && beats_plain_zstd(coded_size, size));
  const bool wants_zstd = has_grammar && may_suit_zstd(coded_size, value.text);
  if (has_grammar && !wants_zstd && (is_good || !is_zstd_in_use)) return false;

  Scratch frame;
  if ((is_zstd_in_use || size >= kTextToStartZstd) && plain_zstd().encode(value.text, {}, frame) &&
      frame.size() < coded_size) {
    out.truncate(start);
    out.append_byte(lead::kZstd);
    out.append(frame.view());
  }
  if (out.size() == start) append_raw(value.text, out);
  return wants_zstd;
}

}  // namespace sardine
