#include "analyze/paged_value.h"

#include <algorithm>
#include <charconv>

#include "types/any.h"

namespace sardine::analyze {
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
  is_done_ = true;
  // The key has been replaced meanwhile.
  if (page.is_error("WRONGTYPE")) return 0;
  if (page.is_error()) throw std::runtime_error(std::string(page.text()));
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
  if (type_ == Type::kStream) sink.stream_history({});
  for (const resp::Reply element : elements) {
    if (type_ == Type::kList) {
      sink.list_element(element.text());
    } else {
      take_entry(element.elements(), sink);
    }
  }
  offset_ += page_elements_;
  is_done_ = elements.size() < page_elements_;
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
    if (type_ == Type::kHash) sink.field(words[i].text(), words[i + 1].text(), rdb::ValueSink::kPermanent);
    if (type_ == Type::kSortedSet) sink.scored_member(words[i].text(), parse_double(words[i + 1].text()).value_or(0));
  }
  return words.size() / step;
}

void PagedValue::take_entry(std::span<const resp::Reply> entry, rdb::ValueSink& sink) {
  if (entry.size() != 2) return;
  const Bytes id_text = entry[0].text();
  StreamId id;
  const char* dash = std::from_chars(id_text.begin(), id_text.end(), id.ms).ptr;
  if (dash != id_text.end()) std::from_chars(dash + 1, id_text.end(), id.seq);
  std::vector<Bytes> fields;
  for (const resp::Reply text : entry[1].elements()) fields.push_back(text.text());
  fields.resize(fields.size() / 2 * 2);
  sink.stream_entry(id, fields);
  cursor_ = "(" + std::string(id_text);
}

}  // namespace sardine::analyze
