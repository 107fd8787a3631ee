#include "pack/open/table_sample.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/ascii.h"
#include "base/numbers.h"

namespace sardine::pack {
namespace {

// With these amounts of evidence, an ordinary hash passes for a crc32 table once in a thousand times and once in a
// million times respectively.
constexpr double kLikelyBits = 10;
constexpr double kCertainBits = 20;

// Returns whether `part` is at least nine tenths of `whole`. The margin allows for a few ordinary hashes that are named
// like a table's buckets.
bool is_nearly_all(size_t part, size_t whole) { return part > 0 && 10 * part >= 9 * whole; }

}  // namespace

void TableSample::add(Bytes bucket, std::vector<std::string> fields) {
  if (is_full() || fields.empty()) return;
  field_count_ += fields.size();
  buckets_.push_back({std::string(bucket), std::move(fields)});
}

bool TableSample::Bucket::fits(const OpenScheme& scheme) const {
  return std::ranges::all_of(fields, [&](Bytes field) { return scheme.key_of(name, field).has_value(); });
}

bool TableSample::fits(const OpenScheme& scheme) const {
  size_t count = 0;
  for (const Bucket& bucket : buckets_) {
    if (bucket.fits(scheme)) count += bucket.fields.size();
  }
  return is_nearly_all(count, field_count_);
}

TableSample::Verdict TableSample::judge(const OpenScheme& own) const {
  // Many ordinary hashes have numbers for fields, so such fields are taken for segments only if `own` is a segment
  // layout.
  Explanation explanation = explain_by_crc32();
  if (own.is_segment() && !explanation.is_certain) explanation = explain_by_segment();
  if (!is_nearly_all(explanation.field_count, field_count_)) {
    return {fits(own) ? Verdict::Kind::kOwnLayout : Verdict::Kind::kNotBuckets};
  }
  const bool is_own = std::ranges::all_of(explanation.buckets, [&](const Bucket* bucket) { return bucket->fits(own); });
  return {is_own ? Verdict::Kind::kOwnLayout : Verdict::Kind::kOtherLayout, explanation.is_certain, explanation.scheme};
}

// N divides the difference between each field's checksum and its bucket's number, and is above every such number. Any
// one field has such an N, and each further one has the same by a chance of 1 in N.
TableSample::Explanation TableSample::explain_by_crc32() const {
  struct Clue {
    const Bucket* bucket;
    int64_t number;
    int64_t multiple_of_n;
  };
  std::vector<Clue> clues;
  for (const Bucket& bucket : buckets_) {
    const Bytes table = table_of(bucket.name);
    const std::optional<int64_t> number = parse_integer(Bytes(bucket.name).substr(table.size()));
    if (!number || !table.ends_with(':')) continue;
    int64_t divisor = 0;
    for (const Bytes field : bucket.fields) divisor = std::gcd(divisor, int64_t{crc32_of(field)} - *number);
    if (divisor > *number) clues.push_back({&bucket, *number, divisor});
  }

  // One ordinary hash among the buckets would spoil a divisor taken over all of them, so each pair of buckets proposes
  // its own candidate for N.
  std::set<int64_t> candidates;
  for (const Clue& one : clues) {
    for (const Clue& other : clues) candidates.insert(std::gcd(one.multiple_of_n, other.multiple_of_n));
  }
  Explanation best;
  for (const int64_t n : candidates) {
    Explanation explanation = {.scheme = {.bucket_count = static_cast<uint64_t>(n)}};
    for (const Clue& clue : clues) {
      if (clue.number < n && clue.multiple_of_n % n == 0) explanation.add(*clue.bucket);
    }
    if (explanation.field_count == 0 || explanation.field_count < best.field_count) continue;
    const double bits = static_cast<double>(explanation.field_count - 1) * std::log2(n);
    if (bits < kLikelyBits) continue;
    explanation.is_certain = bits >= kCertainBits;
    best = std::move(explanation);
  }
  return best;
}

// Every field has as many digits as N has zeros, except in the one bucket that has no number.
TableSample::Explanation TableSample::explain_by_segment() const {
  const auto is_segment_field = [](Bytes field) {
    return !field.empty() && field.size() <= OpenScheme::kMaxSegmentDigits && std::ranges::all_of(field, is_digit);
  };
  Explanation explanation;
  size_t& digits = explanation.scheme.segment_digits;
  for (const Bucket& bucket : buckets_) {
    if (!std::ranges::all_of(bucket.fields, is_segment_field)) continue;
    explanation.add(bucket);
    for (const Bytes field : bucket.fields) digits = std::max(digits, field.size());
    // A name that ends with a letter, such as `scores`, is more likely to be an ordinary hash's.
    if (!bucket.name.empty() && !is_letter(bucket.name.back())) explanation.is_certain = true;
  }
  const auto fits_digits = [&](const Bucket* bucket) { return bucket->fits(explanation.scheme); };
  if (!std::ranges::all_of(explanation.buckets, fits_digits)) return {};
  return explanation;
}

}  // namespace sardine::pack
