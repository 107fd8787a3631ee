#include "types/stream/stream.h"

namespace sardine {
namespace {

using stream::Header;
using stream::IdLeaf;
using stream::LargeStream;
using stream::NodeGauge;

// Every append copies its node, so this limit applies even if the settings allow more. With the default settings it is
// never reached.
constexpr size_t kMaxNodeBytes = size_t{32} * 1024;

bool takes_all_of(const IdLeaf& node, size_t stream_size, const StreamTrim& trim) {
  return !node.empty() && (stream_size - node.size() >= trim.max_size || node.last_id() < trim.min_id);
}

}  // namespace

Header Stream::header() const {
  if (is_object()) return large().header;
  if (!*this) return {};
  ByteReader reader(payload().substr(1));
  const IdLeaf leaf(reader.sized());
  return {.history = {.last_id = stream::read_step(reader, leaf.last_id()),
                      .max_deleted_id = stream::read_step(reader, {}),
                      .entries_added = reader.varint()},
          .last_node = NodeGauge::read(reader)};
}

void Stream::pack(Cell& cell, const Header& header, Bytes leaf) const {
  Scratch packed;
  packed.append_byte(lead::kStream);
  packed.append_sized(leaf);
  stream::append_step(packed, IdLeaf(leaf).last_id(), header.history.last_id);
  stream::append_step(packed, {}, header.history.max_deleted_id);
  packed.append_varint(header.history.entries_added);
  header.last_node.append_to(packed);
  storage_->set_payload(cell, packed.view());
}

void Stream::store(const Header& header, StreamId near, Bytes leaf) {
  if (!is_object()) return pack(cell_, header, leaf);
  edit_large().header = header;
  edit_large().entries.replace_leaf_near(near, leaf);
}

void Stream::become_large() {
  if (is_object()) return;
  LargeStream whole(*storage_);
  whole.header = header();
  if (size() > 0) whole.entries.push_leaf(lone_leaf().bytes());
  storage_->set_payload(cell_, {});
  cell_ = cell_for(whole);
}

void Stream::shrink_if_small() {
  if (!is_object() || node_count() > 1 || !groups().empty() || producers() != nullptr) return;
  LargeStream& old = edit_large();
  dispose_object<LargeStream>();
  pack(cell_, old.header, old.entries.leaf_near({}).bytes());
  old.entries.replace_leaf_near({}, {});
}

StreamSummary Stream::summary() const {
  const IdLeaf first = leaf_near({});
  return {history(), size(), first.empty() ? StreamId() : first.begin().next().id};
}

Stream::Node Stream::first_node_in(const StreamRange& range) const {
  StreamId first_id;
  for_each(range, [&](StreamId id, const StreamEntry&) {
    first_id = id;
    return false;
  });
  const IdLeaf leaf = leaf_near(first_id);
  return {{leaf.base(), leaf.last_id()}, leaf.size()};
}

std::optional<StreamEntry> Stream::find(StreamId id) const {
  const auto found = leaf_near(id).find(id);
  return found ? std::optional<StreamEntry>(std::in_place, *storage_, *found, key_) : std::nullopt;
}

void Stream::for_each(const StreamRange& range, Visitor visit) const {
  const auto visit_record = [&](const stream::Record& record) {
    return visit(record.id, StreamEntry(*storage_, record.value, key_));
  };
  if (is_object()) {
    large().entries.for_each(range, visit_record);
  } else {
    lone_leaf().for_each(range, visit_record);
  }
}

void Stream::set_history(const StreamHistory& history) {
  if (is_object()) {
    edit_large().header.history = history;
  } else {
    pack(cell_, {history, header().last_node}, lone_leaf().bytes());
  }
}

void Stream::append(StreamId id, std::span<const Bytes> fields) {
  StreamEntry entry(*storage_, {}, key_);
  entry.assign(fields);

  Header changed = header();
  changed.history.last_id = id;
  ++changed.history.entries_added;
  const IdLeaf last = leaf_near(StreamId::max());
  const bool joins_last = !last.empty() && last.bytes().size() < kMaxNodeBytes &&
                          changed.last_node.has_room_for(fields, storage_->settings());
  if (!joins_last) changed.last_node = NodeGauge(fields);
  changed.last_node.add(fields, id, joins_last ? last.base() : id);

  const IdLeaf node = joins_last ? last : IdLeaf();
  Scratch leaf;
  node.splice(node.end(), node.end(), stream::Record{id, entry.cell()}, leaf);
  if (joins_last || last.empty()) return store(changed, StreamId::max(), leaf.view());
  become_large();
  edit_large().header = changed;
  edit_large().entries.push_leaf(leaf.view());
}

bool Stream::erase(StreamId id) {
  const IdLeaf node = leaf_near(id);
  const IdLeaf::Cursor from = node.seek(id);
  IdLeaf::Cursor to = from;
  if (to.done()) return false;
  const stream::Record record = to.next();
  if (record.id != id) return false;

  Header changed = header();
  changed.history.max_deleted_id = std::max(changed.history.max_deleted_id, id);
  if (node.size() == 1 && id == last_entry_id()) changed.last_node = {};
  keeper().discard(from, to);
  Scratch leaf;
  node.splice(from, to, std::nullopt, leaf);
  store(changed, id, leaf.view());
  shrink_if_small();
  return true;
}

size_t Stream::trim_whole_nodes(const StreamTrim& trim) {
  // Freeing an entry takes as long as reading it, so the nodes move to a temporary stream that is freed in time slices.
  LargeStream garbage(*storage_);
  size_t removed = 0;
  for (IdLeaf node = leaf_near({}); takes_all_of(node, size(), trim); node = leaf_near({})) {
    if (node.size() > trim.max_removed - removed) break;
    removed += node.size();
    garbage.entries.push_leaf(node.bytes());
    store(header(), {}, {});
  }
  if (removed > 0) storage_->disposal.add(garbage);
  return removed;
}

size_t Stream::trim(const StreamTrim& trim) {
  size_t removed = trim_whole_nodes(trim);
  if (!trim.whole_nodes) {
    const IdLeaf node = leaf_near({});
    const size_t excess = size() - std::min(size(), trim.max_size);
    IdLeaf::Cursor kept = node.seek(trim.min_id);
    while (kept.index() < excess) kept.next();
    if (kept.index() > 0) {
      removed += kept.index();
      keeper().discard(node.begin(), kept);
      Scratch leaf;
      node.splice(node.begin(), kept, std::nullopt, leaf);
      store(header(), {}, leaf.view());
    }
  }
  if (removed > 0) shrink_if_small();
  return removed;
}

size_t Stream::trim_each(const StreamTrim& trim, StreamId last, FunctionRef<bool(StreamId)> takes) {
  const size_t size_before = size();
  for (StreamRange rest; size() > 0 && rest.first <= std::min({last, last_entry_id(), rest.last});) {
    const StreamRange ids = first_node_in(rest).ids;
    const IdLeaf node = leaf_near(ids.first);
    const bool is_within_trim = takes_all_of(node, size(), trim);
    if (node.size() > trim.max_removed - (size_before - size()) || (trim.whole_nodes && !is_within_trim)) break;

    std::vector<StreamId> taken;
    node.for_each({.last = last}, [&](const stream::Record& record) {
      if (size() - taken.size() <= trim.max_size && record.id >= trim.min_id) return false;
      if (takes(record.id)) taken.push_back(record.id);
      return true;
    });
    // Trimming does not count as deleting, so the highest deleted id is restored afterwards.
    const StreamId max_deleted_id = history().max_deleted_id;
    for (const StreamId id : taken) erase(id);
    if (!taken.empty()) set_history({history().last_id, max_deleted_id, history().entries_added});
    if (!is_within_trim) break;
    rest = StreamRange::after(ids.last);
  }
  return size_before - size();
}

const stream::Producers* Stream::producers() const {
  if (!is_object() || large().producers == BlockId::kNone) return nullptr;
  return &storage_->arena.view_as<stream::Producers>(large().producers);
}

bool Stream::needs_redis_8_8_format(int64_t now_ms) const {
  bool has_any = producers() != nullptr && producers()->matters(now_ms);
  groups().for_each([&](Bytes, const ConsumerGroup& group) { has_any = has_any || group.released_count() > 0; });
  return has_any;
}

stream::Producers& Stream::edit_producers() {
  using stream::Producers;
  become_large();
  if (producers() == nullptr) {
    edit_large().producers = storage_->arena.create(Producers(*storage_, Producers::usual_window(*storage_)));
  }
  return storage_->arena.edit_as<Producers>(large().producers);
}

ConsumerGroup* Stream::find_group(Bytes name) const {
  const BlockId block = groups().find(name);
  return block == BlockId::kNone ? nullptr : &groups().edit(block);
}

ConsumerGroup& Stream::add_group(Bytes name, const ReadPosition& position) {
  become_large();
  ConsumerGroup group(*storage_);
  group.position = position;
  stream::Groups& all = edit_large().groups;
  return all.edit(all.add(name, group));
}

bool Stream::remove_group(Bytes name) {
  const ConsumerGroup* group = find_group(name);
  if (group == nullptr) return false;
  storage_->disposal.add(*group);
  edit_large().groups.erase(name);
  shrink_if_small();
  return true;
}

void Stream::discard() {
  if (is_object()) {
    dispose_object<LargeStream>();
  } else {
    keeper().discard_all(lone_leaf());
    storage_->set_payload(cell_, {});
  }
}

Cell Stream::duplicate() const {
  Cell copy;
  if (is_object()) {
    copy = cell_for(large().clone());
  } else {
    Scratch leaf;
    keeper().duplicate_all(lone_leaf(), leaf);
    pack(copy, header(), leaf.view());
  }
  return copy;
}

bool Stream::recode() {
  Scratch better;
  if (!is_object()) keeper().recode_all(lone_leaf(), better);
  if (better.empty()) return false;
  pack(cell_, header(), better.view());
  return true;
}

uint64_t Stream::recode_part(uint64_t cursor) { return edit_large().recode(cursor, key_); }

size_t Stream::memory_bytes(Sizing sizing) const {
  if (is_object()) return object_bytes<LargeStream>(sizing);
  return storage_->payload_footprint(cell()) + keeper().memory_bytes_outside(lone_leaf());
}

}  // namespace sardine
