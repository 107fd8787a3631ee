#include "analyze/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyze/key_mask.h"
#include "base/ascii.h"
#include "types/any.h"

namespace sardine::analyze {
namespace {

constexpr double kLeastSavedBytes = 100'000;
constexpr int64_t kLeastIdleResidentBytes = 20'000'000;
constexpr int64_t kBitsInLargestBitmap = int64_t{1} << 32;
// A bitmap or buckets are suggested only if they would make the keys this many times smaller.
constexpr double kLeastBitmapGain = 10;
constexpr double kLeastBucketGain = 2;
constexpr double kLeastShareInRuns = 0.5;

// Returns the highest number in the sampled keys' names, or nothing unless every name has just one number and that
// number could be a bit's offset.
std::optional<int64_t> highest_id(const KeySample& sample) {
  std::optional<int64_t> highest = 0;
  sample.for_each([&](const SampledKey& key) {
    const auto* first = std::ranges::find_if(key.name, is_digit);
    const auto* end = std::find_if_not(first, key.name.end(), is_digit);
    const auto id = std::any_of(end, key.name.end(), is_digit) ? std::nullopt : parse_integer({first, end});
    highest = highest && id && *id < kBitsInLargestBitmap ? std::max(highest, id) : std::nullopt;
  });
  return highest;
}

std::string masked_key(Bytes key) {
  Scratch outline;
  write_key_outline(key, outline);
  return masked_pattern(outline.view(), 1);
}

std::optional<Finding> near_misses(const Tally& tally, const Line& line) {
  const auto& misses = tally.near_misses;
  const double saved = tally.scaled(misses.saved_bytes);
  if (saved < kLeastSavedBytes) return std::nullopt;
  return Finding{
      "listpack_limit", line.pattern,
      fmt::format("{} hashes are just past a listpack limit, which costs {}.",
                  count_text(static_cast<size_t>(tally.scaled(misses.keys))), size_text(saved)),
      fmt::format("Set hash-max-listpack-entries to {} and hash-max-listpack-value to {}, then reload the data.",
                  std::max<size_t>(512, std::bit_ceil(misses.most_fields)),
                  std::max<size_t>(64, std::bit_ceil(misses.longest)))};
}

std::optional<Finding> flags(const Tally& tally, const Line& line) {
  if (tally.types != std::set{Type::kString} || tally.keys_with_deadline > 0 ||
      tally.texts.size() >= Tally::kMostTextsNoted) {
    return std::nullopt;
  }
  const auto highest = highest_id(tally.sample);
  const double bitmap = static_cast<double>(highest.value_or(0)) / 8;
  if (!highest || line.redis_bytes < std::max(kLeastSavedBytes, kLeastBitmapGain * bitmap)) return std::nullopt;
  return Finding{
      "bitmap", line.pattern,
      fmt::format("These numbered keys have at most two different values, and take {}.", size_text(line.redis_bytes)),
      fmt::format("One bitmap, with SETBIT and GETBIT at the number, would take {}.", size_text(bitmap))};
}

std::optional<Finding> buckets(const GatewayEstimate& gateway, const Line& line) {
  if (gateway.share_in_runs < kLeastShareInRuns ||
      line.redis_bytes < std::max(kLeastSavedBytes, kLeastBucketGain * line.gateway_bytes)) {
    return std::nullopt;
  }
  return Finding{
      "bucketing", line.pattern,
      fmt::format("These numbered keys take {}, and each pays for a key of its own.", size_text(line.redis_bytes)),
      fmt::format("Put each hundred in one hash. They would take about {}.", size_text(line.gateway_bytes))};
}

}  // namespace

void find_in_server(const Survey& survey, double correction, bool shows_keys, Report& report) {
  for (const auto& [type, count] : survey.usage.foreign_keys) {
    report.findings.push_back({"foreign_type", key_text(type),
                               "Sardine does not have this type, so the figures leave its keys out.",
                               "Keep them in a Redis of their own."});
  }
  for (const Survey::Node& node : survey.source().nodes) {
    if (node.resident_bytes - node.used_bytes < std::max(kLeastIdleResidentBytes, node.used_bytes / 2)) continue;
    report.findings.push_back(
        {"fragmentation", key_text(node.name),
         fmt::format("It holds {} of RAM and uses {}.", size_text(static_cast<double>(node.resident_bytes)),
                     size_text(static_cast<double>(node.used_bytes))),
         "Set activedefrag yes, or restart it."});
  }
  for (const Survey::Giant& giant : survey.giants()) {
    report.findings.push_back(
        {"giant_key", key_text(shows_keys ? giant.name : masked_key(giant.name)),
         fmt::format("This one {} takes {}. A Cluster cannot spread it, and stalls to move it.", type_name(giant.type),
                     size_text(correction * static_cast<double>(giant.redis_bytes))),
         is_keyed(giant.type) ? "Split it into smaller keys by a hash or a range of its members."
                              : "Split it into smaller keys by range or by time."});
  }
}

void note_client_compression(const ClientCompression& compression, const Line& line, Report& report) {
  constexpr double kLeastGain = 1.1;
  const std::string without = fmt::format("{}, which is {}", size_text(compression.bytes_without),
                                          gain_text(line.redis_bytes, compression.bytes_without));
  report.findings.push_back(
      {"client_compression", line.pattern,
       fmt::format(
           "The client compresses {:.0f}% of these keys' values, with {}. So in Sardine they take {}, which is {}.",
           100 * compression.share_of_keys, fmt::join(compression.formats, " and "), size_text(line.sardine_bytes),
           gain_text(line.redis_bytes, line.sardine_bytes)),
       line.sardine_bytes >= kLeastGain * compression.bytes_without
           ? fmt::format("Turn that off when you switch. They would then take {}.", without)
           : fmt::format("Leave it on. Without it they would take {}.", without)});
}

void find_in_pattern(const Tally& tally, const GatewayEstimate& gateway, const Line& line, Report& report) {
  for (auto& finding : {near_misses(tally, line), flags(tally, line), buckets(gateway, line)}) {
    if (finding) report.findings.push_back(*finding);
  }
}

}  // namespace sardine::analyze
