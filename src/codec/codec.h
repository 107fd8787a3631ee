#pragma once

#include "base/numbers.h"
#include "base/packing_settings.h"
#include "codec/learning/edit_policy.h"
#include "codec/learning/kinds.h"
#include "codec/learning/recoding_budget.h"
#include "codec/templates/template_registry.h"
#include "codec/text_coder.h"

namespace sardine {

// Names the key of the value that a text belongs to. The key's kind says what the text is likely to resemble.
struct Owner {
  Bytes key;
  // The text may repeat parts of this, and can then be decoded only with it. It is the key, the name of a field, or
  // nothing. It is never the key for the elements of a value that may be large, since a new key means coding them
  // again.
  Bytes repeatable_key{};
};

// Turns any bytes into a shorter coded form and back, without loss. It learns from what it codes: templates for
// keys, and models for values and for the keys that fit no template.
//
// Coded text refers to templates and models, which are freed when they are no longer used. So each result of encoding
// counts as one use, and must be released when it is dropped. A copy of coded text must be retained.
//
// A recoding pass goes over everything stored, and codes it again with newer templates and models. A survey is a sample
// of the stored text, which is taken during such a pass.
class Codec {
 public:
  // An `eager` codec learns from very little evidence, so that tests meet every coding. `settings` must outlive the
  // codec.
  explicit Codec(bool eager = false, const PackingSettings& settings = kDefaultPacking)
      : templates_(eager ? 16 : 512), context_(settings, eager), kinds_(context_), edits_(eager) {}

  // Returns the original text. The view points into `coded` or into `scratch`, which may be overwritten. `key` is the
  // owner's repeatable key.
  Bytes decode(Bytes coded, Buffer& scratch, Bytes key = {}) const {
    if (lead::of(coded) == lead::kRaw) return coded.substr(1);
    scratch.clear();
    expand(coded, key, scratch);
    return scratch.view();
  }

  // Does the same for up to `count` bytes from `offset`, which is quicker than decoding all of a long text.
  Bytes decode_part(Bytes coded, size_t offset, size_t count, Buffer& scratch, Bytes key = {}) const;

  // Appends the coded key to `out`. Keys use only the codings that are quick to decode, since every lookup decodes a
  // key.
  void encode_key(Bytes text, TemplateHint& hint, Buffer& out);
  // Returns true, with the new form in `out`, if the key should be recoded with a newer template or model. The old form
  // is then released, and the new one retained. `out` must be empty at the start.
  bool recode_key(Bytes coded, Buffer& out);
  void retain_key(Bytes coded) { count_use(coded, +1); }
  void release_key(Bytes coded) { count_use(coded, -1); }

  // Appends the coded form of a value, or of a part of one, to `out`.
  void encode_value(Bytes text, Owner owner, Buffer& out);
  // Returns whether encode_value() would try to compress this text.
  bool is_worth_coding(Bytes text) const;

  // These two do the work of encode_value() for long text, around another thread's call of `coder.encode()`.
  struct LentCoder {
    LongTextCoder coder;
    std::array<std::shared_ptr<const Model>, 2> kept_alive;
  };
  LentCoder lend_coder(Bytes key);
  // Counts the result as one use, and returns true. Returns false if the result must be dropped because the key's
  // models have changed. `wants_zstd` is what the coder returned.
  bool accept(const LentCoder& lent, Bytes text, Owner owner, Bytes coded, bool wants_zstd);

  // Appends the coded form of the integer's decimal text.
  void encode_integer(int64_t value, Buffer& out);
  // Appends the text behind a lead, without compressing it.
  void encode_raw(Bytes text, Buffer& out);
  // Returns true, with the new form in `out`, if the value should be recoded with a newer model. The old
  // form is then released, and the new one retained. `out` must be empty at the start. A recoding pass calls this for
  // every stored value, which also lets a survey sample the value.
  bool recode_value(Bytes coded, Owner owner, Buffer& out);
  // These add and remove one use of a coded value, and update totals(). They do not decode what a model has coded.
  void retain(Bytes coded) { count_value(coded, likely_text_size(coded), +1); }
  void release(Bytes coded) { count_value(coded, likely_text_size(coded), -1); }

  // Returns the size of the original text.
  size_t text_size(Bytes coded, Bytes key = {}) const;
  // Returns the value as a number, or nothing if its text is not an integer as Redis spells them.
  // An integer is never given to a model, but an edit may leave one raw.
  static std::optional<int64_t> decode_integer(Bytes coded) {
    if (lead::of(coded) == lead::kUnsigned) return static_cast<int64_t>(read_trimmed(coded.substr(1)));
    if (lead::of(coded) == lead::kNegative) return static_cast<int64_t>(0 - read_trimmed(coded.substr(1)));
    if (lead::of(coded) != lead::kRaw) return std::nullopt;
    return parse_integer(coded.substr(1));
  }
  // Returns whether the text may repeat its owner's key.
  bool repeats_key(Bytes coded) const;
  // Appends a description for users of how the text is coded.
  void outline(Bytes coded, Bytes key, Buffer& out) const;

  // Returns whether two coded values are equal exactly if their texts are. That is so if the same model coded both,
  // since a model packs a text in one way only. They must not repeat a key.
  static bool are_coded_alike(Bytes one, Bytes other) {
    const uint8_t first = lead::of(one);
    const bool is_wide_model = first >= lead::kWideModel && first < lead::kShortModel;
    return first == lead::of(other) && first != lead::kZstd && (!is_wide_model || one[1] == other[1]);
  }

  // Compares one text with many coded texts, mostly without decoding them. They must not repeat a key. The text must
  // outlive the matcher.
  class Matcher {
   public:
    Matcher(const Codec& codec, Bytes text) : codec_(codec), text_(text) {}

    // Returns whether `coded` decodes to the text.
    bool operator()(Bytes coded);

   private:
    // Returns the text, coded in the same way as `coded`, or nothing if it cannot be.
    Bytes coded_like(Bytes coded);

    const Codec& codec_;
    Bytes text_;
    std::array<char, 2> coding_{lead::kRaw};  // What the last coded text started with.
    Scratch packed_;                          // The text in that coding, or nothing if it does not fit.
  };

  // Reports that this many bytes were added to raw text, which a recoding pass should code once the editing stops.
  void note_edit(size_t bytes) { edits_.note_edit(bytes); }

  // Returns the learner for the rows of this key's kind. The caller codes rows itself, with the learner's model. The
  // reference is good until the next tick().
  Learner& row_learner(Bytes key) { return kinds_.of(key).rows; }
  // Reports bytes of a row that have been written for this key, or that a recoding pass has found there.
  void note_stored_row(Bytes key, size_t stored_size) {
    if (kinds_.earns_credit(stored_size)) kinds_.credit(key, &Kind::rows);
  }
  bool compresses() const { return context_.settings.compression; }
  ModelRegistry& models() { return context_.models; }

  // Counts the values that are held in coded form, by the size of their text and by their coded size. Once values
  // have been dropped, the first is an estimate.
  struct Totals {
    int64_t logical_bytes = 0;
    int64_t stored_bytes = 0;
  };
  const Totals& totals() const { return totals_; }
  // Adds text to the totals, or takes it off if `change` is -1. `model` is the one that coded it, or kNoModel.
  void count_text(ModelId model, size_t text_size, size_t stored_size, int change) {
    if (model != kNoModel) context_.models.count_text(model, text_size, stored_size, change);
    totals_.logical_bytes += change * static_cast<int64_t>(text_size);
    totals_.stored_bytes += change * static_cast<int64_t>(stored_size);
  }

  // Starts using newly trained models, and frees what is no longer used. Call it about ten times a second, and never
  // while coding.
  void tick();

  // While this is on, unused templates and models are not freed, since a snapshot may still read text that they coded.
  void keep_unused(bool keeps);
  // Reports how much memory is left, and what the memory limit is. With little left, samples are smaller, edits are
  // coded sooner, and nothing is recoded into a larger form. Training may take `lendable_bytes` in addition to a
  // quarter of the memory that is left.
  void set_headroom(size_t headroom_bytes, size_t limit_bytes, size_t lendable_bytes);
  // Returns the memory that the running trainings will take at their peak.
  size_t training_bytes() const { return context_.training_bytes; }
  bool is_short_of_memory() const { return context_.is_short_of_memory; }
  // Returns whether a survey or a training holds memory, which it will soon give back.
  bool is_learning() const { return context_.survey_bytes > 0 || context_.trainings > 0; }

  // Returns whether a recoding pass is due. Between begin_pass() and end_pass(), the pass gives everything stored to
  // recode_key() and recode_value(), so that they can sample and recode it.
  bool wants_pass() const;
  void begin_pass();
  void end_pass();
  // These return whether the pass has anything to do with this key's value, and with keys and the names of fields. It
  // may skip what it has not.
  bool pass_has_values_of(Bytes key);
  bool pass_has_keys() const { return pass_has_keys_; }
  // Returns how many learners wanted the last pass.
  size_t learners_in_pass() const { return context_.waiting_learners; }
  RecodingBudget& recoding_budget() { return recoding_budget_; }
  // Returns whether more learning or recoding passes are to come, even if nothing more is written.
  bool is_busy() const;

  const TemplateRegistry& templates() const { return templates_; }
  // Returns the memory that the templates and models take.
  size_t memory_bytes() const { return templates_.memory_bytes() + context_.models.memory_bytes(); }

 private:
  // Returns the learner for keys of this kind, or null if compression is off or the key is too short or too long.
  Learner* key_learner(Bytes key);
  // Appends a key that no template fits as a whole. It tries the model of `learner`, which may be null, then a template
  // for the key's prefix, and then raw text.
  void encode_name(Bytes text, const Learner* learner, TemplateRegistry::Learn learn, Buffer& out);
  // Reports a value that has been written or found, which may earn its key a kind.
  void note_stored(Bytes coded, Bytes key);
  // Counts text that zstd might have coded better. Once there is enough, zstd comes into general use, and that text is
  // reported as edited so that a recoding pass codes it.
  void note_demand_for_zstd(size_t text_size);
  // Appends the text as one of the kind's models or zstd codes it, or raw if none of them is of use.
  void compress(Example value, Kind& kind, Buffer& out);
  // Tells the kind's learners of a value that compress() has coded.
  void note_compressed(Example value, Bytes coded, Kind& kind, Bytes key);
  // Returns no model for kNoModel, or for a model that is turned off.
  UsableModel usable(ModelId id) const;
  LongTextCoder long_text_coder(const Kind& kind) const;
  // Appends the original text. `coded` must not be raw.
  void expand(Bytes coded, Bytes key, Buffer& out) const;
  // Returns the size of the original text, or an estimate if a model coded it.
  size_t likely_text_size(Bytes coded) const;
  // Returns whether a newer model may suit a value better. `size` is the size of its text.
  bool is_outdated(Bytes coded, size_t size, Kind& kind) const;
  bool may_replace(Bytes coded, size_t new_size);
  // Adds one use of the template or model that `coded` refers to, or removes one if `change` is -1.
  void count_use(Bytes coded, int change);
  // Does what count_use() does, and updates totals(). `size` is the size of the original text.
  void count_value(Bytes coded, size_t size, int change);
  bool has_edits_to_code() const;

  TemplateRegistry templates_;
  LearnerContext context_;
  Kinds kinds_;
  EditPolicy edits_;
  Totals totals_;

  RecodingBudget recoding_budget_;
  bool keeps_unused_ = false;
  // recode_key() uses this hint for all keys.
  TemplateHint recoding_hint_;
  // This is how many templates had ever been learned when the last recoding pass began.
  uint64_t templates_at_last_pass_ = 0;
  bool pass_has_new_templates_ = false;
  bool pass_has_keys_ = true;
  bool is_full_pass_ = true;
  // This is the text that note_demand_for_zstd() has counted.
  size_t bytes_wanting_zstd_ = 0;
  uint64_t ticks_ = 0;
};

}  // namespace sardine
