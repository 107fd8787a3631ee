#include "persist/stream_builder.h"

namespace sardine {

void StreamBuilder::stream_entry(StreamId id, std::span<const Bytes> fields) {
  stream().append(id, fields);
  size_t bytes = fields.size();
  for (const Bytes text : fields) bytes += text.size();
  note_progress(bytes);
}

void StreamBuilder::stream_history(const StreamHistory& history) { stream().set_history(history); }

void StreamBuilder::stream_group(Bytes name, StreamId last_id, std::optional<int64_t> entries_read) {
  if (stream().find_group(name) != nullptr) throw rdb::Error("a group is there twice");
  stream().add_group(name, {last_id, entries_read.value_or(stream().summary().entries_up_to(last_id))});
  group_name_ = name;
  note_progress(name.size());
}

void StreamBuilder::stream_consumer(Bytes name, int64_t seen_ms, int64_t active_ms) {
  if (group().find_consumer(name) != nullptr) throw rdb::Error("a consumer is there twice");
  Consumer& consumer = group().add_consumer(name, seen_ms);
  consumer.active_ms = active_ms;
  consumer_ = consumer.number();

  note_progress(name.size());
}

void StreamBuilder::stream_pending(StreamId id, int64_t delivery_ms, uint64_t deliveries) {
  group().set_pending({id, Pending::kNobody, delivery_ms, deliveries});
  note_progress(0);
}

void StreamBuilder::stream_owned(StreamId id) { give_to(consumer_, id); }

void StreamBuilder::stream_released(StreamId id) { give_to(Pending::kReleased, id); }

void StreamBuilder::give_to(uint32_t consumer, StreamId id) {
  std::optional<Pending> pending = group().find_pending(id);
  if (!pending || pending->consumer != Pending::kNobody) throw rdb::Error("a stream is damaged");
  pending->consumer = consumer;
  if (pending->is_released()) pending->delivery_ms = 0;
  group().set_pending(*pending);
  note_progress(0);
}

// Every stream in a newer dump has a window and counts, but few need them, so default values are not stored.
void StreamBuilder::stream_window(IdempotenceWindow window) {
  if (window != stream().idempotence_window()) stream().edit_producers().set_window(window);
}

void StreamBuilder::stream_idempotent_id(Bytes producer, Bytes name, StreamId id) {
  stream().edit_producers().remember(producer, name, id);
  note_progress(name.size());
}

void StreamBuilder::stream_idempotence_counts(uint64_t added, uint64_t duplicates) {
  if (added == 0 && duplicates == 0) return;
  stream().edit_producers().added_count = added;
  stream().edit_producers().duplicate_count = duplicates;
}

}  // namespace sardine
