#include "keys/slot_set.h"

#include <fmt/core.h>

#include <utility>

#include "base/numbers.h"

namespace sardine {

std::string SlotRange::text() const {
  return first == last ? std::to_string(first) : fmt::format("{}-{}", first, last);
}

std::optional<Slot> parse_slot(Bytes text) {
  const int64_t number = parse_integer(text).value_or(-1);
  if (number < 0 || std::cmp_greater_equal(number, kSlots)) return std::nullopt;
  return static_cast<Slot>(number);
}

std::optional<SlotRange> parse_slot_range(Bytes text) {
  const size_t dash = text.find('-');
  const std::optional<Slot> first = parse_slot(text.substr(0, dash));
  const std::optional<Slot> last = dash == Bytes::npos ? first : parse_slot(text.substr(dash + 1));
  if (!first || !last || *first > *last) return std::nullopt;
  return SlotRange{*first, *last};
}

void SlotSet::add(SlotRange range) {
  for (Slot slot = range.first; slot <= range.last; ++slot) add(slot);
}

SlotSet SlotSet::without(const SlotSet& other) const {
  SlotSet rest;
  for (size_t index = 0; index < words_.size(); ++index) rest.words_[index] = words_[index] & ~other.words_[index];
  return rest;
}

std::vector<SlotRange> SlotSet::ranges() const {
  std::vector<SlotRange> found;
  for_each([&](Slot slot) {
    if (!found.empty() && found.back().last + 1 == slot) {
      found.back().last = slot;
    } else {
      found.push_back({slot, slot});
    }
  });
  return found;
}

}  // namespace sardine
