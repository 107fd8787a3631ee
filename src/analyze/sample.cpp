#include "analyze/sample.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "keys/id.h"
#include "keys/run_place.h"
#include "pack/format_v1/key_format.h"

namespace sardine::analyze {
namespace {

void append_varint(std::string& out, uint64_t value) {
  std::array<char, kMaxVarintBytes> bytes{};
  out.append(bytes.data(), write_varint(bytes.data(), value));
}

void append_sized(std::string& out, Bytes text) {
  append_varint(out, text.size());
  out += text;
}

void append_record(std::string& out, Rank rank, Bytes body) {
  out += Bytes(std::bit_cast<std::array<char, sizeof rank>>(rank).data(), sizeof rank);
  append_sized(out, body);
}

void for_each_record(Bytes records, FunctionRef<void(Rank, Bytes body)> visit) {
  for (ByteReader reader(records); !reader.done();) {
    const auto rank = reader.fixed<Rank>();
    visit(rank, reader.sized());
  }
}

SampledKey parse(Bytes body) {
  ByteReader reader(body);
  const auto type = static_cast<Type>(reader.byte());
  const int64_t deadline = unzigzag(reader.varint());
  return {reader.sized(), type, deadline, reader.rest()};
}

}  // namespace

// Five hundred ids are two of the server's runs, and five of the gateway's.
Rank rank_of(Bytes name) {
  if (name.size() > RunPlace::kMaxKeyBytes) return static_cast<Rank>(std::hash<Bytes>()(pack::Field(name).group()));
  std::string first(name);
  RunPlace(name).rewrite(first.data(), 0);
  if (const Id id = find_id(first); id.digits >= 3) {
    copy_bytes(&first[id.end - 3], first[id.end - 3] < '5' ? "000" : "500");
  }
  return static_cast<Rank>(std::hash<Bytes>()(pack::Field(first).group()));
}

void Element::append_to(std::string& packed) const {
  append_sized(packed, name);
  append_sized(packed, value);
  append_varint(packed, zigzag(number));
}

void for_each_element(Bytes packed, FunctionRef<void(const Element&)> visit) {
  for (ByteReader reader(packed); !reader.done();) visit({reader.sized(), reader.sized(), unzigzag(reader.varint())});
}

size_t SampledKey::weight() const {
  size_t sum = name.size();
  for_each_element(elements, [&](const Element& element) { sum += element.weight(); });
  return sum;
}

void KeySample::add(Rank rank, const SampledKey& key) {
  std::string body(1, static_cast<char>(key.type));
  append_varint(body, zigzag(key.deadline));
  append_sized(body, key.name);
  body += key.elements;
  append_record(records_, rank, body);
}

void KeySample::keep_wanted(Bytes records) {
  for_each_record(records, [&](Rank rank, Bytes body) {
    if (wants(rank)) append_record(records_, rank, body);
  });
}

KeySample& KeySample::operator+=(const KeySample& other) {
  if (other.threshold_ < threshold_) {
    threshold_ = other.threshold_;
    std::string old;
    old.swap(records_);
    keep_wanted(old);
  }
  keep_wanted(other.records_);
  return *this;
}

void KeySample::thin() {
  std::string old;
  old.swap(records_);
  std::vector<std::pair<Rank, uint32_t>> sizes;
  for_each_record(old, [&](Rank rank, Bytes body) { sizes.emplace_back(rank, sizeof rank + 1 + body.size()); });
  if (sizes.empty()) return;
  std::ranges::sort(sizes);
  const size_t goal = old.size() / 4 * 3;
  auto last = sizes.begin();
  size_t kept = last->second;
  while (last + 1 != sizes.end() && kept + last[1].second <= goal) {
    ++last;
    kept += last->second;
  }
  threshold_ = last->first;
  records_.reserve(goal);

  // The last run may not fit within the goal. Then only some of its keys are kept or, if the sample would otherwise be
  // empty, some of the elements of one key.
  for_each_record(old, [&](Rank rank, Bytes body) {
    if (rank < threshold_) append_record(records_, rank, body);
  });
  for_each_record(old, [&](Rank rank, Bytes body) {
    if (rank != threshold_) return;
    if (records_.size() + body.size() <= goal) return append_record(records_, rank, body);
    if (!records_.empty()) return;
    SampledKey key = parse(body);
    std::string some;
    for_each_element(key.elements, [&](const Element& element) {
      if (some.size() <= goal) element.append_to(some);
    });
    key.elements = some;
    add(rank, key);
  });
}

void KeySample::for_each(FunctionRef<void(const SampledKey&)> visit) const {
  for_each_record(records_, [&](Rank, Bytes body) { visit(parse(body)); });
}

}  // namespace sardine::analyze
