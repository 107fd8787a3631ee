#include "transfer/parts.h"

namespace sardine::transfer {
namespace {

enum class Part : uint8_t {
  kPiece,
  kField,
  kElement,
  kMember,
  kScoredMember,
  kEntry,
  kHistory,
  kGroup,
  kConsumer,
  kPending,
  kOwned,
  kReleased
};

// Reads the operands of each part. The order in which a call's arguments are evaluated is open, so they are named.
class PartReader {
 public:
  PartReader(rdb::Input& input, rdb::ValueSink& sink) : input_(input), sink_(sink) {}

  void read() {
    switch (input_.fixed<Part>()) {
      case Part::kPiece: return sink_.string_piece(text());
      case Part::kElement: return sink_.list_element(text());
      case Part::kMember: return sink_.set_member(text());
      case Part::kOwned: return sink_.stream_owned(id());
      case Part::kReleased: return sink_.stream_released(id());
      case Part::kHistory: return sink_.stream_history({id(), id(), input_.length()});
      case Part::kEntry: return read_entry();
      case Part::kField: {
        const Bytes name = input_.string(name_);
        const Bytes value = text();
        return sink_.field(name, value, number());
      }
      case Part::kScoredMember: {
        const Bytes member = text();
        return sink_.scored_member(member, input_.fixed<double>());
      }
      case Part::kGroup: {
        const Bytes name = text();
        const StreamId last_id = id();
        return sink_.stream_group(name, last_id, number());
      }
      case Part::kConsumer: {
        const Bytes name = text();
        const int64_t seen_ms = number();
        return sink_.stream_consumer(name, seen_ms, number());
      }
      case Part::kPending: {
        const StreamId pending_id = id();
        const int64_t delivery_ms = number();
        return sink_.stream_pending(pending_id, delivery_ms, input_.length());
      }
    }
  }

 private:
  Bytes text() { return input_.string(text_); }
  StreamId id() { return {input_.length(), input_.length()}; }
  int64_t number() { return unzigzag(input_.length()); }

  void read_entry() {
    const StreamId entry_id = id();
    name_.clear();
    for (uint64_t left = input_.length(); left > 0; --left) name_.append_sized(text());
    fields_.clear();
    for (ByteReader texts(name_.view()); !texts.done();) fields_.push_back(texts.sized());
    sink_.stream_entry(entry_id, fields_);
  }

  rdb::Input& input_;
  rdb::ValueSink& sink_;
  Buffer name_;
  Buffer text_;
  std::vector<Bytes> fields_;
};

}  // namespace

void PartRecorder::string_piece(Bytes piece) {
  fixed(Part::kPiece);
  string(piece);
}

void PartRecorder::field(Bytes name, Bytes value, int64_t deadline) {
  fixed(Part::kField);
  string(name);
  string(value);
  length(zigzag(deadline));
}

void PartRecorder::list_element(Bytes text) {
  fixed(Part::kElement);
  string(text);
}

void PartRecorder::set_member(Bytes member) {
  fixed(Part::kMember);
  string(member);
}

void PartRecorder::scored_member(Bytes member, double score) {
  fixed(Part::kScoredMember);
  string(member);
  fixed(score);
}

void PartRecorder::stream_entry(StreamId id, std::span<const Bytes> fields) {
  fixed(Part::kEntry);
  write_id(id);
  length(fields.size());
  for (const Bytes text : fields) string(text);
}

void PartRecorder::stream_history(const StreamHistory& history) {
  fixed(Part::kHistory);
  write_id(history.last_id);
  write_id(history.max_deleted_id);
  length(history.entries_added);
}

void PartRecorder::stream_group(Bytes name, StreamId last_id, std::optional<int64_t> entries_read) {
  fixed(Part::kGroup);
  string(name);
  write_id(last_id);
  length(zigzag(entries_read.value_or(-1)));
}

void PartRecorder::stream_consumer(Bytes name, int64_t seen_ms, int64_t active_ms) {
  fixed(Part::kConsumer);
  string(name);
  length(zigzag(seen_ms));
  length(zigzag(active_ms));
}

void PartRecorder::stream_pending(StreamId id, int64_t delivery_ms, uint64_t deliveries) {
  fixed(Part::kPending);
  write_id(id);
  length(zigzag(delivery_ms));
  length(deliveries);
}

void PartRecorder::stream_owned(StreamId id) {
  fixed(Part::kOwned);
  write_id(id);
}

void PartRecorder::stream_released(StreamId id) {
  fixed(Part::kReleased);
  write_id(id);
}

void PartRecorder::write_id(StreamId id) {
  length(id.ms);
  length(id.seq);
  raw({});  // Lets the output drain.
}

void PartRecorder::drain() {
  value_.append(buffer().view());
  buffer().clear();
}

Value PartRecorder::finish() {
  drain();
  return value_.size() == 0 ? Value() : std::move(value_);
}

void replay_parts(rdb::Input& input, rdb::ValueSink& sink) {
  for (PartReader reader(input, sink); !input.at_end();) reader.read();
}

}  // namespace sardine::transfer
