#include "persist/value_builder.h"

#include "base/spill_file.h"
#include "types/any.h"

namespace sardine {
namespace {

constexpr size_t kBatchBytes = size_t{16} * 1024;
constexpr size_t kWorkPerPart = 64;
constexpr size_t kWorkBetweenPauses = size_t{256} * 1024;

[[noreturn]] void throw_repeated() { throw rdb::Error("a field or member is there twice"); }

}  // namespace

ValueBuilder::~ValueBuilder() {
  close_handle();
  Any(storage_, cell_.view(), {}).discard();
}

template <class T>
T& ValueBuilder::as() {
  if (T* open = std::get_if<T>(&handle_)) return *open;
  return handle_.emplace<T>(storage_, cell_.view(), key_);
}

Stream& ValueBuilder::stream() { return as<Stream>(); }

void ValueBuilder::close_handle() {
  std::visit(
      [&]<class T>(const T& open) {
        if constexpr (!std::is_same_v<T, std::monostate>) cell_.assign(open.cell());
      },
      handle_);
  handle_ = {};
}

Cell ValueBuilder::take() {
  add_batch();
  close_handle();
  work_since_pause_ = 0;
  const Cell value = cell_;
  cell_.clear();
  return value;
}

void ValueBuilder::note_progress(size_t bytes) {
  work_since_pause_ += kWorkPerPart + bytes;
  if (work_since_pause_ < kWorkBetweenPauses) return;
  work_since_pause_ = 0;
  add_batch();
  close_handle();
  pause_(cell_.view());
}

void ValueBuilder::string_piece(Bytes piece) {
  String& string = as<String>();
  if (string) {
    string.append_chunks(piece);
  } else {
    string.assign(piece);
  }
  note_progress(piece.size());
}

// Valkey allows deadlines past the year 4199, and Redis does not.
void ValueBuilder::field(Bytes name, Bytes value, int64_t deadline) {
  static_assert(kPermanent == kNoDeadline);
  as<Hash>();
  if (deadline == kNoDeadline && name.size() + value.size() < kBatchBytes) {
    batch_.append_sized(name);
    batch_.append_sized(value);
    if (batch_.size() >= kBatchBytes) add_batch();
    return note_progress(name.size() + value.size());
  }
  add_batch();
  if (!as<Hash>().set(name, value, std::min(deadline, kMaxFieldDeadline))) throw_repeated();
  drop_resident_pages_if_long(name);
  note_progress(name.size() + value.size());
}

void ValueBuilder::list_element(Bytes text) {
  as<List>();
  add_to_batch(text);
}

void ValueBuilder::set_member(Bytes member) {
  as<Set>();
  add_to_batch(member);
}

void ValueBuilder::scored_member(Bytes member, double score) {
  as<SortedSet>().update(member, [&](std::optional<double> current) {
    if (current) throw_repeated();
    return std::optional(score);
  });
  drop_resident_pages_if_long(member);
  note_progress(member.size());
}

void ValueBuilder::add_to_batch(Bytes text) {
  if (text.size() >= kBatchBytes) {
    add_batch();
    add_elements({&text, 1});
  } else {
    batch_.append_sized(text);
    if (batch_.size() >= kBatchBytes) add_batch();
  }
  drop_resident_pages_if_long(text);
  note_progress(text.size());
}

void ValueBuilder::add_elements(std::span<const Bytes> texts) {
  if (List* list = std::get_if<List>(&handle_)) {
    list->push(List::End::kBack, texts);
  } else if (Hash* hash = std::get_if<Hash>(&handle_)) {
    if (hash->set_all(texts) != texts.size() / 2) throw_repeated();
  } else if (as<Set>().add_all(texts) != texts.size()) {
    throw_repeated();
  }
}

void ValueBuilder::add_batch() {
  if (batch_.empty()) return;
  batch_texts_.clear();
  for (ByteReader texts(batch_.view()); !texts.done();) batch_texts_.push_back(texts.sized());
  add_elements(batch_texts_);
  batch_.clear();
}

}  // namespace sardine
