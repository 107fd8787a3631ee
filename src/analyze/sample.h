// Samples keys and their values. A sample takes whole runs, both the server's and the gateway's, since keys are packed
// with their neighbours. Each run has a rank, which is a hash, and the sample holds the runs whose ranks are within a
// threshold that falls as more data goes by.
#pragma once

#include <string>

#include "base/function_ref.h"
#include "types/object.h"

namespace sardine::analyze {

using Rank = uint32_t;
inline constexpr Rank kEveryRank = UINT32_MAX;
// Returns the rank of a key, a field or a member. Names in the same run have the same rank.
Rank rank_of(Bytes name);

// Holds one part of a value of any type. A deadline or a score is kept in `number`.
//
//   string: a piece as `value`          list: `value`                set: `name`
//   hash: `name`, `value`, deadline     sorted set: `name`, score    stream: the id as `name`, its fields as `value`
//
// A stream entry's fields are its names and values in turn, each after its size.
struct Element {
  // Returns the measure of size by which figures are scaled from a sample to the whole data.
  size_t weight() const { return 1 + name.size() + value.size(); }
  // Appends the element in the form that for_each_element() reads.
  void append_to(std::string& packed) const;

  Bytes name;
  Bytes value;
  int64_t number = 0;
};

// Calls `visit` with each element that was appended to `packed`. The elements hold views of `packed`.
void for_each_element(Bytes packed, FunctionRef<void(const Element&)> visit);

// Returns whether the elements of this type have names, by which they can be ranked.
inline bool is_keyed(Type type) { return type == Type::kHash || type == Type::kSet || type == Type::kSortedSet; }

// Refers to one key of a sample and its value, without owning the bytes.
struct SampledKey {
  // Returns the size of the name plus the weights of the elements.
  size_t weight() const;

  Bytes name;
  Type type = Type::kString;
  int64_t deadline = 0;
  // The elements are packed by Element::append_to(). A giant value has only some of its elements here.
  Bytes elements;
};

// Holds the sampled keys of one pattern.
class KeySample {
 public:
  // Returns whether keys of this rank belong in the sample.
  bool wants(Rank rank) const { return rank <= threshold_; }
  // Copies a key into the sample. The caller checks wants() first.
  void add(Rank rank, const SampledKey& key);
  // Merges another sample into this one, keeping the keys that the lower of the two thresholds allows.
  KeySample& operator+=(const KeySample& other);

  // Lowers the threshold to drop about a quarter of the sample's bytes. A sample that is down to one element stays as
  // it is.
  void thin();

  size_t bytes() const { return records_.size(); }
  // Calls `visit` with each key. The key's views are good until the sample changes.
  void for_each(FunctionRef<void(const SampledKey&)> visit) const;

 private:
  // Appends to `records_` those of these records whose ranks are within the threshold.
  void keep_wanted(Bytes records);

  Rank threshold_ = kEveryRank;
  // Each record is a rank, the size of its body, and the body. A body is the type, the deadline, the name after its
  // size, and the elements.
  std::string records_;
};

}  // namespace sardine::analyze
