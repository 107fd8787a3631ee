#pragma once

#include "store/table/table.h"

namespace sardine {

// Holds copies of a table's items, to act on once the traversal that found them is over and the table may change. It
// copies only the key, the value and the deadline.
class ItemList {
 public:
  void add(const Table::Item& item) {
    bytes_.append_sized(item.key);
    bytes_.append_sized(item.value);
    bytes_.append_fixed(item.deadline);
  }

  void for_each(Table::Visitor visit) const {
    for (ByteReader reader(bytes_.view()); !reader.done();) {
      visit({reader.sized(), reader.sized(), reader.fixed<Deadline>()});
    }
  }

 private:
  Scratch bytes_;
};

}  // namespace sardine
