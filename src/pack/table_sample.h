#pragma once

#include <vector>

#include "pack/open_scheme.h"

namespace sardine::pack {

// Some fields of some hashes whose names make them one table. It tells from where the fields lie which open layout, if
// any, put them there.
class TableSample {
 public:
  struct Verdict {
    enum class Kind : uint8_t { kNotBuckets, kOwnLayout, kOtherLayout };

    Kind kind = Kind::kNotBuckets;
    // Whether there is too much that agrees for it to be chance.
    bool is_certain = false;
    // For another layout. Unless that is certain, its N may be wrong.
    OpenScheme scheme;
  };

  bool is_full() const { return buckets_.size() >= kMaxBuckets; }
  void add(Bytes bucket, std::vector<std::string> fields);

  bool fits(const OpenScheme& scheme) const;
  Verdict judge(const OpenScheme& own) const;

 private:
  static constexpr size_t kMaxBuckets = 32;

  struct Bucket {
    bool fits(const OpenScheme& scheme) const;

    std::string name;
    std::vector<std::string> fields;
  };

  // A layout, and the buckets that it would have written.
  struct Explanation {
    void add(const Bucket& bucket) {
      buckets.push_back(&bucket);
      field_count += bucket.fields.size();
    }

    OpenScheme scheme;
    std::vector<const Bucket*> buckets;
    size_t field_count = 0;
    bool is_certain = false;
  };

  // Each gives the layout of its kind that explains the most.
  Explanation explain_by_crc32() const;
  Explanation explain_by_segment() const;

  std::vector<Bucket> buckets_;
  size_t field_count_ = 0;
};

}  // namespace sardine::pack
