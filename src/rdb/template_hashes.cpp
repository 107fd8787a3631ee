#include "rdb/template_hashes.h"

#include "rdb/containers.h"

namespace sardine::rdb {
namespace {

using enum ValueType;

constexpr const char* kMismatch = "a hash has more or fewer values than its template has names";

void read_packed_values(Bytes names, Container& values, ValueSink& sink) {
  for (ByteReader rest(names); !rest.done();) {
    if (!values.has_more()) throw Error(kMismatch);
    sink.field(rest.sized(), values.next(), ValueSink::kPermanent);
  }
  if (values.has_more()) throw Error(kMismatch);
}

}  // namespace

TemplateHashes::TemplateHashes(Input& input) : input_(input) {
  input.place(names_);
  input.place(text_);
}

void TemplateHashes::read_template() {
  const uint64_t id = input_.length();
  if (!templates_.emplace(id, read_counted_names()).second) throw Error("a hash template is there twice");
}

void TemplateHashes::read(ValueType type, ValueSink& sink) {
  if (type == kTemplateHash) return read_values(read_own_names(), sink);
  if (type == kTemplateHashReference) return read_values(names_of(input_.length()), sink);

  const Bytes own_names = type == kTemplateHashListpack ? read_own_names() : Bytes();
  Container values(Container::Kind::kListpack, input_.string(text_));
  const auto id = static_cast<uint64_t>(values.next_integer());
  read_packed_values(type == kTemplateHashListpack ? own_names : names_of(id), values, sink);
}

Bytes TemplateHashes::read_counted_names() {
  names_.clear();
  for (uint64_t left = input_.length(); left > 0; --left) names_.append_sized(input_.string(text_));
  return names_.view();
}

Bytes TemplateHashes::read_own_names() {
  constexpr uint64_t kInListpack = 0;
  constexpr uint64_t kCounted = 1;
  const uint64_t form = input_.length();
  if (form == kCounted) return read_counted_names();
  if (form != kInListpack) throw Error("a hash template is damaged");
  names_.clear();
  for (Container names(Container::Kind::kListpack, input_.string(text_)); names.has_more();) {
    names_.append_sized(names.next());
  }
  return names_.view();
}

Bytes TemplateHashes::names_of(uint64_t id) const {
  const auto found = templates_.find(id);
  if (found == templates_.end()) throw Error("a hash refers to a template that is not there");
  return found->second;
}

void TemplateHashes::read_values(Bytes names, ValueSink& sink) {
  for (ByteReader rest(names); !rest.done();) sink.field(rest.sized(), input_.string(text_), ValueSink::kPermanent);
}

}  // namespace sardine::rdb
