#pragma once

#include "types/object.h"

namespace sardine {

// The base of String, Hash and the other types: a handle on a copy of a cell. Copying a handle does not copy the value,
// and destroying one frees nothing. Changing the value may change the cell, which Edit then writes back.
//
// An absent value has an empty cell, and acts as an empty one. A collection that loses its last element becomes absent,
// unless it is a stream.
//
// Each type also has, for Any to call:
//   void discard()            frees the value, leaving it absent
//   Cell duplicate()          a deep copy
//   bool recode()             codes a payload again with what has been learned; returns whether the cell changed
//   size_t memory_bytes(Sizing)  outside the cell
//   uint64_t recode_part(cursor)  does the same for a part of an object, as object.h says
//   Bytes encoding()          the name of Redis's nearest form
class Value {
 public:
  // `key` says which values this one is likely to resemble.
  Value(Storage& storage, Bytes cell, Bytes key) : storage_(&storage), key_(key), cell_(cell) {}

  explicit operator bool() const { return !cell_.empty(); }
  Bytes cell() const { return cell_.view(); }

  // The value must be present.
  Type type() const {
    if (is_object()) return object_type(cell());
    const uint8_t first = lead::of(payload());
    return first < lead::kHash ? Type::kString : static_cast<Type>(1 + (first - lead::kHash) / 8);
  }

 protected:
  bool is_object() const { return holds_object(cell()); }
  // These references are good until the object is disposed of, or blocks move between commands.
  template <class T>
  const T& object() const {
    assert(is_object() && type() == T::kType);
    return storage_->arena.view_as<T>(Storage::block_of(cell()));
  }
  template <class T>
  T& edit_object() const {
    assert(is_object() && type() == T::kType);
    return storage_->arena.edit_as<T>(Storage::block_of(cell()));
  }
  // Returns a cell that owns the object.
  template <class T>
  Cell cell_for(const T& large) const {
    Cell owner;
    owner.assign_reference(lead::kObject + static_cast<uint8_t>(T::kType), storage_->arena.create(large));
    return owner;
  }
  template <class T>
  size_t object_bytes(Sizing sizing) const {
    return storage_->arena.footprint(Storage::block_of(cell())) + object<T>().memory_bytes(sizing);
  }
  // Leaves the value absent, and the freeing to the storage's disposal.
  template <class T>
  void dispose_object() {
    storage_->disposal.add_block<T>(Storage::block_of(cell()));
    cell_.clear();
  }

  Bytes payload() const { return storage_->payload(cell()); }
  Codec& codec() const { return storage_->codec; }

  Storage* storage_;
  Bytes key_;
  Cell cell_;
};

}  // namespace sardine
