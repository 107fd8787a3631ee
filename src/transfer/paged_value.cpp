#include "transfer/paged_value.h"

#include <algorithm>

#include "types/any.h"

namespace sardine::transfer {
namespace {

constexpr size_t kMostPageElements = 1000;
constexpr size_t kPageBytes = rdb::Input::kPieceBytes;
// This many bytes of a reply count as the same work as one element.
constexpr size_t kBytesLikeAnElement = 256;

}  // namespace

std::optional<PagedValue> PagedValue::of(Bytes key, Bytes name) {
  for (const Type type : {Type::kString, Type::kHash, Type::kList, Type::kSet, Type::kSortedSet, Type::kStream}) {
    if (type_name(type) == name) return PagedValue(key, type);
  }
  return std::nullopt;
}

void PagedValue::ask(client::Batch& batch) const {
  const client::Route route = {sardine::slot_of(key_)};
  const auto range = [&](Bytes command, size_t size) {
    batch.add(route, {command, key_, std::to_string(offset_), std::to_string(offset_ + size - 1)});
  };
  if (!held_names_.empty()) {
    const std::vector<Bytes> names(held_names_.begin(), held_names_.end());
    return batch.add(route, {"HPEXPIRETIME", key_, "FIELDS", std::to_string(names.size())}, names);
  }
  const std::string count = std::to_string(page_elements_);
  switch (type_) {
    case Type::kString: return range("GETRANGE", kPageBytes);
    case Type::kList: return range("LRANGE", page_elements_);
    case Type::kHash: return batch.add(route, {"HSCAN", key_, cursor_, "COUNT", count});
    case Type::kSet: return batch.add(route, {"SSCAN", key_, cursor_, "COUNT", count});
    case Type::kSortedSet: return batch.add(route, {"ZSCAN", key_, cursor_, "COUNT", count});
    case Type::kStream: return batch.add(route, {"XRANGE", key_, cursor_, "+", "COUNT", count});
  }
}

size_t PagedValue::take(resp::Reply page, rdb::ValueSink& sink) {
  // WRONGTYPE means that the key has been replaced meanwhile.
  if (page.is_error() && !page.is_error("WRONGTYPE")) throw std::runtime_error(std::string(page.text()));
  if (!held_names_.empty()) {
    take_deadlines(page.elements(), sink);
    return 0;
  }
  is_done_ = true;
  if (page.is_error()) return 0;
  if (type_ == Type::kString) {
    if (offset_ == 0 || !page.text().empty()) sink.string_piece(page.text());
    offset_ += kPageBytes;
    is_done_ = page.text().size() < kPageBytes;
    return page.text().size() / kBytesLikeAnElement;
  }
  const size_t count = type_ == Type::kList || type_ == Type::kStream ? take_range(page.elements(), sink)
                                                                      : take_scan(page.elements(), sink);
  page_elements_ = std::clamp<size_t>(count * kPageBytes / page.size(), 1, kMostPageElements);
  return std::max(count, page.size() / kBytesLikeAnElement);
}

size_t PagedValue::take_range(std::span<const resp::Reply> elements, rdb::ValueSink& sink) {
  is_done_ = false;
  for (const resp::Reply element : elements) {
    if (type_ == Type::kList) {
      sink.list_element(element.text());
    } else {
      take_entry(element.elements(), sink);
    }
  }
  offset_ += page_elements_;
  is_done_ = is_done_ || elements.size() < page_elements_;
  return elements.size();
}

size_t PagedValue::take_scan(std::span<const resp::Reply> page, rdb::ValueSink& sink) {
  if (page.size() != 2) return 0;
  cursor_ = page[0].text();
  is_done_ = cursor_ == "0";
  const std::vector<resp::Reply> words = page[1].elements();
  const size_t step = type_ == Type::kSet ? 1 : 2;
  for (size_t i = 0; i + step <= words.size(); i += step) {
    if (type_ == Type::kSet) sink.set_member(words[i].text());
    if (type_ == Type::kHash && wants_field_deadlines_) {
      held_names_.emplace_back(words[i].text());
      held_values_.emplace_back(words[i + 1].text());
    } else if (type_ == Type::kHash) {
      sink.field(words[i].text(), words[i + 1].text(), rdb::ValueSink::kPermanent);
    }
    if (type_ == Type::kSortedSet) sink.scored_member(words[i].text(), parse_double(words[i + 1].text()).value_or(0));
  }
  return words.size() / step;
}

void PagedValue::take_deadlines(std::span<const resp::Reply> deadlines, rdb::ValueSink& sink) {
  constexpr int64_t kNoSuchField = -2;
  for (size_t i = 0; i < std::min(deadlines.size(), held_names_.size()); ++i) {
    if (deadlines[i].integer() != kNoSuchField) sink.field(held_names_[i], held_values_[i], deadlines[i].integer());
  }
  held_names_.clear();
  held_values_.clear();
}

void PagedValue::take_entry(std::span<const resp::Reply> entry, rdb::ValueSink& sink) {
  if (entry.size() != 2) return;
  const Bytes id_text = entry[0].text();
  const StreamId id = StreamId::from_reply(id_text);
  std::vector<Bytes> fields;
  for (const resp::Reply text : entry[1].elements()) fields.push_back(text.text());
  fields.resize(fields.size() / 2 * 2);
  sink.stream_entry(id, fields);
  cursor_ = "(" + std::string(id_text);
  is_done_ = id == StreamId::max();
}

}  // namespace sardine::transfer
