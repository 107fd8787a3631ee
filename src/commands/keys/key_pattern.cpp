#include "commands/keys/key_pattern.h"

#include "types/hash/hash.h"

namespace sardine {

KeyPattern::KeyPattern(Bytes pattern) : key_(pattern), star_(pattern.find('*')) {
  constexpr Bytes kArrow = "->";
  const size_t arrow = pattern.find(kArrow, star_);
  if (arrow != Bytes::npos) field_ = pattern.substr(arrow + kArrow.size());
  if (!field_.empty()) key_ = pattern.substr(0, arrow);
}

std::optional<Bytes> KeyPattern::look_up(Call& c, Bytes element, Buffer& scratch) const {
  if (!names_keys()) return key_ == "#" ? std::optional(element) : std::nullopt;
  Scratch key;
  for (const Bytes part : {key_.substr(0, star_), element, key_.substr(star_ + 1)}) key.append(part);
  const Any value = c.db.find<Any>(key.view());
  if (!value || value.type() != (field_.empty() ? Type::kString : Type::kHash)) return std::nullopt;

  // The text that is read may lie inside the temporary String or Hash, so it is copied while that object exists.
  const auto keep = [&](std::optional<Bytes> text) -> std::optional<Bytes> {
    if (!text) return std::nullopt;
    scratch.clear();
    scratch.append(*text);
    return scratch.view();
  };
  Scratch decoded;
  Storage& storage = c.keyspace.storage;
  if (field_.empty()) return keep(String(storage, value.cell(), key.view()).read(decoded));
  return keep(Hash(storage, value.cell(), key.view()).get(field_, decoded));
}

}  // namespace sardine
