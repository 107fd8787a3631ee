#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "codec/lead.h"
#include "codec/template.h"

namespace sardine {

// What worked lately for one source of strings, so that most of them need no search. Any contents are safe.
struct TemplateHint {
  std::array<uint16_t, 2> recent{};
  uint32_t debt = 0;
  uint32_t skipped = 0;
};

// Learns templates from the strings that it is shown, numbers them, and counts the stored strings that use each.
// Its memory is bounded whatever it is shown.
class TemplateBook {
 public:
  static constexpr size_t kMaxTemplates = 4096;

  // A skeleton becomes a template once it would have saved this many bytes.
  explicit TemplateBook(uint16_t savings_to_learn) : savings_to_learn_(savings_to_learn) {}

  // Recoding shows the same strings again, which is no evidence that they recur.
  enum class Learn : uint8_t { kNo, kYes };

  // On success these append the coded text, lead first. The caller retains it, if it is kept.
  bool encode(Bytes text, TemplateHint& hint, Learn learn, Buffer& out);
  // For keys that end in a name: only the part up to a colon is shared.
  bool encode_prefix(Bytes text, Learn learn, Buffer& out);

  // With the template that `coded` has.
  bool encode_like(Bytes coded, Bytes text, Buffer& out) const { return append_coded(id_of(coded), text, out); }

  static bool owns(Bytes coded) { return lead::of(coded) >= lead::kWideTemplate && lead::of(coded) < lead::kHash; }
  void decode(Bytes coded, Buffer& out) const {
    Template(slots_[id_of(coded)].skeleton).print(coded.substr(lead::of(coded) < lead::kShortTemplate ? 2 : 1), out);
  }
  bool is_prefix_only(Bytes coded) const { return slots_[id_of(coded)].open_ended; }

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
  // How many were ever learned: when it rises, strings stored earlier may code better.
  uint64_t learned() const { return learned_; }

 private:
  static constexpr size_t kShortIds = lead::kHash - lead::kShortTemplate;

  struct Slot {
    Bytes skeleton;  // A key of `ids_`, or empty when the id is free.
    uint64_t uses = 0;
    bool open_ended = false;
    bool idle = false;
  };

  // A skeleton that is not yet a template. Rivals for a place cancel out, so that the frequent one wins it.
  struct Candidate {
    uint16_t fingerprint = 0;
    uint16_t savings = 0;
  };

  static size_t id_of(Bytes coded) {
    const size_t first = lead::of(coded);
    if (first >= lead::kShortTemplate) return first - lead::kShortTemplate;
    return (first - lead::kWideTemplate) << 8 | byte_at(coded, 1);
  }

  bool encode_with(size_t id, Bytes text, Buffer& out) const;
  bool append_coded(size_t id, Bytes text, Buffer& out) const;
  std::optional<uint16_t> find_or_learn(Bytes skeleton, Bytes text, Learn learn);
  bool has_paid_off(Bytes skeleton, Bytes text);

  uint16_t savings_to_learn_;
  std::vector<Slot> slots_;
  std::map<std::string, uint16_t, std::less<>> ids_;
  std::array<Candidate, 4096> candidates_{};
  size_t skeleton_bytes_ = 0;
  uint64_t learned_ = 0;
};

}  // namespace sardine
