#include "analyze/survey.h"

#include <fmt/core.h>

#include <algorithm>
#include <queue>

#include "analyze/key_mask.h"
#include "pack/format_v1/payload.h"

namespace sardine::analyze {
namespace {

// One value may take only the share of the sample that leaves room for this many such values.
constexpr size_t kGiantsInSample = 8;
constexpr size_t kMostGiants = 5;
constexpr size_t kLeastGiantBytes = 10'000'000;
// Up to these limits, a listpack is still quick to search.
constexpr size_t kMostListpackFields = 1024;
constexpr size_t kLongestListpackText = 256;

// A large key keeps a line of its own, since its figures say nothing about the keys that are masked alike.
void mask(std::vector<PatternCensus<Tally>::Line>& lines) {
  constexpr size_t kLeastBytesAlone = 1'000'000;
  std::map<std::string, Tally*> tallies;
  for (const auto& [pattern, tally] : lines) {
    const std::string masked = masked_pattern(pattern, tally->keys);
    std::string label = masked;
    const bool is_alone = tally->keys == 1 && tally->redis_bytes >= kLeastBytesAlone;
    for (int number = 1; is_alone && (number == 1 || tallies.contains(label)); ++number) {
      label = fmt::format("{} (large key {})", masked, number);
    }
    if (const auto [place, is_new] = tallies.emplace(label, tally); !is_new) *place->second += *tally;
  }
  lines.clear();
  for (const auto& [label, tally] : tallies) lines.push_back({label, tally});
}

}  // namespace

Survey::Survey(Source source, size_t sample_bytes)
    : source_(std::move(source)),
      model_(source_.redis_version, source_.valkey_version),
      meter_(model_, sample_bytes / kGiantsInSample),
      most_sample_bytes_(sample_bytes) {}

void Survey::add_source(std::unique_ptr<Survey>& survey, const Source& source, size_t sample_bytes) {
  if (!survey) {
    survey = std::make_unique<Survey>(source, sample_bytes);
    return;
  }
  Source& all = survey->source_;
  all.data_bytes = all.data_bytes > 0 && source.data_bytes > 0 ? all.data_bytes + source.data_bytes : 0;
  all.nodes.insert(all.nodes.end(), source.nodes.begin(), source.nodes.end());
}

bool Survey::count(Bytes key) {
  Tally& tally = census_.add(key);
  ++tally.keys;
  return tally.sample.wants(rank_of(key));
}

void Survey::measure(Bytes key, int64_t deadline, Encoding encoding, FunctionRef<void(rdb::ValueSink&)> read) {
  Tally& tally = census_.add(key, 0);
  const Rank rank = rank_of(key);
  meter_.start(tally.sample.wants(rank));
  read(meter_);
  if (!meter_.foreign_type().empty()) return note_foreign(key, meter_.foreign_type());
  usage.has_field_deadlines = usage.has_field_deadlines || meter_.has_seen_field_deadline();
  const RedisModel::Shape& shape = meter_.shape();
  if (shape.count == 0 && shape.type != Type::kStream) return;

  const bool has_deadline = deadline != rdb::ValueSink::kPermanent;
  const size_t redis_bytes = model_.key_bytes(key.size(), has_deadline, shape, encoding);
  const size_t weight = key.size() + shape.count + shape.text_bytes;
  ++tally.read_keys;
  tally.keys_with_deadline += has_deadline ? 1 : 0;
  tally.types.insert(shape.type);
  tally.collections += shape.type == Type::kString || shape.type == Type::kHash ? 0 : 1;
  tally.redis_bytes += redis_bytes;
  tally.weight += weight;
  const bool is_row = shape.type == Type::kHash && !pack::is_large_row(shape.count, shape.text_bytes + 2 * shape.count);
  if (is_row || shape.type == Type::kString) {
    tally.packable_weight += weight;
  } else {
    tally.unpackable_bytes += redis_bytes;
  }
  note_waste(tally, key, has_deadline, encoding, redis_bytes);

  if (!tally.sample.wants(rank)) return;
  const size_t before = tally.sample.bytes();
  tally.sample.add(rank, {key, shape.type, deadline, meter_.kept()});
  sample_bytes_ += tally.sample.bytes() - before;
  if (sample_bytes_ > most_sample_bytes_) thin_samples();
}

void Survey::note_waste(Tally& tally, Bytes key, bool has_deadline, Encoding encoding, size_t redis_bytes) {
  const RedisModel::Shape& shape = meter_.shape();
  if (shape.type == Type::kString && tally.texts.size() < Tally::kMostTextsNoted) {
    tally.texts.insert(meter_.text_hash());
  }

  if (shape.type == Type::kHash && encoding == Encoding::kTable && shape.count <= kMostListpackFields &&
      shape.longest <= kLongestListpackText) {
    auto& misses = tally.near_misses;
    ++misses.keys;
    misses.saved_bytes +=
        redis_bytes - std::min(redis_bytes, model_.key_bytes(key.size(), has_deadline, shape, Encoding::kListpack));
    misses.most_fields = std::max(misses.most_fields, shape.count);
    misses.longest = std::max(misses.longest, shape.longest);
  }

  if (redis_bytes < kLeastGiantBytes) return;
  giants_.push_back({std::string(key), shape.type, redis_bytes});
  std::ranges::sort(giants_, std::greater(), &Giant::redis_bytes);
  if (giants_.size() > kMostGiants) giants_.pop_back();
}

void Survey::note_foreign(Bytes key, Bytes type_name) {
  // A server's scan goes on between counting a key and reading it, and may have moved its count to another pattern.
  Tally& tally = census_.add(key, 0);
  tally.keys -= std::min<size_t>(tally.keys, 1);
  ++usage.foreign_keys[std::string(type_name)];
}

// Shrinks the samples to below their limit. The largest samples are thinned first, so a small pattern is held whole.
void Survey::thin_samples() {
  const size_t goal_bytes = most_sample_bytes_ / 8 * 7;
  std::priority_queue<std::pair<size_t, KeySample*>> samples;
  sample_bytes_ = 0;
  for (const auto& line : census_.lines()) {
    samples.emplace(line.totals->sample.bytes(), &line.totals->sample);
    sample_bytes_ += line.totals->sample.bytes();
  }
  while (!samples.empty() && sample_bytes_ > goal_bytes) {
    const auto [bytes, sample] = samples.top();
    samples.pop();
    sample->thin();
    sample_bytes_ = sample_bytes_ - bytes + sample->bytes();
    if (sample->bytes() < bytes) samples.emplace(sample->bytes(), sample);
  }
  // Bytes that could not be thinned are left out of the count, or this function would be called for every key.
  sample_bytes_ = std::min(sample_bytes_, goal_bytes);
}

std::vector<PatternCensus<Tally>::Line> Survey::take_patterns(size_t count, bool shows_keys) {
  auto lines = census_.lines();
  std::erase_if(lines, [](const auto& line) { return line.totals->keys == 0; });
  if (!shows_keys) mask(lines);
  std::ranges::stable_sort(lines, std::greater(),
                           [](const auto& line) { return line.totals->scaled(line.totals->redis_bytes); });
  if (lines.size() > count) lines[count - 1].pattern = "(all others)";
  for (; lines.size() > count; lines.pop_back()) *lines[count - 1].totals += *lines.back().totals;
  return lines;
}

}  // namespace sardine::analyze
