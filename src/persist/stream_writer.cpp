#include "persist/stream_writer.h"

#include "rdb/listpack_writer.h"
#include "rdb/stream_format.h"

namespace sardine {
namespace {

// Finding a group or a consumer by its rank takes about as long as writing this much.
constexpr size_t kBytesPerLookup = 64;

void write_id(rdb::Output& out, StreamId id) {
  out.length(id.ms);
  out.length(id.seq);
}

// Packs entries into one of Redis's stream nodes. The first entry is the node's base.
class NodePacker {
 public:
  NodePacker(size_t entries, int version, std::deque<StreamWriter::DeferredValue>& deferred)
      : listpack_(version), deferred_(deferred) {
    listpack_.add_count(entries);
    listpack_.add_count(0);
  }

  void add(StreamId id, const StreamEntry& entry) {
    names_.clear();
    size_t count = 0;
    entry.for_each([&](Bytes name, FieldValue, Deadline) {
      names_.append_sized(name);
      ++count;
    });
    if (!base_) set_base(id, count);
    const bool has_base_names = names_.view() == base_names_.view();
    listpack_.add(has_base_names ? rdb::kEntryHasBaseNames : 0);
    listpack_.add_count(id.ms - base_->ms);
    listpack_.add_count(id.seq - base_->seq);
    if (!has_base_names) listpack_.add_count(count);
    entry.for_each([&](Bytes name, FieldValue value, Deadline) {
      if (!has_base_names) listpack_.add(name);
      add_value(value);
    });
    listpack_.add_count(has_base_names ? 3 + count : 4 + 2 * count);
  }

  StreamId base() const { return *base_; }
  Bytes finish() { return listpack_.finish(); }
  size_t deferred_bytes() const { return deferred_bytes_; }

 private:
  void add_value(FieldValue value) {
    constexpr size_t kMaxBytes = StringWriter::kMaxWholeBytes;
    if (!value.is_stored_separately() ||
        (listpack_.size() < kMaxBytes && !value.as_string().is_longer_than(kMaxBytes))) {
      return listpack_.add(value());
    }
    const String text = value.as_string();
    deferred_bytes_ += text.size();
    deferred_.push_back({listpack_.add_deferred(text.size()), StringWriter(text, StringWriter::Form::kBare)});
  }

  void set_base(StreamId id, size_t name_count) {
    base_ = id;
    base_names_.append(names_.view());
    listpack_.add_count(name_count);
    for (ByteReader names(names_.view()); !names.done();) listpack_.add(names.sized());
    listpack_.add_count(0);
  }

  rdb::ListpackWriter listpack_;
  std::deque<StreamWriter::DeferredValue>& deferred_;
  size_t deferred_bytes_ = 0;
  std::optional<StreamId> base_;
  Scratch base_names_;
  Scratch names_;
};

}  // namespace

bool StreamWriter::write_some_notes(rdb::Output& out, ByteBudget& budget) {
  if (has_active_times()) return false;
  for (; part_ < Part::kStart && !budget.is_spent(); budget.charge(kBytesPerLookup)) write_note_part(out);
  return part_ < Part::kStart;
}

// The note has the active time of every consumer. Its length comes first, so the groups are gone through twice.
void StreamWriter::write_note_part(rdb::Output& out) {
  const bool is_counting = part_ == Part::kCountingConsumers;
  if (group_ == stream_.groups().size()) {
    group_ = 0;
    part_ = is_counting && left_ > 0 ? Part::kActiveTimes : Part::kStart;
    if (part_ == Part::kStart) return;
    out.opcode(rdb::Opcode::kAuxiliary);
    out.string(rdb::kActiveTimesNote);
    out.length(left_ * sizeof(Consumer::active_ms));
  } else if (is_counting) {
    left_ += group().consumers().size();
    ++group_;
  } else if (consumer_ < group().consumers().size()) {
    out.fixed(consumer().active_ms);
    out.raw({});  // Lets the output drain.
    ++consumer_;
  } else {
    consumer_ = 0;
    ++group_;
  }
}

bool StreamWriter::write_some(rdb::Output& out, ByteBudget& budget) {
  while (part_ != Part::kEnd && !budget.is_spent()) write_part(out, budget);
  return part_ != Part::kEnd;
}

void StreamWriter::write_part(rdb::Output& out, ByteBudget& budget) {
  switch (part_) {
    case Part::kNodes:
      if (left_ > 0) {
        write_node(out, budget);
      } else {
        write_history(out);
      }
      return;
    case Part::kDeferredValues: return write_up_to_deferred(out, budget);
    case Part::kGroup: write_group(out); break;
    case Part::kConsumer: write_consumer(out); break;
    case Part::kGroupPending:
    case Part::kConsumerPending: write_pending(out, budget); break;
    case Part::kReleased: write_released(out, budget); break;
    case Part::kProducer: write_producer(out); break;
    case Part::kIdempotentIds: write_idempotent_id(out, budget); break;
    default: begin_list(Part::kNodes, stream_.node_count(), out);
  }
  budget.charge(kBytesPerLookup);
}

void StreamWriter::begin_list(Part part, size_t count, rdb::Output& out) {
  out.length(count);
  part_ = part;
  left_ = count;
  rest_ = {};
}

void StreamWriter::write_node(rdb::Output& out, ByteBudget& budget) {
  const Stream::Node node = stream_.first_node_in(rest_);
  NodePacker packer(node.size, version_, deferred_);
  stream_.for_each(node.ids, [&](StreamId id, const StreamEntry& entry) {
    packer.add(id, entry);
    budget.charge(0);
    return true;
  });
  out.length(sizeof(rdb::RawStreamId));
  out.fixed(rdb::to_raw(packer.base()));
  const Bytes listpack = packer.finish();
  budget.charge(listpack.size());
  rest_ = StreamRange::after(node.ids.last);
  --left_;
  if (deferred_.empty()) return out.string(listpack);

  out.length(listpack.size() + packer.deferred_bytes());
  listpack_ = listpack;
  listpack_written_ = 0;
  part_ = Part::kDeferredValues;
}

void StreamWriter::write_up_to_deferred(rdb::Output& out, ByteBudget& budget) {
  const size_t end = deferred_.empty() ? listpack_.size() : deferred_.front().offset;
  out.raw(Bytes(listpack_).substr(listpack_written_, end - listpack_written_));
  listpack_written_ = end;
  if (deferred_.empty()) {
    part_ = Part::kNodes;
  } else if (!deferred_.front().text.write_some(out, budget)) {
    deferred_.pop_front();
  }
}

void StreamWriter::write_history(rdb::Output& out) {
  const StreamSummary summary = stream_.summary();
  out.length(summary.size);
  for (const StreamId id : {summary.last_id, summary.first_id, summary.max_deleted_id}) write_id(out, id);
  out.length(summary.entries_added);
  out.length(stream_.groups().size());
  group_ = 0;
  part_ = Part::kGroup;
}

void StreamWriter::write_group(rdb::Output& out) {
  const stream::Groups groups = stream_.groups();
  if (group_ == groups.size()) {
    part_ = Part::kEnd;
    if (is_newest(version_)) write_window(out);
    return;
  }
  out.string(groups.name_in(groups.block_at(group_)));
  write_id(out, group().position.last_id);
  out.length(static_cast<uint64_t>(group().position.entries_read));
  begin_list(Part::kGroupPending, group().pending_count(), out);
}

void StreamWriter::write_consumer(rdb::Output& out) {
  if (consumer_ == group().consumers().size()) {
    last_turn_ = 0;
    if (is_newest(version_)) return begin_list(Part::kReleased, group().released_count(), out);
    ++group_;
    part_ = Part::kGroup;
    return;
  }
  const Consumer& next = consumer();
  out.string(group().name_of(next.number()));
  out.fixed(next.seen_ms);
  if (has_active_times()) out.fixed(next.active_ms);
  begin_list(Part::kConsumerPending, next.pending_count(), out);
}

void StreamWriter::write_pending(rdb::Output& out, ByteBudget& budget) {
  const bool is_of_group = part_ == Part::kGroupPending;
  StreamId last_id;
  const auto write_one = [&](const Pending& pending) {
    last_id = pending.id;
    out.fixed(rdb::to_raw(last_id));
    if (is_of_group) {
      out.fixed(pending.delivery_ms);
      out.length(pending.deliveries);
    }
    out.raw({});  // Lets the output drain.
    budget.charge(kBytesPerLookup);
    --left_;
    return !budget.is_spent();
  };
  if (is_of_group) {
    group().for_each_pending(rest_, write_one);
  } else {
    group().for_each_pending(consumer(), rest_, write_one);
  }
  rest_ = StreamRange::after(last_id);
  if (left_ > 0) return;
  if (is_of_group) out.length(group().consumers().size());
  consumer_ = is_of_group ? 0 : consumer_ + 1;
  part_ = Part::kConsumer;
}

void StreamWriter::write_released(rdb::Output& out, ByteBudget& budget) {
  group().for_each_released(last_turn_, [&](const Pending& pending) {
    last_turn_ = pending.turn;
    out.fixed(rdb::to_raw(pending.id));
    out.raw({});  // Lets the output drain.
    budget.charge(kBytesPerLookup);
    --left_;
    return !budget.is_spent();
  });
  if (left_ > 0) return;
  ++group_;
  part_ = Part::kGroup;
}

void StreamWriter::write_window(rdb::Output& out) {
  const IdempotenceWindow window = stream_.idempotence_window();
  out.length(static_cast<uint64_t>(window.seconds));
  out.length(static_cast<uint64_t>(window.size));
  out.length(stream_.producers() != nullptr ? stream_.producers()->all().size() : 0);
  part_ = Part::kProducer;
}

void StreamWriter::write_producer(rdb::Output& out) {
  const stream::Producers* producers = stream_.producers();
  if (producers == nullptr || producer_ == producers->all().size()) {
    out.length(producers != nullptr ? producers->added_count : 0);
    out.length(producers != nullptr ? producers->duplicate_count : 0);
    part_ = Part::kEnd;
    return;
  }
  const BlockId block = producers->all().block_at(producer_);
  out.string(producers->all().name_in(block));
  begin_list(Part::kIdempotentIds, producers->all().view(block).size(), out);
}

void StreamWriter::write_idempotent_id(rdb::Output& out, ByteBudget& budget) {
  const auto& producers = stream_.producers()->all();
  const stream::Producer& producer = producers.view(producers.block_at(producer_));
  const size_t rank = producer.size() - left_;
  out.string(producer.name_at(rank));
  write_id(out, producer.id_at(rank));
  budget.charge(producer.name_at(rank).size());
  --left_;
  if (left_ > 0) return;
  ++producer_;
  part_ = Part::kProducer;
}

}  // namespace sardine
