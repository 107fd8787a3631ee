#pragma once

#include "store/table/entry.h"

namespace sardine {

// Gives the text of each key in an entry. The entry's key is decoded only once.
class EntryKeys {
 public:
  explicit EntryKeys(const Entry& entry) : key_(entry.key(text_)), is_run_(entry.is_run()) {
    if (!is_run_) return;
    if (text_.empty()) text_.append(key_);
    key_ = text_.view();
    place_ = RunPlace(key_);
    members_ = entry.members().list();
  }

  // The view is good until the next call.
  Bytes at(size_t rank) {
    if (is_run_) place_.rewrite(text_.data(), members_[rank]);
    return key_;
  }

 private:
  Scratch text_;
  Bytes key_;
  bool is_run_;
  RunPlace place_;
  MemberSet::List members_;
};

}  // namespace sardine
