#include "keyspace/effects.h"

#include "base/numbers.h"
#include "base/spill_file.h"

namespace sardine {
namespace {

constexpr size_t kMaxPendingBytes = size_t{128} * 1024;
constexpr Bytes kMulti = "*1\r\n$5\r\nMULTI\r\n";
constexpr Bytes kExec = "*1\r\n$4\r\nEXEC\r\n";
constexpr size_t kMaxHeaderBytes = 1 + kMaxIntegerChars + 2;
constexpr size_t kMaxOneDigit = 9;
constexpr size_t kMaxTwoDigits = 99;

char* end_line(char* to) { return copy_bytes(to, "\r\n"); }

char* write_header(char* to, char type, size_t size) {
  *to++ = type;
  if (size > kMaxTwoDigits) return end_line(print_unsigned(to, size));
  if (size > kMaxOneDigit) *to++ = static_cast<char>('0' + size / 10);
  *to++ = static_cast<char>('0' + size % 10);
  return end_line(to);
}

}  // namespace

void EffectStream::send_to(EffectSink* sink) {
  // The old sink is left with half a transaction, which its reader drops.
  flush();
  sink_ = sink;
  in_transaction_ = false;
  unit_commands_ = 0;
  forget_database();
  pending_.release();
}

void EffectStream::record(size_t database, Words head, Words tail) {
  if (database != database_) {
    database_ = database;
    const NumberText index(static_cast<int64_t>(database));
    append_command(std::array<Bytes, 2>{"SELECT", index.view()}, {});
  }
  if (in_unit_) {
    if (unit_commands_ == 0) unit_start_ = pending_.size();
    ++unit_commands_;
  }
  append_command(head, tail);
}

void EffectStream::annotate(Bytes text) {
  for (const Bytes part : {Bytes("#"), text, Bytes("\r\n")}) pending_.append(part);
}

void EffectStream::append_command(Words head, Words tail) {
  append_header('*', head.size() + tail.size());
  for (const Bytes word : head) append_word(word);
  for (const Bytes word : tail) append_word(word);
}

void EffectStream::append_header(char type, size_t size) {
  pending_.commit(write_header(pending_.room(kMaxHeaderBytes), type, size));
}

void EffectStream::append_word(Bytes word) {
  if (pending_.size() + word.size() <= kMaxPendingBytes) {
    char* body = write_header(pending_.room(kMaxHeaderBytes + word.size() + 2), '$', word.size());
    pending_.commit(end_line(copy_bytes(body, word)));
    return;
  }
  append_header('$', word.size());
  flush();
  drop_resident_pages_near(word.data());
  // The last byte is held back. If a value itself ended with a command, a log that was cut just after it would look
  // damaged.
  const size_t held_back = std::min<size_t>(word.size(), 1);
  for_each_window(word.substr(0, word.size() - held_back), [&](Bytes window) { sink_->take(window); });
  flushed_bytes_ += word.size() - held_back;
  pending_.append(word.substr(word.size() - held_back));
  pending_.append("\r\n");
}

void EffectStream::open_transaction() {
  if (in_transaction_) return;
  in_transaction_ = true;
  pending_.splice(unit_start_, 0, kMulti);
}

void EffectStream::close_unit() {
  if (unit_commands_ > 1) open_transaction();
  if (in_transaction_) pending_.append(kExec);
  in_transaction_ = false;
  unit_commands_ = 0;
}

void EffectStream::flush() {
  if (pending_.empty()) return;
  // More of the unit may follow, and by then it would be too late to put MULTI before its start.
  if (unit_commands_ > 0) open_transaction();
  sink_->take(pending_.view());
  flushed_bytes_ += pending_.size();
  pending_.clear();
}

}  // namespace sardine
