#pragma once

#include "base/packing_settings.h"
#include "codec/kinds.h"
#include "codec/walk_budget.h"

namespace sardine {

// Turns any bytes into a shorter coded form and back, exactly, learning as it goes.
//
// Coded text refers to things learned, which are freed when no longer used. So each result of encoding counts as one
// use, and must be released when it is dropped; a copy must be retained.
class Codec {
 public:
  // `eager` learns from next to no evidence, so that tests meet every coding.
  explicit Codec(bool eager = false, const PackingSettings& settings = kDefaultPacking)
      : templates_(eager ? 16 : 512), workshop_(settings, eager), kinds_(workshop_) {}

  // The result lies in `coded` or in `scratch`, which is overwritten.
  Bytes decode(Bytes coded, Buffer& scratch) const {
    if (lead::of(coded) == lead::kRaw) return coded.substr(1);
    scratch.clear();
    expand(coded, scratch);
    return scratch.view();
  }

  // Keys use only the codings that are quick to decode, since every lookup does that. Encoding appends to `out`.
  void encode_key(Bytes text, TemplateHint& hint, Buffer& out);
  // If what has been learned since codes it better, puts that in the empty `out`, and moves the use over to it.
  bool recode_key(Bytes coded, Buffer& out);
  void release_key(Bytes coded) { count_use(coded, -1); }

  // Values, and the parts of values. `key` is that of the whole value, and says what the text is likely to resemble.
  void encode_value(Bytes text, Bytes key, Buffer& out);
  void encode_integer(int64_t value, Buffer& out);
  void encode_raw(Bytes text, Buffer& out);
  // A walk shows this every value. Otherwise it is as recode_key().
  bool recode_value(Bytes coded, Bytes key, Buffer& out);
  void retain(Bytes coded) { count_value(coded, text_size(coded), +1); }
  void release(Bytes coded) { count_value(coded, text_size(coded), -1); }

  size_t text_size(Bytes coded) const;
  // The value, if its text is an integer as Redis spells them.
  std::optional<int64_t> decode_integer(Bytes coded) const;

  // Tells whether coded text is this text, mostly without decoding it: for searching among many.
  class Matcher {
   public:
    Matcher(const Codec& codec, Bytes text) : codec_(codec), text_(text) {}

    bool operator()(Bytes coded);

   private:
    const Codec& codec_;
    Bytes text_;
    std::array<char, 2> coding_{lead::kRaw};  // What the last coded text started with.
    Scratch packed_;                          // The text in that coding, or nothing if it does not fit.
  };

  // Says that this many bytes were added to raw text, which a walk should code once the editing stops.
  void note_edit(size_t bytes) { edited_bytes_ += bytes; }

  // For rows, whose holder codes them. The reference is good until the next tick().
  Learner& row_learner(Bytes key) { return kinds_.of(key).rows; }
  bool compresses() const { return workshop_.settings.compression; }
  ModelShelf& models() { return workshop_.shelf; }

  // The values held in coded form: the size of their text, and what they take.
  struct Totals {
    int64_t logical_bytes = 0;
    int64_t stored_bytes = 0;
  };
  Totals& totals() { return totals_; }

  // Call about ten times a second, and never while coding. It takes up new models and frees what has gone unused.
  void tick();

  // While this is on, templates and models stay when their last use goes, since a snapshot may still read that use.
  void keep_unused(bool keeps);
  // Says how much memory is left, and what the whole may come to. With little left, samples are smaller, edits are
  // coded sooner, and nothing is recoded into a larger form.
  // Learning may borrow `lendable_bytes` beside a part of the headroom.
  void set_headroom(size_t headroom_bytes, size_t limit_bytes, size_t lendable_bytes);
  // What the training that has begun will take at its peak.
  size_t training_bytes() const { return workshop_.training_bytes; }
  bool is_short_of_memory() const { return workshop_.is_short_of_memory; }
  // Whether a survey or a training holds memory, which it will soon give back.
  bool is_learning() const { return workshop_.surveys > 0 || workshop_.trainings > 0; }

  // A walk shows recode_key() and recode_value() everything stored, so that they can sample and recode it.
  bool wants_walk() const;
  void begin_walk();
  void end_walk();
  WalkBudget& walk_budget() { return walk_budget_; }
  // Whether more walks are to come even if nothing more is written.
  bool is_busy() const;

  const TemplateBook& templates() const { return templates_; }
  size_t memory_bytes() const { return templates_.memory_bytes() + workshop_.shelf.memory_bytes(); }

 private:
  Learner* key_learner(Bytes key);
  void encode_name(Bytes text, const Learner* learner, TemplateBook::Learn learn, Buffer& out);
  void note_wish_for_zstd(size_t text_size);
  void compress(Bytes text, Kind& kind, Buffer& out) const;
  bool encode_with(ModelId model, Bytes text, Buffer& out) const;
  void expand(Bytes coded, Buffer& out) const;
  bool improve(Bytes coded, size_t size, Kind& kind, Buffer& out);
  void count_use(Bytes coded, int change);
  void count_value(Bytes coded, size_t size, int change);
  bool has_edits_to_code() const;

  TemplateBook templates_;
  Workshop workshop_;
  Kinds kinds_;
  Totals totals_;

  WalkBudget walk_budget_;
  bool keeps_unused_ = false;
  TemplateHint recoding_hint_;
  uint64_t templates_at_last_walk_ = 0;
  bool walk_has_new_templates_ = false;
  size_t bytes_wanting_zstd_ = 0;
  size_t edited_bytes_ = 0;
  size_t max_edited_bytes_ = SIZE_MAX;
  size_t edited_bytes_at_last_second_ = 0;
  bool edits_have_paused_ = false;
  uint64_t ticks_ = 0;
};

}  // namespace sardine
