#pragma once

#include <variant>

#include "persist/stream_builder.h"
#include "types/hash/hash.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"

namespace sardine {

// Builds stored values from the parts that a dump's reader finds, one value after another. A member or field that comes
// twice throws rdb::Error. A value that is not taken is freed.
class ValueBuilder final : public StreamBuilder {
 public:
  // While a large value is being built, `pause` is called now and then with its cell so far, at a point where
  // housekeeping may run. `pause` may throw, and must outlive the builder.
  ValueBuilder(Storage& storage, FunctionRef<void(Bytes cell)> pause) : storage_(storage), pause_(pause) {}
  ValueBuilder(const ValueBuilder&) = delete;
  ValueBuilder& operator=(const ValueBuilder&) = delete;
  ~ValueBuilder() override;

  // Starts the value of this key. The key's bytes must last until the value is taken.
  void start(Bytes key) { key_ = key; }
  // Returns the finished value, which the caller then owns. The cell is empty if the value had no parts.
  Cell take();

  void string_piece(Bytes piece) override;
  void field(Bytes name, Bytes value, int64_t deadline) override;
  void list_element(Bytes text) override;
  void set_member(Bytes member) override;
  void scored_member(Bytes member, double score) override;

 private:
  // Returns the handle on the value, and opens one of this type if there is none.
  template <class T>
  T& as();
  // Moves the value from its handle to `cell_`.
  void close_handle();
  Stream& stream() override;
  void note_progress(size_t bytes) override;
  // Adds an element to `batch_`, and stores the batch once it is full. Lists, sets and hashes take many elements at
  // once much faster than one by one.
  void add_to_batch(Bytes text);
  // Stores the elements of `batch_` in the value, and empties the batch. A hash has a name and a value for each field.
  void add_batch();
  void add_elements(std::span<const Bytes> texts);

  Storage& storage_;
  FunctionRef<void(Bytes cell)> pause_;
  Bytes key_;
  // The value is in the handle while there is one, and otherwise in the cell.
  std::variant<std::monostate, String, Hash, List, Set, SortedSet, Stream> handle_;
  Cell cell_;
  // This holds the elements that wait to be stored, each after its size.
  Buffer batch_;
  // add_batch() gathers its views of `batch_` here.
  std::vector<Bytes> batch_texts_;
  // This counts the bytes added since the last pause, plus a fixed amount for each part.
  size_t work_since_pause_ = 0;
};

}  // namespace sardine
