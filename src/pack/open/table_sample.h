#pragma once

#include <vector>

#include "pack/open/open_scheme.h"

namespace sardine::pack {

// Holds a sample of one table, which is a set of hashes whose names differ only in the number at their end. It looks at
// which hash each sampled field is in, and infers which open layout (see open_scheme.h), if any, wrote them.
class TableSample {
 public:
  // Says which layout wrote the table.
  struct Verdict {
    enum class Kind : uint8_t { kNotBuckets, kOwnLayout, kOtherLayout };

    Kind kind = Kind::kNotBuckets;
    // This is true if too many fields fit the layout for that to be chance.
    bool is_certain = false;
    // This is the layout that was found, if the kind is kOtherLayout. Its N may be wrong unless `is_certain` is true.
    OpenScheme scheme;
  };

  bool is_full() const { return buckets_.size() >= kMaxBuckets; }
  // Adds a hash and some of its fields. Does nothing if the sample is full or there are no fields.
  void add(Bytes bucket, std::vector<std::string> fields);

  // Returns whether nearly all the sampled fields are in buckets that this scheme could have written.
  bool fits(const OpenScheme& scheme) const;
  // Decides whether the hashes were written with the layout `own`, were written with another layout, or are not buckets
  // at all.
  Verdict judge(const OpenScheme& own) const;

 private:
  static constexpr size_t kMaxBuckets = 32;

  struct Bucket {
    // Returns whether this scheme could have put all the sampled fields in this hash.
    bool fits(const OpenScheme& scheme) const;

    std::string name;
    std::vector<std::string> fields;
  };

  // Holds a candidate layout, and the sampled buckets that it could have written.
  struct Explanation {
    void add(const Bucket& bucket) {
      buckets.push_back(&bucket);
      field_count += bucket.fields.size();
    }

    OpenScheme scheme;
    std::vector<const Bucket*> buckets;
    size_t field_count = 0;
    // This means the same as Verdict::is_certain.
    bool is_certain = false;
  };

  // Each of these returns the layout of its kind that accounts for the most fields.
  Explanation explain_by_crc32() const;
  Explanation explain_by_segment() const;

  std::vector<Bucket> buckets_;
  size_t field_count_ = 0;
};

}  // namespace sardine::pack
