#include "analyze/client_compression.h"

#include "analyze/expander.h"
#include "analyze/server_estimate.h"
#include "rdb/input.h"

namespace sardine::analyze {
namespace {

constexpr double kLeastShareOfWeight = 0.1;
constexpr size_t kLeastSampleBytes = size_t{16} << 20;

// Appends a key's elements with their values expanded, and returns the format of the last that was compressed, if any.
Bytes expand_elements(const SampledKey& key, Expander& expander, std::string& elements) {
  Bytes format;
  const auto expanded = [&](Bytes value) {
    const std::optional<Expander::Result> result = expander.expand(value);
    if (result) format = result->format;
    return result ? result->text : value;
  };
  if (key.type != Type::kString) {
    for_each_element(key.elements, [&](const Element& element) {
      const bool has_one_text = key.type == Type::kHash || key.type == Type::kList;
      Element{element.name, has_one_text ? expanded(element.value) : element.value, element.number}.append_to(elements);
    });
    return format;
  }
  std::string whole;
  for_each_element(key.elements, [&](const Element& piece) { whole += piece.value; });
  const Bytes text = expanded(whole);
  for (size_t at = 0; at == 0 || at < text.size(); at += rdb::Input::kPieceBytes) {
    Element{{}, text.substr(at, rdb::Input::kPieceBytes)}.append_to(elements);
  }
  return format;
}

}  // namespace

std::optional<ClientCompression> find_client_compression(const Tally& tally, int64_t now_ms) {
  ClientCompression found;
  Expander expander;
  std::string elements;
  double keys = 0;
  double weight = 0;
  double compressed_weight = 0;
  double plain_weight = 0;
  const auto as_plain = [&](SampledKey key, Bytes& format) {
    elements.clear();
    format = expand_elements(key, expander, elements);
    key.elements = elements;
    return key;
  };
  Bytes format;
  tally.sample.for_each([&](const SampledKey& key) {
    ++keys;
    weight += static_cast<double>(key.weight());
    plain_weight += static_cast<double>(as_plain(key, format).weight());
    if (format.empty()) return;
    found.formats.insert(format);
    ++found.share_of_keys;
    compressed_weight += static_cast<double>(key.weight());
  });
  if (compressed_weight <= kLeastShareOfWeight * weight) return std::nullopt;
  found.share_of_keys /= keys;

  Tally plain = {.keys = tally.keys, .read_keys = tally.read_keys};
  plain.weight = static_cast<size_t>(static_cast<double>(tally.weight) * plain_weight / weight);
  const size_t most_bytes = std::max(tally.sample.bytes(), kLeastSampleBytes);
  tally.sample.for_each([&](const SampledKey& key) {
    const Rank rank = rank_of(key.name);
    if (plain.sample.wants(rank)) plain.sample.add(rank, as_plain(key, format));
    if (plain.sample.bytes() > most_bytes) plain.sample.thin();
  });
  found.bytes_without = bytes_in_server(plain, now_ms);
  return found;
}

}  // namespace sardine::analyze
