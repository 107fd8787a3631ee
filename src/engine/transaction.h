#pragma once

#include <vector>

#include "base/spilling_space.h"
#include "engine/args.h"
#include "engine/command.h"

namespace sardine {

// The commands that a client has queued since MULTI. They lie end to end in a buffer that spills like its others:
//
//   the Command's address, varint count of words, and each word after its varint size
class Transaction {
 public:
  explicit Transaction(BufferBudget& budget) : queue_(budget) {}

  void add(const Command& command, Words words) {
    queue_.append_fixed(Head{&command});
    queue_.append_varint(words.size());
    for (const Bytes word : words) {
      queue_.append_varint(word.size());
      for_each_window(word, [&](Bytes window) { queue_.append(window); });
    }
    ++size_;
    flags_of_any |= command.flags;
    flags_of_all &= command.flags;
  }

  // Calls `visit(command, words)` for each.
  template <class Visitor>
  void for_each(Visitor visit) const {
    std::vector<Bytes> words;
    for (ByteReader reader(queue_.view()); !reader.done();) {
      const char* start = reader.position();
      const Command& command = *reader.fixed<Head>().command;
      words.resize(reader.varint());
      for (Bytes& word : words) word = reader.sized();
      visit(command, Words(words));
      note_touched({start, reader.position()});
    }
  }

  size_t size() const { return size_; }
  size_t queued_bytes() const { return queue_.size(); }
  const SpillingSpace& space() const { return queue_.space(); }
  void cool() { queue_.cool(); }

  uint32_t flags_of_any = 0;
  uint32_t flags_of_all = UINT32_MAX;
  bool refused_a_command = false;

 private:
  struct Head {
    const Command* command;
  };

  Spilling<> queue_;
  size_t size_ = 0;
};

}  // namespace sardine
