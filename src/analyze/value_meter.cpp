#include "analyze/value_meter.h"

#include <absl/container/flat_hash_set.h>

#include <utility>

namespace sardine::analyze {

void ValueMeter::start(bool keeps) {
  shape_ = {};
  foreign_type_.clear();
  keeps_ = keeps;
  threshold_ = kEveryRank;
  kept_.clear();
}

void ValueMeter::string_piece(Bytes piece) {
  if (shape_.count == 0) text_hash_ = std::hash<Bytes>()(piece);
  add(Type::kString, {{}, piece});
}

void ValueMeter::stream_entry(StreamId id, std::span<const Bytes> fields) {
  Scratch packed;
  for (const Bytes text : fields) packed.append_sized(text);
  add(Type::kStream, {{std::bit_cast<std::array<char, sizeof id>>(id).data(), sizeof id}, packed.view()});
}

void ValueMeter::add(Type type, Element element) {
  shape_.type = type;
  model_.add(shape_, element);
  if (!keeps_ || !wants(element)) return;
  element.name = element.name.substr(0, max_kept_bytes_);
  if (type != Type::kStream) element.value = element.value.substr(0, max_kept_bytes_);
  element.append_to(kept_);
  if (kept_.size() < max_kept_bytes_) return;

  // The value is too large to keep whole. A string, list or stream is represented by its start. A value whose elements
  // have names is represented by some of the runs of those names.
  std::string fewer;
  if (is_keyed(type)) {
    threshold_ = threshold_ / 4 * 3;
    for_each_element(kept_, [&](const Element& each) {
      if (wants(each)) each.append_to(fewer);
    });
  }
  keeps_ = !fewer.empty();
  if (keeps_) kept_ = std::move(fewer);
}

void replay(const SampledKey& key, rdb::ValueSink& sink) {
  // A scan may give a name twice.
  absl::flat_hash_set<Bytes> names;
  std::vector<Bytes> fields;
  for_each_element(key.elements, [&](const Element& element) {
    if (is_keyed(key.type) && !names.insert(element.name).second) return;
    switch (key.type) {
      case Type::kString: return sink.string_piece(element.value);
      case Type::kList: return sink.list_element(element.value);
      case Type::kHash: return sink.field(element.name, element.value, element.number);
      case Type::kSet: return sink.set_member(element.name);
      case Type::kSortedSet: return sink.scored_member(element.name, std::bit_cast<double>(element.number));
      case Type::kStream:
        fields.clear();
        for (ByteReader packed(element.value); !packed.done();) fields.push_back(packed.sized());
        return sink.stream_entry(load<StreamId>(element.name.data()), fields);
    }
  });
}

}  // namespace sardine::analyze
