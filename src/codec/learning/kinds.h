#pragma once

#include <array>

#include "codec/learning/learner.h"
#include "codec/templates/template_registry.h"

namespace sardine {

// Holds what has been learned about one kind of key and about its values. Similar keys tend to have similar values.
struct Kind {
  explicit Kind(LearnerContext& context);

  std::array<Learner*, 4> learners() { return {&keys, &short_text, &long_text, &rows}; }

  // This remembers the templates that lately fitted the kind's values.
  TemplateHint hint;
  Learner keys;  // The learner for the keys that fit no template.
  Learner short_text;
  Learner long_text;
  Learner rows;
};

// Sorts keys into a bounded number of kinds, by the words in them that are not data. `user:7:bio` is of the family
// `user` and the kind `user…bio`, and `app:page:7` is of the kind `app:page`. Such a word may be data after all, so the
// kinds in a family are limited too. Keys beyond either limit share a wider kind. A key's kind affects only how well it
// is coded.
class Kinds {
 public:
  static constexpr size_t kMaxKinds = 128;
  static constexpr size_t kMaxKindsInFamily = 12;

  explicit Kinds(LearnerContext& context);

  // Returns the key's kind, and creates it if it is new and there is room. The reference is good until forget_unused().
  Kind& of(Bytes key);
  const std::vector<std::unique_ptr<Kind>>& all() const { return kinds_; }

  // Makes room for new kinds by forgetting those whose learners are all unused. It acts if `even_with_room` is set, or
  // if some key has found no room for its kind since the last call. Otherwise it does nothing.
  void forget_unused(bool even_with_room);

 private:
  // Identifies a kind by hashes: `family` of the key's first word, and `detail` of its qualifier and suffix.
  struct Name {
    uint32_t family = 0;
    uint32_t detail = 0;

    bool operator==(const Name&) const = default;
  };

  static Name name_of(Bytes key);
  // Returns the kind's index in `kinds_`, and creates the kind if it is new. If there is no room for it, the result is
  // the index of a wider kind.
  size_t index_of(Name name);

  LearnerContext& context_;
  // These two vectors are parallel. Their first item is the widest kind, which takes any key.
  std::vector<Name> names_;
  std::vector<std::unique_ptr<Kind>> kinds_;
  // These two cache the last result of of().
  Name last_name_;
  size_t last_index_ = 0;
  bool has_lacked_room_ = false;
};

}  // namespace sardine
