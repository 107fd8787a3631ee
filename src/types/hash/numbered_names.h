// Holds the names of a hash in which they are numbers after a common prefix, apart from a few strays such as `total`:
//
//   names:   flags, [sized prefix], [NumberFormat], [varint step, varint remainder], sized IntegerLeaf, [order],
//   [strays] order:   for each numbered name in the order of insertion, its index in the leaf, in as few bits as the
//   last needs strays:  their count, and for each in the order of insertion, its varint position among all the names
//   and its sized text
//
// The leaf has each number divided by the step, so that hours in Unix time are as dense as 1, 2, 3. There is no order
// if the numbers were added in rising order. A name's rank says where its value is: the numbered names have the first
// ranks, in rising order, and the strays have the rest.
#pragma once

#include <optional>
#include <vector>

#include "codec/number_format.h"
#include "types/set/integer_leaf.h"

namespace sardine {

// Reads packed names, whose bytes it does not own. An edit appends the new names to `out`, and keeps the old ones.
class NumberedNames {
 public:
  // Says how a number is written as a name.
  struct Naming {
    // Returns the naming that fits most of the names, if that is nearly all of them.
    static std::optional<Naming> of(std::span<const Bytes> names);

    std::optional<uint64_t> number_of(Bytes name) const;

    Bytes prefix;
    NumberFormat format;
  };

  // Reads the names at the front of `reader`, and moves it past them.
  explicit NumberedNames(ByteReader& reader);

  // Appends names that are given in the order of insertion, and fills `ranks` with their ranks. `naming` must be
  // Naming::of() them. Returns false if a name is repeated.
  static bool pack(const Naming& naming, std::span<const Bytes> names, Buffer& out, std::vector<uint16_t>& ranks);

  size_t size() const { return leaf_.size() + stray_count_; }
  Bytes prefix() const { return naming_.prefix; }

  // Returns whether the name is present, and if so its rank as the index.
  IntegerLeaf::Place find(Bytes name) const;
  // Returns the name with this rank, which lies in the packed names or in `scratch`.
  Bytes at(size_t rank, Buffer& scratch) const;
  // Calls `visit(rank, name)` for each name, in the order of insertion.
  void for_each(FunctionRef<void(size_t rank, Bytes name)> visit) const;

  // Returns the new name's rank, or nothing if it would be one stray too many. The name must be absent.
  std::optional<size_t> add(Bytes name, Buffer& out) const;
  void erase(size_t rank, Buffer& out) const;

 private:
  // Says which numbers the leaf can hold: those that leave this remainder when divided by the step.
  struct Grid {
    uint64_t step = 1;
    uint64_t remainder = 0;
  };
  struct Stray {
    size_t position;
    Bytes name;
  };
  // An order is empty if the numbers were added in rising order.
  using Order = std::vector<uint16_t>;
  using Strays = std::vector<Stray>;

  // Appends a leaf of these numbers, which must be distinct and in rising order, and returns its grid. It overwrites
  // them.
  static Grid pack_leaf(std::span<int64_t> numbers, Buffer& out);
  static void write(const Naming& naming, Grid grid, Bytes leaf, const Order& order, const Strays& strays, Buffer& out);

  // Returns what the leaf would hold for this number, or nothing if the number is not on the grid.
  std::optional<int64_t> to_leaf(uint64_t number) const;
  uint64_t from_leaf(int64_t held) const { return static_cast<uint64_t>(held) * grid_.step + grid_.remainder; }
  Bytes print(int64_t held, Buffer& scratch) const;
  Order order() const;
  Strays strays() const;

  Naming naming_;
  Grid grid_;
  IntegerLeaf leaf_;
  Bytes order_;
  size_t stray_count_ = 0;
  Bytes strays_;
};

}  // namespace sardine
