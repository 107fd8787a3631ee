#include "pack/long_text.h"

#include "pack/format_v1/checked_reader.h"
#include "pack/format_v1/payload.h"

namespace sardine::pack {
namespace {

constexpr uint64_t kMaxTextBytes = uint64_t{4} << 30;

std::string encode_piece(Bytes bytes) {
  Scratch payload;
  const Form form = encode_payload({Item::Kind::kString, std::string(bytes)}, nullptr, payload);
  return static_cast<char>(form) + std::string(payload.view());
}

std::string decode_piece(Bytes stored) {
  CheckedReader reader(stored);
  const auto form = static_cast<Form>(reader.byte());
  if (form != Form::kText && form != Form::kZstdText) throw_damaged();
  Item piece;
  decode_payload(
      {.form = form, .payload = reader.rest()}, [](ModelName) -> const StoredModel& { throw_damaged(); }, piece);
  if (piece.bytes.size() > LongText::kPieceBytes) throw_damaged();
  return std::move(piece.bytes);
}

}  // namespace

Item LongText::pieces_of(Bytes text) {
  Item row = {Item::Kind::kRow};
  row.add_field(kSizeField, std::to_string(text.size()));
  for (size_t offset = 0; offset < text.size(); offset += kPieceBytes) {
    const Bytes piece = text.substr(offset, kPieceBytes);
    if (piece.find_first_not_of('\0') != Bytes::npos)
      row.add_field(std::to_string(offset / kPieceBytes), encode_piece(piece));
  }
  return row;
}

void LongText::assemble(resp::Reply fields, Item& item) {
  const auto size = static_cast<uint64_t>(fields.field(kSizeField).integer());
  if (size == 0 || size > kMaxTextBytes) throw_damaged();
  item.kind = Item::Kind::kString;
  item.bytes.assign(size, '\0');
  const std::vector<resp::Reply> words = fields.elements();
  for (size_t at = 0; at + 1 < words.size(); at += 2) {
    if (words[at].text() == kSizeField) continue;
    const auto number = static_cast<uint64_t>(words[at].integer());
    const std::string piece = decode_piece(words[at + 1].text());
    if (number > size / kPieceBytes || number * kPieceBytes + piece.size() > size) throw_damaged();
    item.bytes.replace(number * kPieceBytes, piece.size(), piece);
  }
}

void LongText::want(size_t offset, size_t count) {
  if (count == 0) return;
  for (size_t number = offset / kPieceBytes; number <= (offset + count - 1) / kPieceBytes; ++number) pieces_[number];
}

std::vector<std::string> LongText::wanted_fields() const {
  std::vector<std::string> fields;
  fields.reserve(pieces_.size());
  for (const auto& [number, piece] : pieces_) fields.push_back(std::to_string(number));
  return fields;
}

void LongText::take(resp::Reply pieces) {
  const std::vector<resp::Reply> stored = pieces.elements();
  if (stored.size() != pieces_.size()) throw_damaged();
  auto next = stored.begin();
  for (auto& [number, piece] : pieces_) {
    if (!next->is_null()) piece.bytes = decode_piece(next->text());
    ++next;
  }
}

std::string LongText::read(size_t offset, size_t count) const {
  std::string bytes(offset < size_ ? std::min(count, size_ - offset) : 0, '\0');
  for (size_t done = 0; done < bytes.size();) {
    const std::string& piece = pieces_.at((offset + done) / kPieceBytes).bytes;
    const size_t start = (offset + done) % kPieceBytes;
    if (start < piece.size()) piece.copy(&bytes[done], bytes.size() - done, start);
    done += kPieceBytes - start;
  }
  return bytes;
}

void LongText::write(size_t offset, Bytes bytes) {
  while (!bytes.empty()) {
    Piece& piece = pieces_.at(offset / kPieceBytes);
    const size_t start = offset % kPieceBytes;
    const Bytes part = bytes.substr(0, kPieceBytes - start);
    if (piece.bytes.size() < start) piece.bytes.resize(start);
    piece.bytes.replace(start, part.size(), part);
    piece.is_changed = true;
    bytes.remove_prefix(part.size());
    offset += part.size();
    size_ = std::max(size_, offset);
  }
}

std::vector<std::string> LongText::changed_fields(Item& item) const {
  std::vector<std::string> words;
  for (const auto& [number, piece] : pieces_) {
    if (piece.is_changed) words.insert(words.end(), {std::to_string(number), encode_piece(piece.bytes)});
  }
  if (!words.empty()) words.insert(words.end(), {std::string(kSizeField), std::to_string(size_)});
  store(item.bytes.data(), uint64_t{size_});
  return words;
}

}  // namespace sardine::pack
