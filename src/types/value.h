#pragma once

#include "types/object.h"

namespace sardine {

// Says whether a value is a key's own, or an element inside one.
enum class Role : uint8_t { kWhole, kElement };

// This is the base of String, Hash and the other types. It is a handle on a copy of a cell: copying a handle does not
// copy the value, and destroying one frees nothing. Changing the value may change the cell, which Edit then writes
// back.
//
// An absent value has an empty cell, and acts as an empty one. A collection that loses its last element becomes absent,
// unless it is a stream.
//
// Each type also has these functions, which Any calls:
//   void discard()                 Frees the value, leaving it absent.
//   Cell duplicate()               Returns a cell that owns a deep copy.
//   bool recode()                  Codes a payload again with the latest models, and returns whether the cell changed.
//   uint64_t recode_part(cursor)   Recodes a part of an object, and returns the next cursor. See object.h.
//   size_t memory_bytes(Sizing)    Returns the memory that the value takes outside its cell.
//   Bytes encoding()               Returns the name of the nearest Redis encoding.
class Value {
 public:
  // `key` is the value's key, and must outlive the handle. A string or a small hash may be stored as a repeat of parts
  // of its key, so it can be read only with the right one. For an element of another value, the key only tells the
  // codec what the element is likely to resemble, and is needed only to write.
  Value(Storage& storage, Bytes cell, Bytes key, Role role = Role::kWhole)
      : Value(storage, cell, key, role == Role::kWhole ? key : Bytes()) {}
  // This is for the value of a field that may repeat parts of its `name`, and can be read only with that.
  Value(Storage& storage, Bytes cell, Bytes key, Bytes name)
      : storage_(&storage), key_(key), repeatable_key_(name), cell_(cell) {}

  // Returns whether the value is present.
  explicit operator bool() const { return !cell_.empty(); }
  // Returns a view of this handle's copy of the cell. It is good until the value changes or the handle is destroyed.
  Bytes cell() const { return cell_.view(); }

  // Returns the value's type. The value must be present.
  Type type() const {
    if (is_object()) return object_type(cell());
    const uint8_t first = lead::of(payload());
    return first < lead::kHash ? Type::kString : static_cast<Type>(1 + (first - lead::kHash) / 8);
  }

 protected:
  bool is_object() const { return holds_object(cell()); }
  // object() and edit_object() return the object that the cell owns. The reference is good until the object is disposed
  // of, or until blocks move between commands.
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
  // Copies the object into a new block, and returns a cell that owns it.
  template <class T>
  Cell cell_for(const T& large) const {
    Cell owner;
    owner.assign_reference(lead::kObject + static_cast<uint8_t>(T::kType), storage_->arena.create(large));
    return owner;
  }
  // Returns the memory that the object takes, including its own block.
  template <class T>
  size_t object_bytes(Sizing sizing) const {
    return storage_->arena.footprint(Storage::block_of(cell())) + object<T>().memory_bytes(sizing);
  }
  // Leaves the value absent, and hands the object to the storage's Disposal to be freed.
  template <class T>
  void dispose_object() {
    storage_->disposal.add_block<T>(Storage::block_of(cell()));
    cell_.clear();
  }

  // Returns the payload: the coded bytes of a value that is not an object, which lie in the cell or in its block.
  Bytes payload() const { return storage_->payload(cell()); }
  Codec& codec() const { return storage_->codec; }

  Owner owner() const { return {key_, repeatable_key_}; }
  Bytes repeatable_key() const { return repeatable_key_; }

  Storage* storage_;
  Bytes key_;
  Bytes repeatable_key_;
  Cell cell_;
};

}  // namespace sardine
