#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codec/lead.h"
#include "codec/templates/template.h"

namespace sardine {

// Remembers the templates that lately fitted one source of strings, so that most strings need no search. A stale hint
// is harmless, whatever it contains.
struct TemplateHint {
  // These are the ids of the two templates that fitted last, the latest first.
  std::array<uint16_t, 2> recent{};
  uint32_t debt = 0;     // The bytes that were searched, less a credit for each string that fitted.
  uint32_t skipped = 0;  // The searches that came up while the debt was over its limit.
  // These count the strings that fitted, and say how many sampled ones in a row had the same first id.
  uint32_t hits = 0;
  uint32_t id_fingerprint = 0;
  uint32_t id_streak = 0;
};

// Learns templates from the strings that it is shown, gives each template an id, and counts the stored strings that use
// each. Its memory is bounded whatever it is shown.
class TemplateRegistry {
 public:
  static constexpr size_t kMaxTemplates = 4096;

  // A skeleton is the byte string that defines a template. It is learned once it would have saved this many bytes.
  explicit TemplateRegistry(uint16_t savings_to_learn) : savings_to_learn_(savings_to_learn) {}

  // Says whether a string counts towards new templates. Recoding uses kNo, since seeing the same strings again is no
  // evidence that they recur.
  enum class Learn : uint8_t { kNo, kYes };

  // Appends the coded text, lead first, and returns true if a template fits. The caller must retain() the result if it
  // keeps it.
  bool encode(Bytes text, TemplateHint& hint, Learn learn, Buffer& out);
  // Codes a key that ends in a name, with a template for only the part up to a colon. It appends and returns in the
  // same way as encode().
  bool encode_prefix(Bytes text, Learn learn, Buffer& out);

  // Appends `text` coded with the template that `coded` uses, and returns true if it fits.
  bool encode_like(Bytes coded, Bytes text, Buffer& out) const { return append_coded(id_of(coded), text, out); }

  // Returns whether a template coded the text. The other functions that take `coded` require that.
  static bool owns(Bytes coded) { return lead::of(coded) >= lead::kWideTemplate && lead::of(coded) < lead::kHash; }
  // Appends the original text.
  void decode(Bytes coded, Buffer& out) const {
    Template(slots_[id_of(coded)].skeleton).print(coded.substr(lead::of(coded) < lead::kShortTemplate ? 2 : 1), out);
  }
  // Returns whether the text was coded by encode_prefix().
  bool is_prefix_only(Bytes coded) const { return slots_[id_of(coded)].open_ended; }

  // These count the stored strings that use the template of `coded`.
  void retain(Bytes coded) {
    Slot& slot = slots_[id_of(coded)];
    ++slot.uses;
    slot.idle = false;
  }
  void release(Bytes coded) {
    assert(slots_[id_of(coded)].uses > 0);
    --slots_[id_of(coded)].uses;
  }

  // Frees the templates that nothing has used since the last call.
  void forget_unused();

  size_t size() const { return ids_.size(); }
  size_t memory_bytes() const;
  // Returns how many templates were ever learned. When it rises, strings that were stored earlier may code better.
  uint64_t learned() const { return learned_; }

 private:
  static constexpr size_t kShortIds = lead::kHash - lead::kShortTemplate;

  struct Slot {
    Bytes skeleton;  // A key of `ids_`, or empty when the id is free.
    uint64_t uses = 0;
    // This is true if the template is a prefix followed by anything.
    bool open_ended = false;
    // This is true if nothing has used the template since the last forget_unused().
    bool idle = false;
  };

  // Tracks a skeleton that is not yet a template. Skeletons that hash to the same candidate subtract from each other's
  // savings, so that the most frequent of them keeps the candidate.
  struct Candidate {
    // These bits of the skeleton's hash say which skeleton has the candidate.
    uint16_t fingerprint = 0;
    uint16_t savings = 0;
  };

  static size_t id_of(Bytes coded) {
    const size_t first = lead::of(coded);
    if (first >= lead::kShortTemplate) return first - lead::kShortTemplate;
    return (first - lead::kWideTemplate) << 8 | byte_at(coded, 1);
  }

  // Does what append_coded() does, for an id that may be stale. It also returns false if the id is free or its template
  // is open-ended.
  bool encode_with(size_t id, Bytes text, Buffer& out) const;
  // Looks at the first id of a string that fitted. If it is always the same, the hint gets a template that includes it.
  void watch_first_id(Bytes text, TemplateHint& hint);
  // Appends the lead and the packed fields. Returns false, and appends nothing, if the text does not fit the template.
  bool append_coded(size_t id, Bytes text, Buffer& out) const;
  // Returns the id of the template with this skeleton. A new skeleton is learned if `learn` allows it, there is room,
  // and it has paid off. Otherwise the result is nothing.
  std::optional<uint16_t> find_or_learn(Bytes skeleton, Bytes text, Learn learn);
  // Credits the skeleton with what it would save on this text. Returns whether it has now saved enough to be learned.
  bool has_paid_off(Bytes skeleton, Bytes text);

  uint16_t savings_to_learn_;
  std::vector<Slot> slots_;
  // This maps each template's skeleton to its id, which is its index in `slots_`.
  std::map<std::string, uint16_t, std::less<>> ids_;
  std::array<Candidate, 4096> candidates_{};
  size_t skeleton_bytes_ = 0;
  uint64_t learned_ = 0;
};

}  // namespace sardine
