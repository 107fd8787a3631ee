#pragma once

#include <vector>

#include "base/spilling_space.h"
#include "engine/args.h"
#include "engine/command.h"

namespace sardine {

// Holds the commands that a client has queued since MULTI. They lie end to end in a buffer that can spill to disk, as
// the client's other buffers can. Each is laid out as:
//
//   a pointer to the Command, the number of words (varint), and for each word its size (varint) and its bytes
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

  // Calls `visit(command, words)` for each queued command, in order. The words are good only during that call.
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
  void drop_resident_pages() { queue_.drop_resident_pages(); }

  CommandFlags flags_of_any = 0;                 // The flags that at least one queued command has.
  CommandFlags flags_of_all = ~CommandFlags{0};  // The flags that every queued command has.
  bool refused_a_command = false;                // A command could not be queued, so EXEC will fail.

 private:
  struct Head {
    const Command* command;
  };

  Spilling<> queue_;
  size_t size_ = 0;
};

}  // namespace sardine
