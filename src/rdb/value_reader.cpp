#include "rdb/value_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/ascii.h"
#include "rdb/stream_reader.h"

namespace sardine::rdb {
namespace {

using enum Container::Kind;
using enum ValueType;

constexpr int64_t kPermanent = ValueSink::kPermanent;

double checked_score(std::optional<double> score) {
  if (!score || std::isnan(*score)) throw Error("a score is not a number");
  return *score;
}

int64_t checked_deadline(int64_t unix_ms) {
  if (unix_ms < 0) throw Error("a field's deadline is damaged");
  return unix_ms;
}

void read_fields(Container fields, bool with_deadlines, ValueSink& sink) {
  while (fields.has_more()) {
    const Bytes name = fields.next();
    const Bytes value = fields.next();
    const int64_t deadline = with_deadlines ? checked_deadline(fields.next_integer()) : 0;
    sink.field(name, value, deadline == 0 ? kPermanent : deadline);
  }
}

void read_elements(Container elements, ValueSink& sink) {
  while (elements.has_more()) sink.list_element(elements.next());
}

void read_members(Container members, ValueSink& sink) {
  while (members.has_more()) sink.set_member(members.next());
}

void read_scored_members(Container members, ValueSink& sink) {
  while (members.has_more()) {
    const Bytes member = members.next();
    sink.scored_member(member, checked_score(parse_double(members.next())));
  }
}

// A module type's id holds its name as nine characters of six bits, above ten bits of version.
std::string module_type_name(uint64_t id) {
  constexpr Bytes kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
  std::string name;
  for (int shift = 58; shift >= 10; shift -= 6) name += kAlphabet[id >> shift & 63];
  return name;
}

}  // namespace

void ValueReader::read(ValueType type, ValueSink& sink) {
  constexpr Bytes kMetadata = "metadata";
  if (!std::exchange(has_metadata_, false) || is_skipped(kMetadata)) return read_bare(type, sink);
  if (!sink.skips_foreign(kMetadata)) {
    throw Error("Sardine cannot keep a module's metadata. To load such keys without it, set load-skip metadata");
  }
  IgnoredValue ignored;
  read_bare(type, ignored);
}

bool ValueReader::is_skipped(Bytes type_name) const {
  return std::ranges::any_of(skipped_types_, [&](Bytes skipped) { return equals_ignoring_case(skipped, type_name); });
}

void ValueReader::read_bare(ValueType type, ValueSink& sink) {
  const auto repeat = [&](auto read_one) {
    for (uint64_t left = input_.length(); left > 0; --left) read_one();
  };
  switch (type) {
    case kString: return input_.string_in_pieces([&](Bytes piece) { sink.string_piece(piece); });

    case kList: return repeat([&] { sink.list_element(input_.string(text_)); });
    case kListZiplist: return read_elements(container(kZiplist), sink);
    case kListOfZiplists: return repeat([&] { read_elements(container(kZiplist), sink); });
    case kListOfListpacks: return repeat([&] { read_list_node(sink); });

    case kSet: return repeat([&] { sink.set_member(input_.string(text_)); });
    case kSetIntset: return read_members(container(kIntset), sink);
    case kSetListpack: return read_members(container(kListpack), sink);

    case kSortedSet:
    case kSortedSetWithTextScores:
      return repeat([&] {
        const Bytes member = input_.string(text_);
        sink.scored_member(member, checked_score(type == kSortedSet ? input_.fixed<double>() : text_score()));
      });
    case kSortedSetZiplist: return read_scored_members(container(kZiplist), sink);
    case kSortedSetListpack: return read_scored_members(container(kListpack), sink);

    case kHash:
    case kValkeyHashWithDeadlines:
    case kHashWithDeadlines: return read_hash(type, sink);
    case kHashZipmap: return read_fields(container(kZipmap), false, sink);
    case kHashZiplist: return read_fields(container(kZiplist), false, sink);
    case kHashListpack: return read_fields(container(kListpack), false, sink);
    case kHashListpackWithDeadlines: input_.fixed<int64_t>(); [[fallthrough]];
    case kPrereleaseHashListpackWithDeadlines: return read_fields(container(kListpack), true, sink);

    case kStream:
    case kStreamWithCounts:
    case kStreamWithActiveTimes:
    case kStreamWithProducers:
    case kStreamWithReleasedEntries: {
      const std::string active_times = std::move(active_times_);
      active_times_.clear();
      return read_stream(input_, type, active_times, sink, container_);
    }

    case kModule: return skip_module_value(sink);
    default: return read_redis_only(type, sink);
  }
}

void ValueReader::read_redis_only(ValueType type, ValueSink& sink) {
  const bool is_redis = version_ != kValkeyVersion;
  if (is_redis && is_template_hash(type)) return template_hashes().read(type, sink);
  const bool is_array = is_redis && type == kArray;
  if (is_array && sink.skips_foreign("array")) return skip_array();
  throw Error(fmt::format("Sardine does not have values of type {}{}. Delete the key on the server that wrote the file",
                          static_cast<int>(type), is_array ? ", which is an array" : ""));
}

double ValueReader::text_score() {
  switch (const uint8_t size = input_.byte()) {
    case 253: return NAN;
    case 254: return INFINITY;
    case 255: return -INFINITY;
    default: return checked_score(parse_double(input_.take(size)));
  }
}

// Redis puts a deadline before its field, counted from just before the earliest, and Valkey puts it after.
void ValueReader::read_hash(ValueType type, ValueSink& sink) {
  const bool deadline_last = type == kValkeyHashWithDeadlines && version_ == kValkeyVersion;
  const bool deadline_first = type != kHash && !deadline_last;
  const uint64_t origin = type == kHashWithDeadlines ? input_.fixed<uint64_t>() - 1 : 0;
  for (uint64_t left = input_.length(); left > 0; --left) {
    const uint64_t offset = deadline_first ? input_.length() : 0;
    int64_t deadline = offset == 0 ? kPermanent : checked_deadline(static_cast<int64_t>(origin + offset));
    const Bytes name = input_.string(name_);
    const Bytes value = input_.string(text_);
    if (deadline_last) {
      deadline = input_.fixed<int64_t>();
      if (deadline != kPermanent) checked_deadline(deadline);
    }
    sink.field(name, value, deadline);
  }
}

void ValueReader::read_list_node(ValueSink& sink) {
  constexpr uint64_t kLoneElement = 1;
  constexpr uint64_t kPackedElements = 2;
  switch (input_.length()) {
    case kLoneElement: return sink.list_element(input_.string(text_));
    case kPackedElements: return read_elements(container(kListpack), sink);
    default: throw Error("a list is damaged");
  }
}

void ValueReader::skip_keyless_module_data() {
  constexpr size_t kMaxNamed = 64;
  const std::string name = module_type_name(input_.length());
  if (keyless_modules_.size() < kMaxNamed) keyless_modules_.insert(name);
  skip_module_items();
}

// Each class of metadata has an id of four bytes, and then its items.
void ValueReader::skip_key_metadata() {
  has_metadata_ = true;
  for (uint64_t left = input_.length(); left > 0; --left) {
    input_.fixed<uint32_t>();
    skip_module_items();
  }
}

// An array has a count, an optional index for the next insertion, and then each element's index, tag and value.
void ValueReader::skip_array() {
  enum Tag : uint8_t { kText, kInteger, kDouble, kShortText };
  const uint64_t count = input_.length();
  if (input_.length() != 0) input_.length();
  for (uint64_t left = count; left > 0; --left) {
    input_.length();
    switch (input_.length()) {
      case kInteger:
      case kDouble: input_.fixed<uint64_t>(); break;
      case kText:
      case kShortText: input_.string_in_pieces([](Bytes) {}); break;
      default: throw Error("an array is damaged");
    }
  }
}

void ValueReader::skip_module_value(ValueSink& sink) {
  const std::string name = module_type_name(input_.length());
  if (!sink.skips_foreign(name) && !is_skipped(name)) {
    throw Error(fmt::format("Sardine does not have the module type {0}. To load without it, set load-skip {0}", name));
  }
  ++skipped_count_;
  skip_module_items();
}

// Every item that a module writes is tagged with its kind, so that it can be skipped without the module.
void ValueReader::skip_module_items() {
  enum Tag : uint8_t { kEndTag, kSigned, kUnsigned, kFloat, kDouble, kText };
  for (;;) {
    switch (input_.length()) {
      case kEndTag: return;
      case kSigned:
      case kUnsigned: input_.length(); break;
      case kFloat: input_.fixed<float>(); break;
      case kDouble: input_.fixed<double>(); break;
      case kText: input_.string_in_pieces([](Bytes) {}); break;
      default: throw Error("a module's data is damaged");
    }
  }
}

}  // namespace sardine::rdb
