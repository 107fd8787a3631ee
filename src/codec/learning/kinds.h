#pragma once

#include <array>
#include <unordered_map>

#include "codec/learning/learner.h"
#include "keys/kind.h"

namespace sardine {

// Holds what has been learned about one kind of key and about its values. Similar keys tend to have similar values.
struct Kind {
  // Each learner uses the model of its counterpart in `widest` until it has one of its own. `widest` may be null.
  Kind(LearnerContext& context, const Kind* widest);

  std::array<Learner*, 4> learners() { return {&keys, &short_text, &long_text, &rows}; }

  Learner keys;  // The learner for the keys that fit no template.
  Learner short_text;
  Learner long_text;
  Learner rows;
};

// Sorts keys into a bounded number of kinds, by the words in them that are not data. `user:7:bio` is of the family
// `user` and the kind `user…bio`, and `app:page:7` is of the kind `app:page`. A key's kind affects only how well it is
// coded.
//
// Such a word may be data after all, like a tenant's name. So only the first few names get a kind at once. Any other is
// a guest of a wider kind, until it has stored so much that a model of its own may pay.
class Kinds {
 public:
  static constexpr size_t kMaxKinds = 4096;
  static constexpr size_t kFreeKinds = 32;
  static constexpr size_t kFreeKindsInFamily = 12;

  explicit Kinds(LearnerContext& context);

  // Returns the key's kind, and creates it if it is new and there is room. The reference is good until forget_unused().
  Kind& of(Bytes key);
  // Returns whether storing this many bytes earns a guest a credit. If so, pass its key to credit(), with the learner
  // that is responsible for those bytes. Enough credits earn the key's name a kind.
  bool earns_credit(size_t bytes) { return has_guests_ && random_.below(kBytesPerCredit) < bytes; }
  void credit(Bytes key, Learner Kind::* learner);
  bool has_guests() const { return has_guests_; }
  // Call this before a recoding pass, which reports all that is stored again.
  void forget_credits() { credits_.clear(); }
  const std::vector<std::unique_ptr<Kind>>& all() const { return kinds_; }

  // Forgets the kinds whose learners are all unused, if `even_with_room` is set or if there is no room for new kinds.
  void forget_unused(bool even_with_room);

 private:
  // A guest gets a credit, at random, for about every so many bytes.
  static constexpr size_t kBytesPerCredit = 2048;
  static constexpr uint8_t kCreditsForKind = 4;

  // A name has the hash of the key's first word in its high half, and that of its qualifier and suffix in the low half.
  using Name = uint64_t;

  static Name name_of(Bytes key);
  // Returns the key's name, and keeps it for keys that are like this one.
  Name remember(Bytes key);
  static Name family_of(Name name) { return name >> 32 << 32; }
  // Returns the kind with this name, which it creates if that is free, or else a wider kind.
  Kind& find(Name name);
  Kind& add(Name name);

  LearnerContext& context_;
  // These two vectors are parallel. Their first item is the widest kind, which takes any key.
  std::vector<Name> names_;
  std::vector<std::unique_ptr<Kind>> kinds_;
  std::unordered_map<Name, Kind*> by_name_;
  // These two cache the last result of of().
  Name last_name_ = 0;
  Kind* last_kind_ = nullptr;

  bool has_guests_ = false;
  std::unordered_map<Name, uint8_t> credits_;
  Random random_{1};
  KeyLikeness last_key_;
  Name last_key_name_ = 0;
};

}  // namespace sardine
