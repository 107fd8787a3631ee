#include "store/table/member_set.h"

namespace sardine {

void MemberBits::flip_range(unsigned first, unsigned last) {
  for (unsigned word = first / 64; word <= last / 64; ++word) words_[word] = ~words_[word];
  words_[first / 64] ^= (uint64_t{1} << first % 64) - 1;
  words_[last / 64] ^= ~uint64_t{1} << last % 64;
}

void MemberBits::append_to(Buffer& out, size_t count) const {
  unsigned low_word = 0;
  while (words_[low_word] == 0) ++low_word;
  unsigned high_word = words_.size() - 1;
  while (words_[high_word] == 0) --high_word;
  const unsigned first = 64 * low_word + std::countr_zero(words_[low_word]);
  const unsigned last = 64 * high_word + std::bit_width(words_[high_word]) - 1;

  const MemberSet set(first, last, count);
  set.append_header(out);
  if (set.body_size_ == 0) return;
  if (set.form_ == MemberSet::Form::kBitmap) {
    out.append({reinterpret_cast<const char*>(words_.data()) + first / 8, set.body_size_});
    return;
  }
  MemberBits listed = *this;
  if (set.form_ == MemberSet::Form::kAbsentList) {
    listed.flip_range(first, last);
  } else {
    listed.flip(first);
    listed.flip(last);
  }
  char* to = out.extend(set.body_size_);
  listed.for_each([&](unsigned member) { *to++ = static_cast<char>(member); });
}

void MemberSet::append_header(Buffer& out) const {
  char* to = out.extend(kHeaderBytes);
  to[0] = static_cast<char>(first_);
  to[1] = static_cast<char>(last_);
  to[2] = static_cast<char>(count_ - 1);
}

MemberBits MemberSet::bits() const {
  MemberBits all;
  const Bytes body(body_, body_size_);
  if (form_ == Form::kBitmap) {
    copy_bytes(reinterpret_cast<char*>(all.words_.data()) + first_ / 8, body);
    return all;
  }
  if (form_ == Form::kAbsentList) {
    all.flip_range(first_, last_);
  } else {
    all.flip(first_);
    all.flip(last_);
  }
  for (const char listed : body) all.flip(static_cast<uint8_t>(listed));
  return all;
}

MemberSet::List MemberSet::list() const {
  List members;
  if (is_full()) {
    for (size_t rank = 0; rank < members.size(); ++rank) members[rank] = static_cast<uint8_t>(first_ + rank);
    return members;
  }
  size_t rank = 0;
  bits().for_each([&](unsigned member) { members[rank++] = static_cast<uint8_t>(member); });
  return members;
}

// Most changes are between the first member and the last, and keep the form. They change just one byte. Ids that
// are added in order only move the last member.
void MemberSet::append_flipped(unsigned member, bool is_present, Buffer& out) const {
  const size_t count = is_present ? count_ - 1U : count_ + 1U;
  if (member > first_ && member < last_) {
    if (const MemberSet changed(first_, last_, count); changed.form_ == form_) {
      changed.append_header(out);
      const Bytes body(body_, body_size_);
      if (form_ == Form::kBitmap) {
        char* bitmap = out.extend(body_size_);
        copy_bytes(bitmap, body);
        bitmap[member / 8 - first_ / 8] = static_cast<char>(byte_at(body, member / 8 - first_ / 8) ^ 1U << member % 8);
        return;
      }
      const size_t index = lanes::count_below(body, static_cast<uint8_t>(member));
      const bool joins_list = changed.body_size_ > body_size_;
      out.append(body.substr(0, index));
      if (joins_list) out.append_byte(static_cast<uint8_t>(member));
      out.append(body.substr(joins_list ? index : index + 1));
      return;
    }
  }
  if (member == last_ + 1U && is_full()) {
    return MemberSet(first_, member, count).append_header(out);
  }
  MemberBits all = bits();
  all.flip(member);
  all.append_to(out, count);
}

}  // namespace sardine
