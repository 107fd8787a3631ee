#pragma once

#include <array>

#include "codec/learner.h"
#include "codec/template_book.h"

namespace sardine {

// What is known about keys that are alike, and about their values, which are then likely to be.
struct Kind {
  explicit Kind(Workshop& workshop);

  std::array<Learner*, 4> learners() { return {&keys, &short_text, &long_text, &rows}; }

  TemplateHint hint;
  Learner keys;  // Those that fit no template.
  Learner short_text;
  Learner long_text;
  Learner rows;
};

// Sorts keys into a bounded number of kinds, by the words in them that are not data: `user:7:bio` is of the family
// `user` and the kind `user…bio`, and `app:page:7` of the kind `app:page`. Such a word may be data after all, so a
// family has only so many kinds, and keys beyond any limit share a wider kind. A key's kind is only ever advice.
class Kinds {
 public:
  static constexpr size_t kMaxKinds = 128;
  static constexpr size_t kMaxKindsInFamily = 12;

  explicit Kinds(Workshop& workshop);

  Kind& of(Bytes key);
  const std::vector<std::unique_ptr<Kind>>& all() const { return kinds_; }

  // Makes room for new kinds by forgetting those that have come to nothing, if some key has found none.
  void forget_unused(bool even_with_room);

 private:
  struct Name {
    uint32_t family = 0;
    uint32_t detail = 0;

    bool operator==(const Name&) const = default;
  };

  static Name name_of(Bytes key);
  size_t index_of(Name name);

  Workshop& workshop_;
  // In step. The first is the widest kind, which takes any key.
  std::vector<Name> names_;
  std::vector<std::unique_ptr<Kind>> kinds_;
  Name last_name_;
  size_t last_index_ = 0;
  bool turned_one_away_ = false;
};

}  // namespace sardine
