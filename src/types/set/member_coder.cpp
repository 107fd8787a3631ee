#include "types/set/member_coder.h"

#include "base/spill_file.h"

namespace sardine {
namespace {

constexpr size_t kMaxShortBytes = 160;
// Longer text stays raw, so that ordering another member against it never has to decode much.
constexpr size_t kMaxCodedText = size_t{64} * 1024;

void append_reference(BlockId block, uint64_t hash, Buffer& out) {
  out.append_byte(lead::kBlock);
  out.append_fixed(block);
  out.append_fixed(hash);
}

}  // namespace

HashedMember::HashedMember(const Storage& storage, Bytes member)
    : text(member), hash(sip_hash(storage.options.secret, member)) {}

uint64_t MemberCoder::hash(Bytes stored) const {
  if (Storage::is_in_block(stored)) return load<uint64_t>(stored.end() - sizeof(uint64_t));
  Scratch scratch;
  return HashedMember(storage_, text(stored, scratch)).hash;
}

bool MemberCoder::matches(Bytes stored, const HashedMember& member) const {
  if (Storage::is_in_block(stored) && hash(stored) != member.hash) return false;
  Scratch scratch;
  return text(stored, scratch) == member.text;
}

bool MemberCoder::have_same_text(Bytes one, Bytes other) const {
  if (Storage::is_in_block(one) && Storage::is_in_block(other) && hash(one) != hash(other)) return false;
  Scratch one_text;
  Scratch other_text;
  return text(one, one_text) == text(other, other_text);
}

void MemberCoder::encode(const HashedMember& member, Bytes key, Buffer& out) const {
  if (member.text.size() <= kMaxCodedText) {
    storage_.codec.encode_value(member.text, {key}, out);
    return move_out_if_long(member.hash, out);
  }
  // The text may be of any length, so it is copied straight to its block.
  const BlockId block = storage_.arena.allocate(1 + member.text.size());
  char* coded = storage_.arena.edit(block);
  *coded = lead::kRaw;
  drop_resident_pages_if_long(member.text);
  for_each_window(member.text, [end = coded + 1](Bytes window) mutable { end = copy_bytes(end, window); });
  storage_.codec.retain(storage_.arena.view(block));
  append_reference(block, member.hash, out);
}

void MemberCoder::copy(Bytes stored, Buffer& out) const {
  storage_.codec.retain(storage_.payload(stored));
  if (Storage::is_in_block(stored)) {
    append_reference(storage_.arena.allocate(storage_.payload(stored)), hash(stored), out);
  } else {
    out.append(stored);
  }
}

bool MemberCoder::recode(Bytes stored, Bytes key, Buffer& out) const {
  const Bytes coded = storage_.payload(stored);
  if (coded.size() > 1 + kMaxCodedText || !storage_.codec.recode_value(coded, {key}, out)) return false;
  if (out.size() > kMaxShortBytes) move_out_if_long(hash(stored), out);
  if (Storage::is_in_block(stored)) storage_.arena.free(Storage::block_of(stored));
  return true;
}

void MemberCoder::release(Bytes stored) const {
  storage_.codec.release(storage_.payload(stored));
  if (Storage::is_in_block(stored)) storage_.arena.free(Storage::block_of(stored));
}

void MemberCoder::move_out_if_long(uint64_t hash, Buffer& coded) const {
  if (coded.size() <= kMaxShortBytes) return;
  const BlockId block = storage_.arena.allocate(coded.view());
  coded.clear();
  append_reference(block, hash, coded);
}

}  // namespace sardine
