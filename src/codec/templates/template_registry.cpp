#include "codec/templates/template_registry.h"

#include <algorithm>

#include "codec/templates/skeleton.h"

namespace sardine {
namespace {

// Examining a string adds its length to the hint's debt, and each string that fits a template takes kCreditPerHit off.
// Past kMaxDebt, only one string in each interval is examined. The interval is a prime, so that it does not fall into
// step with a writer's loop.
constexpr uint32_t kCreditPerHit = 400;
constexpr uint32_t kMaxDebt = 16'384;
constexpr uint32_t kSamplingInterval = 31;
constexpr uint32_t kIdSamplingInterval = 127;

// Random bytes often share a prefix shorter than this.
constexpr size_t kMinPrefixBytes = 2;

// This caps what one string counts for, so that a template needs many sightings however long it is.
constexpr size_t kMaxSavingsPerSighting = 32;

}  // namespace

bool TemplateRegistry::encode(Bytes text, TemplateHint& hint, Learn learn, Buffer& out) {
  if (text.size() > Template::kMaxText) return false;
  if (!encode_with(hint.recent[0], text, out)) {
    std::optional<uint16_t> id = hint.recent[1];
    if (!encode_with(*id, text, out)) {
      if (learn == Learn::kYes && hint.debt >= kMaxDebt) {
        ++hint.skipped;
        if (hint.skipped % kSamplingInterval != 0) return false;
      }
      hint.debt = std::min(hint.debt + static_cast<uint32_t>(text.size()), 2 * kMaxDebt);
      Scratch skeleton;
      id = infer_skeleton(text, skeleton) ? find_or_learn(skeleton.view(), text, learn) : std::nullopt;
      if (!id || !encode_with(*id, text, out)) return false;
    }
    hint.recent = {*id, hint.recent[0]};
  }
  hint.debt -= std::min(hint.debt, kCreditPerHit);
  ++hint.hits;
  if (learn == Learn::kYes && hint.hits % kIdSamplingInterval == 0) watch_first_id(text, hint);
  return true;
}

void TemplateRegistry::watch_first_id(Bytes text, TemplateHint& hint) {
  constexpr uint32_t kStreakToLearn = 4;
  Scratch skeleton;
  if (!infer_skeleton(text, skeleton, FirstId::kLiteral) || skeleton.view() == slots_[hint.recent[0]].skeleton) return;
  const auto fingerprint = static_cast<uint32_t>(std::hash<Bytes>()(skeleton.view()));
  hint.id_streak = fingerprint == hint.id_fingerprint ? hint.id_streak + 1 : 0;
  hint.id_fingerprint = fingerprint;
  if (hint.id_streak < kStreakToLearn) return;
  if (const std::optional<uint16_t> id = find_or_learn(skeleton.view(), text, Learn::kYes))
    hint.recent = {*id, hint.recent[0]};
}

bool TemplateRegistry::encode_prefix(Bytes text, Learn learn, Buffer& out) {
  if (text.size() > Template::kMaxText) return false;
  const auto through = [&](size_t colon) {
    if (colon < kMinPrefixBytes) return false;
    Scratch skeleton;
    Template::add_placeholder(skeleton, text.substr(0, colon + 1), {Placeholder::kRest});
    Template::end(skeleton, {});
    const auto id = find_or_learn(skeleton.view(), text, learn);
    return id && append_coded(*id, text, out);
  };
  const size_t first = text.find(':');
  if (first == Bytes::npos) return false;
  const size_t last = text.rfind(':');
  return through(last) || (first != last && through(first));
}

// A hint may hold the id of a template that was freed and replaced. An open-ended one would take every string, and
// hide the more specific templates.
bool TemplateRegistry::encode_with(size_t id, Bytes text, Buffer& out) const {
  if (id >= slots_.size() || slots_[id].skeleton.empty() || slots_[id].open_ended) return false;
  return append_coded(id, text, out);
}

bool TemplateRegistry::append_coded(size_t id, Bytes text, Buffer& out) const {
  const size_t start = out.size();
  if (id < kShortIds) {
    out.append_byte(static_cast<uint8_t>(lead::kShortTemplate + id));
  } else {
    out.append_byte(static_cast<uint8_t>(lead::kWideTemplate + (id >> 8)));
    out.append_byte(static_cast<uint8_t>(id));
  }
  const bool fits = Template(slots_[id].skeleton).pack(text, out);
  if (!fits) out.truncate(start);
  return fits;
}

std::optional<uint16_t> TemplateRegistry::find_or_learn(Bytes skeleton, Bytes text, Learn learn) {
  if (const auto known = ids_.find(skeleton); known != ids_.end()) return known->second;
  if (learn == Learn::kNo || ids_.size() == kMaxTemplates || !has_paid_off(skeleton, text)) return std::nullopt;

  const auto vacant = std::ranges::find_if(slots_, [](const Slot& slot) { return slot.skeleton.empty(); });
  const auto id = static_cast<uint16_t>(vacant - slots_.begin());
  if (vacant == slots_.end()) slots_.emplace_back();
  slots_[id] = {.skeleton = ids_.emplace(skeleton, id).first->first, .open_ended = Template(skeleton).is_open_ended()};
  skeleton_bytes_ += skeleton.size();
  ++learned_;
  return id;
}

bool TemplateRegistry::has_paid_off(Bytes skeleton, Bytes text) {
  Scratch fields;
  if (!Template(skeleton).pack(text, fields) || fields.size() >= text.size()) return false;
  const auto savings = static_cast<uint16_t>(std::min(text.size() - fields.size(), kMaxSavingsPerSighting));

  const size_t hash = std::hash<Bytes>()(skeleton);
  const auto fingerprint = static_cast<uint16_t>(hash >> 48);
  Candidate& candidate = candidates_[hash % candidates_.size()];
  if (candidate.fingerprint != fingerprint) {
    if (candidate.savings > savings) {
      candidate.savings -= savings;
      return false;
    }
    candidate = {.fingerprint = fingerprint};
  }
  candidate.savings += savings;
  if (candidate.savings < savings_to_learn_) return false;
  candidate = {};
  return true;
}

void TemplateRegistry::forget_unused() {
  for (Slot& slot : slots_) {
    if (slot.skeleton.empty() || slot.uses > 0) continue;
    if (slot.idle) {
      skeleton_bytes_ -= slot.skeleton.size();
      ids_.erase(ids_.find(slot.skeleton));
      slot = {};
    } else {
      slot.idle = true;
    }
  }
}

size_t TemplateRegistry::memory_bytes() const {
  constexpr size_t kMapNodeBytes = 80;
  return sizeof *this + slots_.capacity() * sizeof(Slot) + ids_.size() * kMapNodeBytes + skeleton_bytes_;
}

}  // namespace sardine
