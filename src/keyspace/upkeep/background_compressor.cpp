#include "keyspace/upkeep/background_compressor.h"

#include <algorithm>

namespace sardine {
namespace {

constexpr size_t kMaxWaitingBytes = size_t{32} << 20;
constexpr size_t kWaitingIsOneIn = 128;
// With less room than this for raw text, the thread's own memory would not be worth having.
constexpr size_t kMinWaitingBytes = size_t{1} << 20;
constexpr size_t kMaxBatchBytes = size_t{512} * 1024;
constexpr size_t kBatchesWaiting = 8;
// A batch that is not full waits this long for more, since a thread takes tens of microseconds to start.
constexpr int64_t kBatchWaitUs = 50'000;
constexpr size_t kPiecesPerStep = 16;

}  // namespace

size_t BackgroundCompressor::max_waiting_bytes() const {
  return std::min(kMaxWaitingBytes, memory_.limit_bytes() / kWaitingIsOneIn);
}

size_t BackgroundCompressor::batch_bytes() const {
  return std::clamp(max_waiting_bytes(), kMinWaitingBytes, kMaxBatchBytes * kBatchesWaiting) / kBatchesWaiting;
}

bool BackgroundCompressor::has_room_for(Bytes text) const {
  const size_t most = max_waiting_bytes();
  return most >= kMinWaitingBytes && waiting_bytes_ + text.size() <= most && memory_.can_make_room(most) &&
         context_.storage.codec.is_worth_coding(text);
}

void BackgroundCompressor::add(const Database& database, Bytes key, size_t bytes) {
  add({database.contents_id(), std::string(key)}, bytes);
}

void BackgroundCompressor::add(Name name, size_t bytes) {
  Waiting& waiting = waiting_[std::move(name)];
  waiting_bytes_ += std::max(bytes, waiting.bytes) - waiting.bytes;
  waiting = {std::max(bytes, waiting.bytes)};
}

Table& BackgroundCompressor::table_of(const Name& name) const {
  return std::ranges::find(databases_, name.first, &Database::contents_id)->table();
}

bool BackgroundCompressor::step() {
  if (is_running()) {
    if (!has_thread_finished()) return false;
    thread_.get();
  }
  if (next_piece_ < pieces_.size()) {
    const size_t end = std::min(next_piece_ + kPiecesPerStep, pieces_.size());
    while (next_piece_ < end) store(pieces_[next_piece_++]);
    return true;
  }
  pieces_.clear();
  next_piece_ = 0;
  if (waiting_.empty()) {
    pieces_.shrink_to_fit();
    texts_.release();
    coded_.release();
    return false;
  }
  if (!has_full_batch() && clock_.steady_us() < last_batch_us_ + kBatchWaitUs) return false;
  start_batch();
  return true;
}

void BackgroundCompressor::start_batch() {
  last_batch_us_ = clock_.steady_us();
  texts_.clear();
  coded_.clear();
  auto next = waiting_.lower_bound(next_name_);
  // Strings with nothing left to compress add no text, so their number has a limit of its own.
  for (size_t left = batch_bytes() / kMinTextBytes; left > 0 && !waiting_.empty(); --left) {
    if (next == waiting_.end()) next = waiting_.begin();
    if (!gather(next->first, next->second)) break;
    waiting_bytes_ -= next->second.bytes;
    next = waiting_.erase(next);
  }
  next_name_ = next != waiting_.end() ? next->first : Name();
  // If no thread can be started, the next step does the work.
  if (!pieces_.empty()) thread_ = std::async(std::launch::async | std::launch::deferred, [this] { compress_batch(); });
}

bool BackgroundCompressor::gather(const Name& name, Waiting& waiting) {
  Codec& codec = context_.storage.codec;
  const Table::Lookup found = table_of(name).find(context_.storage.hash(name.second));
  String string(context_.storage, found.value(), name.second);
  if (!string || string.type() != Type::kString) return true;
  for (; waiting.next_piece < string.piece_count(); ++waiting.next_piece) {
    if (texts_.size() >= batch_bytes()) return false;
    const Bytes text = string.raw_piece(waiting.next_piece);
    if (!codec.is_worth_coding(text)) continue;
    if (text.size() <= kMaxShortText) {
      // The end of a long string may be short text, which is quick to code. Any other string has been written since.
      Scratch coded;
      if (!string.is_long()) continue;
      codec.encode_value(text, string.owner_of_pieces(), coded);
      string.replace_piece(waiting.next_piece, coded.view());
      continue;
    }
    pieces_.push_back({.name = name,
                       .index = waiting.next_piece,
                       .repeats_key = !string.is_long(),
                       .lent = codec.lend_coder(name.second),
                       .text_offset = texts_.size(),
                       .text_size = text.size()});
    texts_.append(text);
  }
  return true;
}

void BackgroundCompressor::compress_batch() {
  for (Piece& piece : pieces_) {
    piece.coded_offset = coded_.size();
    const Bytes key = piece.repeats_key ? piece.name.second : Bytes();
    piece.wants_zstd = piece.lent.coder.encode({key, text_of(piece)}, coded_);
    piece.coded_size = coded_.size() - piece.coded_offset;
  }
}

// As in a recoding pass, this is not a write.
void BackgroundCompressor::store(const Piece& piece) {
  Table& table = table_of(piece.name);
  const HashedKey key = context_.storage.hash(piece.name.second);
  const Table::Lookup found = table.find(key);
  String string(context_.storage, found.value(), key.text);
  const Bytes text = text_of(piece);
  if (!string || string.type() != Type::kString || string.is_long() == piece.repeats_key ||
      string.raw_piece(piece.index) != text) {
    return;
  }
  const Bytes coded = coded_.view().substr(piece.coded_offset, piece.coded_size);
  if (!context_.storage.codec.accept(piece.lent, text, string.owner_of_pieces(), coded, piece.wants_zstd)) {
    return add(piece.name, text.size());
  }
  string.replace_piece(piece.index, coded);
  if (string.cell() != found.value()) table.put(key, found, string.cell(), found.deadline);
}

}  // namespace sardine
