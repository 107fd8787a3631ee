#include "rdb/stream_reader.h"

#include <algorithm>
#include <utility>

#include "base/numbers.h"
#include "rdb/containers.h"
#include "rdb/stream_format.h"

namespace sardine::rdb {
namespace {

using enum ValueType;

void expect_whole(bool condition) {
  if (!condition) throw Error("a stream is damaged");
}

uint64_t next_count(Container& node) {
  const int64_t count = node.next_integer();
  expect_whole(count >= 0);
  return static_cast<uint64_t>(count);
}

class StreamReader {
 public:
  StreamReader(Input& input, ValueType type, Bytes active_times, ValueSink& sink, Buffer& text)
      : input_(input), type_(type), active_times_(active_times), sink_(sink), text_(text) {}

  void read() {
    for (uint64_t left = input_.length(); left > 0; --left) read_node();
    expect_whole(input_.length() == size_);
    StreamHistory history{.last_id = id(), .entries_added = size_};
    if (type_ >= kStreamWithCounts) {
      id();  // This is the first entry's id, which is known by now.
      history.max_deleted_id = id();
      history.entries_added = input_.length();
    }
    expect_whole(history.last_id >= last_entry_id_ && history.entries_added >= size_);
    sink_.stream_history(history);
    for (uint64_t left = input_.length(); left > 0; --left) read_group();
    if (type_ >= kStreamWithProducers) read_producers();
  }

 private:
  StreamId id() { return {input_.length(), input_.length()}; }
  StreamId raw_id() { return from_raw(input_.fixed<RawStreamId>()); }

  void read_node() {
    expect_whole(input_.string(text_).size() == sizeof(RawStreamId));
    const StreamId base = from_raw(load<RawStreamId>(text_.data()));
    Container node(Container::Kind::kListpack, input_.string(text_));
    const uint64_t live = next_count(node);
    const uint64_t deleted = next_count(node);
    base_names_.clear();
    for (uint64_t left = next_count(node); left > 0; --left) base_names_.append_sized(node.next());
    expect_whole(node.next_integer() == 0);
    const uint64_t size_before = size_;
    for (uint64_t left = live + deleted; left > 0; --left) read_entry(node, base);
    expect_whole(!node.has_more() && size_ - size_before == live);
  }

  void read_entry(Container& node, StreamId base) {
    const int64_t flags = node.next_integer();
    const StreamId entry_id = {base.ms + static_cast<uint64_t>(node.next_integer()),
                               base.seq + static_cast<uint64_t>(node.next_integer())};
    read_fields(node, (flags & kEntryHasBaseNames) != 0);
    if ((flags & kEntryIsDeleted) != 0) return;
    expect_whole(!fields_.empty() && entry_id > last_entry_id_);
    last_entry_id_ = entry_id;
    ++size_;
    sink_.stream_entry(entry_id, fields_);
  }

  void read_fields(Container& node, bool has_base_names) {
    // The text of an integer does not last, so whatever is short enough to be one is copied.
    own_texts_.clear();
    long_texts_.clear();
    const auto take_text = [&] {
      const Bytes text = node.next();
      const bool is_long = text.size() > kMaxIntegerChars;
      own_texts_.append_sized(is_long ? Bytes() : text);
      long_texts_.push_back(is_long ? text : Bytes());
    };
    uint64_t elements = 3;
    if (has_base_names) {
      for (ByteReader names(base_names_.view()); !names.done(); names.sized()) {
        take_text();
        ++elements;
      }
    } else {
      const uint64_t count = 2 * next_count(node);
      for (uint64_t left = count; left > 0; --left) take_text();
      elements += 1 + count;
    }
    expect_whole(next_count(node) == elements);
    fields_.clear();
    ByteReader names(base_names_.view());
    ByteReader texts(own_texts_.view());
    for (const Bytes long_text : long_texts_) {
      if (has_base_names) fields_.push_back(names.sized());
      const Bytes short_text = texts.sized();
      fields_.push_back(long_text.empty() ? short_text : long_text);
    }
  }

  // The sink, which holds the pending entries, must check that each has one owner.
  void read_group() {
    const Bytes name = input_.string(text_);
    const StreamId last_id = id();
    const auto entries_read =
        type_ >= kStreamWithCounts ? std::optional(static_cast<int64_t>(input_.length())) : std::nullopt;
    expect_whole(entries_read.value_or(0) >= -1);
    sink_.stream_group(name, last_id, entries_read);

    const uint64_t pending_count = input_.length();
    std::optional<StreamId> previous;
    for (uint64_t left = pending_count; left > 0; --left) {
      const StreamId pending_id = raw_id();
      expect_whole(!previous || pending_id > *previous);
      previous = pending_id;
      const auto delivery_ms = input_.fixed<int64_t>();
      sink_.stream_pending(pending_id, delivery_ms, input_.length());
    }
    uint64_t owned_count = 0;
    for (uint64_t left = input_.length(); left > 0; --left) owned_count += read_consumer();
    for (uint64_t left = type_ >= kStreamWithReleasedEntries ? input_.length() : 0; left > 0; --left) {
      sink_.stream_released(raw_id());
      ++owned_count;
    }
    expect_whole(owned_count == pending_count);
  }

  // Returns how many pending entries the consumer owns.
  uint64_t read_consumer() {
    const Bytes name = input_.string(text_);
    const auto seen_ms = input_.fixed<int64_t>();
    int64_t active_ms = seen_ms;
    if (type_ >= kStreamWithActiveTimes) {
      active_ms = input_.fixed<int64_t>();
    } else if (active_times_.remaining().size() >= sizeof active_ms) {
      active_ms = active_times_.fixed<int64_t>();
    }
    sink_.stream_consumer(name, seen_ms, active_ms);
    const uint64_t count = input_.length();
    for (uint64_t left = count; left > 0; --left) sink_.stream_owned(raw_id());
    return count;
  }

  void read_producers() {
    const auto up_to = [&](int64_t most) {
      const uint64_t number = input_.length();
      expect_whole(number > 0 && std::cmp_less_equal(number, most));
      return static_cast<int64_t>(number);
    };
    sink_.stream_window({up_to(IdempotenceWindow::kMaxSeconds), up_to(IdempotenceWindow::kMaxSize)});
    for (uint64_t producers = input_.length(); producers > 0; --producers) {
      const std::string producer(input_.string(text_));
      for (uint64_t left = input_.length(); left > 0; --left) {
        const Bytes name = input_.string(text_);
        sink_.stream_idempotent_id(producer, name, id());
      }
    }
    const uint64_t added = input_.length();
    sink_.stream_idempotence_counts(added, input_.length());
  }

  Input& input_;
  ValueType type_;
  ByteReader active_times_;
  ValueSink& sink_;
  Buffer& text_;
  uint64_t size_ = 0;
  StreamId last_entry_id_;
  Buffer base_names_;
  Buffer own_texts_;
  std::vector<Bytes> long_texts_;
  std::vector<Bytes> fields_;
};

}  // namespace

void read_stream(Input& input, ValueType type, Bytes active_times, ValueSink& sink, Buffer& scratch) {
  StreamReader(input, type, active_times, sink, scratch).read();
}

}  // namespace sardine::rdb
