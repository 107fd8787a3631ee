#include "codec/codec.h"

#include <algorithm>
#include <bitset>
#include <utility>

#include "base/numbers.h"
#include "base/spill_file.h"
#include "codec/zstd/zstd_model.h"

namespace sardine {
namespace {

using Learn = TemplateRegistry::Learn;

constexpr size_t kMinCompressedText = 2;
constexpr size_t kMinCompressedKey = 4;
// While compression is off, only text up to this size is coded.
constexpr size_t kMaxUncompressedText = 255;
// zstd's code and working memory take about half a megabyte. So it comes into general use only once this much long text
// has compressed poorly without it.
constexpr size_t kBytesToStartZstd = size_t{128} * 1024;
// Coded text of at most this size is assumed to be short text, without being measured.
constexpr size_t kMaxUnmeasuredCodedBytes = kMaxShortText / 4;
constexpr uint64_t kTicksPerSecond = 10;

bool is_hardly_compressed(size_t coded_size, size_t text_size) { return coded_size * 8 > text_size * 7; }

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

// Returns the learner that is responsible for a stored value. Long text counts as short if the model for short text
// suits it, so that a format whose sizes straddle the line needs only one model. That
// model also gets the first try at text that is not very long.
Learner& learner_of(Kind& kind, Bytes coded, size_t text_size) {
  if (text_size <=
      (kind.short_text.is_warming_up() && kind.long_text.model() == kNoModel ? kMaxGrammarText : kMaxShortText))
    return kind.short_text;
  const bool is_like_short =
      kind.long_text.model() == kNoModel && model_of(coded) != kNoModel && suits_model(coded.size(), text_size);
  return is_like_short ? kind.short_text : kind.long_text;
}

void report_write(Learner& learner, Example value, size_t stored_size) {
  learner.wrote(value.item_size(), stored_size, [&](Buffer& item) { return value.to_item(item); });
}

void append_integer(int64_t value, Buffer& out) {
  const auto bits = static_cast<uint64_t>(value);
  out.append_byte(value < 0 ? lead::kNegative : lead::kUnsigned);
  out.append_trimmed(value < 0 ? 0 - bits : bits);
}

}  // namespace

void Codec::encode_key(Bytes text, TemplateHint& hint, Buffer& out) {
  const size_t start = out.size();
  if (const auto number = parse_integer(text)) {
    append_integer(*number, out);
  } else if (!templates_.encode(text, hint, Learn::kYes, out)) {
    Learner* learner = key_learner(text);
    encode_name(text, learner, Learn::kYes, out);
    if (learner != nullptr) report_write(*learner, {.text = text}, out.size() - start);
  }
  count_use(out.view().substr(start), +1);
}

Learner* Codec::key_learner(Bytes key) {
  return compresses() && key.size() >= kMinCompressedKey && key.size() <= kMaxShortText ? &kinds_.of(key).keys
                                                                                        : nullptr;
}

// Codes a key that no template fits as a whole. It tries the learner's model, then a shared prefix, and then raw text.
void Codec::encode_name(Bytes text, const Learner* learner, Learn learn, Buffer& out) {
  if (learner != nullptr && usable(learner->model()).encode({.text = text}, out)) return;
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
    if (learner != nullptr)
      learner->saw(out.empty() ? coded.size() : out.size(),
                   [&](Buffer& item) { return Example{.text = text}.to_item(item); });
  }
  if (out.empty() || out.view() == coded || (is_short_of_memory() && out.size() > coded.size())) return false;
  count_use(out.view(), +1);
  count_use(coded, -1);
  return true;
}

void Codec::encode_value(Bytes text, Owner owner, Buffer& out) {
  note_touched(text);
  const size_t start = out.size();
  if (const auto number = parse_integer(text)) {
    append_integer(*number, out);
  } else if (!is_worth_coding(text)) {
    append_raw(text, out);
  } else {
    Kind& kind = kinds_.of(owner.key);
    const Example value = {owner.repeatable_key, text};
    compress(value, kind, out);
    note_compressed(value, out.view().substr(start), kind, owner.key);
  }
  count_value(out.view().substr(start), text.size(), +1);
}

bool Codec::is_worth_coding(Bytes text) const {
  if (text.size() < kMinCompressedText) return false;
  if (!compresses()) return text.size() <= kMaxUncompressedText;
  return text.size() <= kMaxShortText || !looks_incompressible(text);
}

void Codec::note_compressed(Example value, Bytes coded, Kind& kind, Bytes key) {
  const size_t size = value.text.size();
  Learner& learner = learner_of(kind, coded, size);
  if (&learner == &kind.long_text && is_hardly_compressed(coded.size(), size)) note_demand_for_zstd(size);
  report_write(learner, value, coded.size());
  note_stored(coded, key);
}

Codec::LentCoder Codec::lend_coder(Bytes key) {
  const LongTextCoder coder = long_text_coder(kinds_.of(key));
  return {coder, {context_.models.share(coder.for_long_text.id), context_.models.share(coder.for_short_text.id)}};
}

// A value must not take a model that has been replaced, since the pass that frees the model may be over.
bool Codec::accept(const LentCoder& lent, Bytes text, Owner owner, Bytes coded, bool wants_zstd) {
  Kind& kind = kinds_.of(owner.key);
  if (!compresses() || lent.coder != long_text_coder(kind)) return false;
  if (wants_zstd) note_demand_for_zstd(text.size());
  note_compressed({owner.repeatable_key, text}, coded, kind, owner.key);
  count_value(coded, text.size(), +1);
  return true;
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

// Random bytes would gain nothing from a kind of their own. Nearly all of a few of them are different.
void Codec::note_stored(Bytes coded, Bytes key) {
  constexpr size_t kProbeBytes = 32;
  constexpr size_t kMinDistinctIfRandom = 26;
  if (!kinds_.earns_credit(coded.size())) return;
  std::bitset<256> seen;
  for (const char c : coded.substr(coded.size() / 2, kProbeBytes)) seen.set(static_cast<uint8_t>(c));
  if (lead::of(coded) != lead::kRaw || seen.count() < kMinDistinctIfRandom) kinds_.credit(key, &Kind::short_text);
}

void Codec::note_demand_for_zstd(size_t text_size) {
  if (bytes_wanting_zstd_ >= kBytesToStartZstd) return;
  bytes_wanting_zstd_ += text_size;
  if (bytes_wanting_zstd_ >= kBytesToStartZstd) note_edit(bytes_wanting_zstd_);
}

void Codec::compress(Example value, Kind& kind, Buffer& out) {
  if (value.text.size() > kMaxShortText) {
    if (long_text_coder(kind).encode(value, out)) note_demand_for_zstd(value.text.size());
  } else if (!usable(kind.short_text.model()).encode(value, out)) {
    append_raw(value.text, out);
  }
}

UsableModel Codec::usable(ModelId id) const {
  if (id == kNoModel) return {};
  const auto& model = context_.models.get<TextModel>(id);
  return compresses() || !model.compresses() ? UsableModel{id, &model} : UsableModel();
}

LongTextCoder Codec::long_text_coder(const Kind& kind) const {
  return {usable(kind.long_text.model()), usable(kind.short_text.model()), bytes_wanting_zstd_ >= kBytesToStartZstd};
}

void Codec::expand(Bytes coded, Bytes key, Buffer& out) const {
  if (TemplateRegistry::owns(coded)) {
    templates_.decode(coded, out);
  } else if (is_integer(coded)) {
    if (lead::of(coded) == lead::kNegative) out.append_byte('-');
    out.commit(print_unsigned(out.room(kMaxIntegerChars), read_trimmed(coded.substr(1))));
  } else {
    const auto [model, output] = open_compressed(coded, context_.models);
    model.decode(output, key, out);
  }
}

Bytes Codec::decode_part(Bytes coded, size_t offset, size_t count, Buffer& scratch, Bytes key) const {
  Bytes text;
  if (is_compressed(coded)) {
    const auto [model, output] = open_compressed(coded, context_.models);
    scratch.clear();
    model.decode_part(output, key, {offset, offset + std::min(count, SIZE_MAX - offset)}, scratch);
    text = scratch.view();
  } else {
    text = decode(coded, scratch);
  }
  return text.substr(std::min(offset, text.size()), count);
}

size_t Codec::text_size(Bytes coded, Bytes key) const {
  if (is_compressed(coded)) {
    const auto [model, output] = open_compressed(coded, context_.models);
    return model.text_size(output, key);
  }
  Scratch text;
  return decode(coded, text).size();
}

size_t Codec::likely_text_size(Bytes coded) const {
  if (is_integer(coded))
    return (lead::of(coded) == lead::kNegative ? 1 : 0) + digits::count(read_trimmed(coded.substr(1)));
  const ModelId model = model_of(coded);
  return model == kNoModel ? text_size(coded) : context_.models.share_of_text(model, coded.size());
}

bool Codec::repeats_key(Bytes coded) const {
  return model_of(coded) != kNoModel && context_.models.get<Model>(model_of(coded)).repeats_key();
}

void Codec::outline(Bytes coded, Bytes key, Buffer& out) const {
  if (!is_compressed(coded)) return out.append(is_integer(coded) ? "<integer>" : "<raw>");
  Scratch text;
  open_compressed(coded, context_.models).first.outline(decode(coded, text, key), key, out);
}

bool Codec::recode_value(Bytes coded, Owner owner, Buffer& out) {
  if (!recoding_budget_.admits() || decode_integer(coded)) return false;
  recoding_budget_.charge(coded.size());
  note_stored(coded, owner.key);
  Kind& kind = kinds_.of(owner.key);
  const Bytes key = owner.repeatable_key;
  const auto show = [&](Learner& learner, Bytes stored) {
    learner.saw(stored.size(), [&](Buffer& item) {
      Scratch space;
      const Example value = {key, decode(stored, space, key)};
      recoding_budget_.charge(value.text.size());
      return value.to_item(item);
    });
  };
  // Most values are up to date, and decoding them would be most of a recoding pass's cost.
  const ModelId used = model_of(coded);
  if (used != kNoModel && used == kind.long_text.model()) {
    show(kind.long_text, coded);
    return false;
  }
  if (used != kNoModel && !kind.short_text.is_outdated(used) && coded.size() <= kMaxUnmeasuredCodedBytes &&
      !kind.long_text.is_outdated(used)) {
    show(kind.short_text, coded);
    return false;
  }

  Scratch space;
  // zstd and long codes know the size of their text without decoding it.
  const bool is_decoded =
      lead::of(coded) != lead::kZstd && (used == kNoModel || coded.size() <= kMaxUnmeasuredCodedBytes);
  const Bytes text = is_decoded ? decode(coded, space, key) : Bytes();
  const size_t size = is_decoded ? text.size() : text_size(coded, key);
  if (lead::of(coded) == lead::kRaw && !is_worth_coding(text)) return false;
  recoding_budget_.charge(size);
  if (is_outdated(coded, size, kind)) compress({key, is_decoded ? text : decode(coded, space, key)}, kind, out);
  const bool changed = !out.empty() && out.view() != coded && may_replace(coded, out.size());
  if (changed) {
    release(coded);
    count_value(out.view(), size, +1);
  }
  const Bytes stored = changed ? out.view() : coded;
  Learner& learner = learner_of(kind, stored, size);
  if (&learner == &kind.long_text && is_hardly_compressed(stored.size(), size)) note_demand_for_zstd(size);
  show(learner, stored);
  return changed;
}

// A value that grows lets its old model go. But a model that still suits many values far better is worth keeping.
bool Codec::may_replace(Bytes coded, size_t new_size) {
  if (new_size <= coded.size()) return true;
  if (is_short_of_memory()) return false;
  const ModelId used = model_of(coded);
  return used == kNoModel || new_size < 2 * coded.size() || context_.models.pay_to_leave(used, new_size - coded.size());
}

bool Codec::is_outdated(Bytes coded, size_t size, Kind& kind) const {
  const bool is_raw = lead::of(coded) == lead::kRaw;
  if (!compresses() && !is_raw) return false;
  const ModelId used = model_of(coded);
  if (size <= kMaxShortText) return kind.short_text.is_outdated(used);
  if (kind.long_text.is_outdated(used)) return true;
  if (kind.long_text.model() != kNoModel) return false;
  const bool grammar_may_now_win = lead::of(coded) == lead::kZstd && kind.short_text.is_recoding();
  return is_raw || grammar_may_now_win || (used != kNoModel && kind.short_text.is_outdated(used));
}

bool Codec::Matcher::operator()(Bytes coded) {
  if (lead::of(coded) == lead::kRaw) return coded.substr(1) == text_;
  // A coding packs a text in one way only, so short text is packed once and compared as bytes.
  if (text_.size() <= kMaxShortText && lead::of(coded) != lead::kZstd) return coded == coded_like(coded);
  Scratch text;
  return (lead::of(coded) != lead::kZstd || codec_.text_size(coded) == text_.size()) &&
         codec_.decode(coded, text) == text_;
}

Bytes Codec::Matcher::coded_like(Bytes coded) {
  const uint8_t first = lead::of(coded);
  const bool is_wide = (first >= lead::kWideModel && first < lead::kShortModel) ||
                       (first >= lead::kWideTemplate && first < lead::kShortTemplate);
  const Bytes coding = coded.substr(0, is_wide ? 2 : 1);
  if (coding == Bytes(coding_.data(), coding.size())) return packed_.view();
  copy_bytes(coding_.data(), coding);
  packed_.clear();
  if (TemplateRegistry::owns(coded)) {
    codec_.templates_.encode_like(coded, text_, packed_);
  } else if (is_compressed(coded)) {
    packed_.append(coding);
    if (!codec_.context_.models.get<TextModel>(model_of(coded)).encode(text_, {}, packed_)) packed_.clear();
  } else if (const auto number = parse_integer(text_)) {
    append_integer(*number, packed_);
  }
  return packed_.view();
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
  count_text(model_of(coded), size, coded.size(), change);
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
  context_.max_sample_bytes = context_.max_training_bytes / 5;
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
  // A pass that began while many samples wait for training would have room for few more.
  if (context_.survey_bytes > LearnerContext::kMaxSurveyBytes / 2) return false;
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
  // Values that have moved to a key of another kind may be what keeps an old model.
  const bool has_lingering_model = context_.models.note_pass();
  is_full_pass_ = has_edits_to_code() || kinds_.has_guests() || has_lingering_model;
  if (has_edits_to_code()) note_demand_for_zstd(edits_.edited_bytes());
  edits_.note_pass_begun();
  kinds_.forget_credits();
  context_.waiting_learners = context_.waiting_text_bytes = 0;
  for (const auto& kind : kinds_.all()) {
    for (const Learner* learner : kind->learners()) {
      if (!learner->wants_pass()) continue;
      ++context_.waiting_learners;
      context_.waiting_text_bytes += learner->known_text_bytes();
    }
  }
  for (const auto& kind : kinds_.all()) {
    for (Learner* learner : kind->learners()) learner->begin_pass();
  }
  pass_has_keys_ = pass_has_new_templates_ || is_full_pass_ ||
                   std::ranges::any_of(kinds_.all(), [](const auto& kind) { return kind->keys.has_work_in_pass(); });
}

bool Codec::pass_has_values_of(Bytes key) {
  if (is_full_pass_) return true;
  const Kind& kind = kinds_.of(key);
  return kind.short_text.has_work_in_pass() || kind.long_text.has_work_in_pass() || kind.rows.has_work_in_pass();
}

void Codec::end_pass() {
  for (const auto& kind : kinds_.all()) {
    for (Learner* learner : kind->learners()) learner->end_pass();
  }
  edits_.note_pass_ended(static_cast<size_t>(totals_.stored_bytes));
}

}  // namespace sardine
