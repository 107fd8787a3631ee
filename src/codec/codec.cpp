#include "codec/codec.h"

#include <algorithm>
#include <utility>

#include "base/numbers.h"
#include "base/spill_file.h"
#include "codec/zstd/zstd_model.h"

namespace sardine {
namespace {

using Learn = TemplateRegistry::Learn;

constexpr size_t kMinCompressedText = 4;
// Longer text repeats itself enough for zstd to be worth its microseconds.
constexpr size_t kMaxShortText = 1024;
// Up to this size, tokens that suit the text still beat zstd without a dictionary.
constexpr size_t kMaxTokenText = 4096;
// zstd's code and working memory take about half a megabyte. So it is left unused until kBytesToStartZstd of long text
// has compressed poorly without it, or until no tokens suit a single text of kTextToStartZstd bytes or more, which is
// about the size of a long string's chunk.
constexpr size_t kBytesToStartZstd = size_t{128} * 1024;
constexpr size_t kTextToStartZstd = 8000;
// Coded text of at most this size is assumed to be short text, without being measured.
constexpr size_t kMaxUnmeasuredCodedBytes = kMaxShortText / 4;
// Above this coded size, a Matcher compares the sizes of two texts before it decodes.
constexpr size_t kMaxBytesToDecodeAtOnce = kMaxShortText / 16;
constexpr size_t kShortModelIds = lead::kWideTemplate - lead::kShortModel;
constexpr uint64_t kTicksPerSecond = 10;

bool is_hardly_compressed(size_t coded_size, size_t text_size) { return coded_size * 8 > text_size * 7; }

// Without a dictionary, zstd rarely gets a few kilobytes of text down to three fifths.
bool beats_plain_zstd(size_t coded_size, size_t text_size) { return coded_size * 5 <= text_size * 3; }

bool is_integer(Bytes coded) { return lead::of(coded) == lead::kUnsigned || lead::of(coded) == lead::kNegative; }

ModelId model_of(Bytes coded) {
  const size_t first = lead::of(coded);
  if (first < lead::kWideModel || first >= lead::kWideTemplate) return kNoModel;
  if (first >= lead::kShortModel) return static_cast<ModelId>(first - lead::kShortModel);
  return static_cast<ModelId>((first - lead::kWideModel) << 8 | byte_at(coded, 1));
}

// Returns whether zstd or a model coded the text.
bool is_compressed(Bytes coded) { return lead::of(coded) >= lead::kZstd && lead::of(coded) < lead::kWideTemplate; }

std::pair<const TextModel&, Bytes> open_compressed(Bytes coded, const ModelRegistry& models) {
  if (lead::of(coded) == lead::kZstd) return {plain_zstd(), coded.substr(1)};
  return {models.get<TextModel>(model_of(coded)), coded.substr(lead::of(coded) < lead::kShortModel ? 2 : 1)};
}

Learner& text_learner(Kind& kind, size_t text_size) {
  return text_size > kMaxShortText ? kind.long_text : kind.short_text;
}

void append_integer(int64_t value, Buffer& out) {
  const auto bits = static_cast<uint64_t>(value);
  out.append_byte(value < 0 ? lead::kNegative : lead::kUnsigned);
  out.append_trimmed(value < 0 ? 0 - bits : bits);
}

void append_raw(Bytes text, Buffer& out) {
  char* to = out.extend(1 + text.size());
  *to = lead::kRaw;
  copy_bytes(to + 1, text);
}

}  // namespace

void Codec::encode_key(Bytes text, TemplateHint& hint, Buffer& out) {
  const size_t start = out.size();
  if (const auto number = parse_integer(text)) {
    append_integer(*number, out);
  } else if (!templates_.encode(text, hint, Learn::kYes, out)) {
    Learner* learner = key_learner(text);
    encode_name(text, learner, Learn::kYes, out);
    if (learner != nullptr) learner->wrote(text.size(), out.size() - start, [&](Buffer&) { return text; });
  }
  count_use(out.view().substr(start), +1);
}

Learner* Codec::key_learner(Bytes key) {
  return compresses() && key.size() >= kMinCompressedText && key.size() <= kMaxShortText ? &kinds_.of(key).keys
                                                                                         : nullptr;
}

// Codes a key that no template fits as a whole. It tries the learner's model, then a shared prefix, and then raw text.
void Codec::encode_name(Bytes text, const Learner* learner, Learn learn, Buffer& out) {
  if (learner != nullptr && encode_with(learner->model(), text, out)) return;
  if (!templates_.encode_prefix(text, learn, out)) append_raw(text, out);
}

bool Codec::recode_key(Bytes coded, Buffer& out) {
  if (is_integer(coded) || (TemplateRegistry::owns(coded) && !templates_.is_prefix_only(coded))) return false;
  Scratch scratch;
  const Bytes text = decode(coded, scratch);
  Learner* learner = key_learner(text);
  const bool tries_templates = pass_has_new_templates_ && !is_compressed(coded) && text.size() <= Template::kMaxText;
  if (!tries_templates || !templates_.encode(text, recoding_hint_, Learn::kNo, out)) {
    if (tries_templates || (learner != nullptr && learner->is_outdated(model_of(coded)))) {
      encode_name(text, learner, Learn::kNo, out);
    }
    if (learner != nullptr) learner->saw(out.empty() ? coded.size() : out.size(), [&](Buffer&) { return text; });
  }
  if (out.empty() || out.view() == coded || (is_short_of_memory() && out.size() > coded.size())) return false;
  count_use(out.view(), +1);
  count_use(coded, -1);
  return true;
}

void Codec::encode_value(Bytes text, Bytes key, Buffer& out) {
  note_touched(text);
  const size_t start = out.size();
  if (const auto number = parse_integer(text)) {
    append_integer(*number, out);
  } else if (Kind& kind = kinds_.of(key); !templates_.encode(text, kind.hint, Learn::kYes, out)) {
    if (!compresses() || text.size() < kMinCompressedText ||
        (text.size() > kMaxShortText && looks_incompressible(text))) {
      append_raw(text, out);
    } else {
      compress(text, kind, out);
      if (text.size() > kMaxShortText && is_hardly_compressed(out.size() - start, text.size())) {
        note_demand_for_zstd(text.size());
      }
      text_learner(kind, text.size()).wrote(text.size(), out.size() - start, [&](Buffer&) { return text; });
    }
  }
  count_value(out.view().substr(start), text.size(), +1);
}

void Codec::encode_integer(int64_t value, Buffer& out) {
  const size_t start = out.size();
  append_integer(value, out);
  retain(out.view().substr(start));
}

void Codec::encode_raw(Bytes text, Buffer& out) {
  const size_t start = out.size();
  append_raw(text, out);
  retain(out.view().substr(start));
}

void Codec::note_demand_for_zstd(size_t text_size) {
  if (bytes_wanting_zstd_ >= kBytesToStartZstd) return;
  bytes_wanting_zstd_ += text_size;
  if (bytes_wanting_zstd_ >= kBytesToStartZstd) note_edit(bytes_wanting_zstd_);
}

void Codec::compress(Bytes text, Kind& kind, Buffer& out) const {
  const size_t start = out.size();
  if (encode_with(text_learner(kind, text.size()).model(), text, out)) return;
  if (text.size() > kMaxShortText) {
    const bool started = bytes_wanting_zstd_ >= kBytesToStartZstd;
    const bool uses_zstd = started || text.size() >= kTextToStartZstd;
    const bool tokens = (text.size() <= kMaxTokenText || !started) && encode_with(kind.short_text.model(), text, out);
    if (tokens && (!started || beats_plain_zstd(out.size() - start, text.size()))) return;
    out.truncate(start);
    out.append_byte(lead::kZstd);
    if (uses_zstd && plain_zstd().encode(text, out)) return;
    out.truncate(start);
  }
  append_raw(text, out);
}

bool Codec::encode_with(ModelId model, Bytes text, Buffer& out) const {
  if (model == kNoModel) return false;
  const size_t start = out.size();
  if (model < kShortModelIds) {
    out.append_byte(static_cast<uint8_t>(lead::kShortModel + model));
  } else {
    out.append_byte(static_cast<uint8_t>(lead::kWideModel + (model >> 8)));
    out.append_byte(static_cast<uint8_t>(model));
  }
  const bool shorter = context_.models.get<TextModel>(model).encode(text, out);
  if (!shorter) out.truncate(start);
  return shorter;
}

void Codec::expand(Bytes coded, Buffer& out) const {
  if (TemplateRegistry::owns(coded)) {
    templates_.decode(coded, out);
  } else if (is_integer(coded)) {
    if (lead::of(coded) == lead::kNegative) out.append_byte('-');
    out.commit(print_unsigned(out.room(kMaxIntegerChars), read_trimmed(coded.substr(1))));
  } else {
    const auto [model, output] = open_compressed(coded, context_.models);
    model.decode(output, out);
  }
}

size_t Codec::text_size(Bytes coded) const {
  if (is_compressed(coded)) {
    const auto [model, output] = open_compressed(coded, context_.models);
    return model.text_size(output);
  }
  Scratch text;
  return decode(coded, text).size();
}

std::optional<int64_t> Codec::decode_integer(Bytes coded) const {
  if (lead::of(coded) == lead::kUnsigned) return static_cast<int64_t>(read_trimmed(coded.substr(1)));
  if (lead::of(coded) == lead::kNegative) return static_cast<int64_t>(0 - read_trimmed(coded.substr(1)));
  Scratch text;
  return parse_integer(decode(coded, text));
}

bool Codec::recode_value(Bytes coded, Bytes key, Buffer& out) {
  if (!recoding_budget_.admits() || is_integer(coded) || TemplateRegistry::owns(coded)) return false;
  recoding_budget_.charge(coded.size());
  Kind& kind = kinds_.of(key);
  // Most values are short and up to date, and measuring their text would be most of a recoding pass's cost.
  if (const ModelId used = model_of(coded);
      used != kNoModel && used == kind.short_text.model() && coded.size() <= kMaxUnmeasuredCodedBytes) {
    kind.short_text.saw(coded.size(), [&](Buffer& space) { return decode(coded, space); });
    return false;
  }
  const size_t size = text_size(coded);
  if (lead::of(coded) == lead::kRaw && size > kMaxShortText && looks_incompressible(coded)) return false;
  recoding_budget_.charge(size);
  const bool changed = improve(coded, size, kind, out);
  const Bytes stored = changed ? out.view() : coded;
  if (changed) {
    count_value(stored, size, +1);
    count_value(coded, size, -1);
  }
  if (size >= kMinCompressedText && !TemplateRegistry::owns(stored)) {
    text_learner(kind, size).saw(stored.size(), [&](Buffer& space) { return decode(stored, space); });
  }
  return changed;
}

bool Codec::improve(Bytes coded, size_t size, Kind& kind, Buffer& out) {
  const bool raw = lead::of(coded) == lead::kRaw;
  TemplateHint hint = kind.hint;
  if (raw && pass_has_new_templates_ && templates_.encode(coded.substr(1), hint, Learn::kNo, out)) return true;
  if (!compresses() || size < kMinCompressedText) return false;

  const ModelId used = model_of(coded);
  bool outdated = text_learner(kind, size).is_outdated(used);
  if (size > kMaxShortText && kind.long_text.model() == kNoModel) {
    const bool tokens_may_now_win =
        lead::of(coded) == lead::kZstd && size <= kMaxTokenText && kind.short_text.is_recoding();
    outdated = outdated || raw || tokens_may_now_win || (used != kNoModel && kind.short_text.is_outdated(used));
  }
  if (!outdated) return false;
  Scratch text;
  compress(decode(coded, text), kind, out);
  return is_short_of_memory() ? out.size() <= coded.size() && out.view() != coded : out.view() != coded;
}

bool Codec::Matcher::operator()(Bytes coded) {
  if (lead::of(coded) == lead::kRaw) return coded.substr(1) == text_;
  if (is_compressed(coded)) {
    // Long text is much quicker to measure than to decode.
    if (coded.size() > kMaxBytesToDecodeAtOnce && codec_.text_size(coded) != text_.size()) return false;
    Scratch text;
    return codec_.decode(coded, text) == text_;
  }
  // A template packs a text in one way only, so the text is packed once and compared as bytes.
  const Bytes coding = coded.substr(0, TemplateRegistry::owns(coded) && lead::of(coded) < lead::kShortTemplate ? 2 : 1);
  if (coding != Bytes(coding_.data(), coding.size())) {
    copy_bytes(coding_.data(), coding);
    packed_.clear();
    if (TemplateRegistry::owns(coded)) {
      codec_.templates_.encode_like(coded, text_, packed_);
    } else if (const auto number = parse_integer(text_)) {
      append_integer(*number, packed_);
    }
  }
  return coded == packed_.view();
}

void Codec::count_use(Bytes coded, int change) {
  if (TemplateRegistry::owns(coded)) {
    if (change > 0) {
      templates_.retain(coded);
    } else {
      templates_.release(coded);
    }
  } else if (const ModelId model = model_of(coded); model != kNoModel) {
    if (change > 0) {
      context_.models.retain(model);
    } else {
      context_.models.release(model);
    }
  }
}

void Codec::count_value(Bytes coded, size_t size, int change) {
  assert(lead::of(coded) < lead::kHash);
  count_use(coded, change);
  totals_.logical_bytes += change * static_cast<int64_t>(size);
  totals_.stored_bytes += change * static_cast<int64_t>(coded.size());
}

void Codec::tick() {
  for (const auto& kind : kinds_.all()) {
    for (Learner* learner : kind->learners()) learner->tick();
  }
  if (!keeps_unused_) context_.models.forget_unused();
  ++ticks_;
  if (ticks_ % kTicksPerSecond != 0 && !context_.eager) return;
  if (!keeps_unused_) templates_.forget_unused();
  kinds_.forget_unused(totals_.stored_bytes == 0);
  release_zstd_contexts();
  edits_.note_second();
}

// Even a full server needs a sample that is large enough to make a good model. One sample gets only a part of the
// training memory, because a few samples may be waiting at once.
void Codec::set_headroom(size_t headroom_bytes, size_t limit_bytes, size_t lendable_bytes) {
  context_.max_training_bytes = headroom_bytes / 4 + lendable_bytes;
  context_.max_sample_bytes = context_.max_training_bytes / 4;
  context_.is_short_of_memory = headroom_bytes < limit_bytes / 4;
  edits_.set_headroom(headroom_bytes, limit_bytes);
}

// Unused models are freed here too, because one snapshot may follow another with no tick between them.
void Codec::keep_unused(bool keeps) {
  keeps_unused_ = keeps;
  if (!keeps) context_.models.forget_unused();
}

bool Codec::has_edits_to_code() const { return compresses() && edits_.has_work(); }

bool Codec::wants_pass() const {
  if (templates_.learned() != templates_at_last_pass_) return true;
  if (compresses() && edits_.wants_pass(static_cast<size_t>(totals_.stored_bytes))) return true;
  return std::ranges::any_of(
      kinds_.all(), [](const auto& kind) { return std::ranges::any_of(kind->learners(), &Learner::wants_pass); });
}

bool Codec::is_busy() const {
  if (templates_.learned() != templates_at_last_pass_ || has_edits_to_code()) return true;
  return std::ranges::any_of(kinds_.all(),
                             [](const auto& kind) { return std::ranges::any_of(kind->learners(), &Learner::is_busy); });
}

void Codec::begin_pass() {
  pass_has_new_templates_ = templates_at_last_pass_ != templates_.learned();
  templates_at_last_pass_ = templates_.learned();
  if (has_edits_to_code()) note_demand_for_zstd(edits_.edited_bytes());
  edits_.note_pass_begun();
  for (const auto& kind : kinds_.all()) {
    for (Learner* learner : kind->learners()) learner->begin_pass();
  }
}

void Codec::end_pass() {
  for (const auto& kind : kinds_.all()) {
    for (Learner* learner : kind->learners()) learner->end_pass();
  }
}

}  // namespace sardine
