#pragma once

#include <variant>

#include "persist/stream_builder.h"
#include "types/hash/hash.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"

namespace sardine {

// Packs the values that a dump's reader finds, one after another. A repeated member or field throws rdb::Error. A value
// that is not taken is freed.
class ValueBuilder final : public StreamBuilder {
 public:
  // `pause` is called now and then with the cell of a large value so far, at a point where housekeeping may run. It may
  // throw.
  ValueBuilder(Storage& storage, FunctionRef<void(Bytes cell)> pause) : storage_(storage), pause_(pause) {}
  ValueBuilder(const ValueBuilder&) = delete;
  ValueBuilder& operator=(const ValueBuilder&) = delete;
  ~ValueBuilder() override;

  // `key` must last until the value is taken.
  void start(Bytes key) { key_ = key; }
  // The cell is empty if the value had no parts.
  Cell take();

  void string_piece(Bytes piece) override;
  void field(Bytes name, Bytes value, int64_t deadline) override;
  void list_element(Bytes text) override;
  void set_member(Bytes member) override;
  void scored_member(Bytes member, double score) override;

 private:
  template <class T>
  T& as();
  void close_handle();
  Stream& stream() override;
  void note_progress(size_t bytes) override;
  // Lists and sets take many elements at once much faster than one by one.
  void add_to_batch(Bytes text);
  void add_batch();
  void add_elements(std::span<const Bytes> texts);

  Storage& storage_;
  FunctionRef<void(Bytes cell)> pause_;
  Bytes key_;
  // The value is in the handle while there is one, and otherwise in the cell.
  std::variant<std::monostate, String, Hash, List, Set, SortedSet, Stream> handle_;
  Cell cell_;
  Buffer batch_;
  std::vector<Bytes> batch_texts_;
  size_t work_since_pause_ = 0;
};

}  // namespace sardine
