#include "pack/tree/tree_writer.h"

#include <algorithm>
#include <chrono>

#include "base/ascii.h"
#include "net/waiter.h"
#include "pack/format_v1/record_format.h"
#include "pack/tree/write_script.h"

namespace sardine::pack {
namespace {

using namespace std::chrono_literals;

// A leaf of this size can take one more record and still fit the lowest listpack limit that is in common use.
constexpr size_t kLeafEntries = 128 - Record::kMaxParts;
constexpr size_t kWordsPerWrite = 4;
// The script reports an exception as three items: the entry's number, a WriteOutcome and a detail.
constexpr ptrdiff_t kItemsPerException = 3;
// The backend serves nobody else during a script, so scripts are kept short. Only a single group can exceed this limit.
constexpr size_t kWritesPerScript = 128;
constexpr size_t kMaxKeptBytes = size_t{4} << 20;
constexpr auto kPatience = 10s;
// A writer that is not to wait still sits out a lock that is held for a moment.
constexpr auto kShortPatience = 5ms;
constexpr auto kShortestRest = 500us;
constexpr auto kLongestRest = 50'000us;
constexpr Bytes kKeepRecord = "\xff";

size_t words_in(const std::vector<RowCommand>& commands) {
  size_t count = 0;
  for (const RowCommand& command : commands) count += 2 + command.arguments.size();
  return count;
}

void deliver_replies(const std::vector<resp::Reply>& replies, const std::vector<RowCommand>& commands) {
  for (size_t i = 0; i < std::min(replies.size(), commands.size()); ++i) commands[i].take_reply(replies[i]);
}

void write_count(resp::Writer& out, size_t count) { out.bulk(NumberText(static_cast<int64_t>(count)).view()); }

}  // namespace

void TreeWriter::add(Access& access, const Field& field, Bytes record, Bytes large_row) {
  bool joins_previous = access.joins_previous;
  const auto push_joined = [&](const Write& write) {
    push(write, joins_previous);
    joins_previous = true;
  };
  const size_t tag = field.tag();
  if (!access.watch_token.empty()) push_joined({&access, field, tag, Write::Kind::kWatch});
  if (access.move == Move::kToPlain) push_joined({&access, field, tag, Write::Kind::kMove});
  if (!access.row_commands.empty()) {
    push_joined({&access, field, tag, Write::Kind::kRowCommands});
    if (access.is_kept && !access.is_guarded) return;
  }

  Write write = {&access, field, tag, Write::Kind::kRecord, bytes_.size(), record.size()};
  bytes_.append(record);
  if (access.move == Move::kFromPlain && access.item.kind == Item::Kind::kLargeRow) {
    bytes_.append("r");
    bytes_.append(access.key);
  } else if (access.row_source) {
    const char letter = access.row_source->is_moved ? 'r' : 'c';
    bytes_.append_byte(static_cast<uint8_t>(access.item.kind == Item::Kind::kLongText ? to_upper(letter) : letter));
    bytes_.append(hash_of(access, Field(access.row_source->key)));
  } else {
    bytes_.append(large_row);
  }
  write.large_row_size = bytes_.size() - write.start - record.size();
  push_joined(write);
  if (access.move == Move::kFromPlain) push_joined({&access, field, tag, Write::Kind::kMove});
}

Bytes TreeWriter::hash_of(const Access& access, const Field& field) {
  return tree_.own_key(field.tag(), access.item.kind == Item::Kind::kLongText ? 't' : 'h', field.bytes());
}

void TreeWriter::push(const Write& write, bool joins_previous) {
  if (!joins_previous || writes_.empty()) group_sizes_.push_back(0);
  ++group_sizes_.back();
  writes_.push_back(write);
}

void TreeWriter::run(const Modes& modes, RoomMaker make_room) {
  modes_ = modes;
  Groups left;
  left.reserve(group_sizes_.size());
  Group rest_of_writes = writes_;
  for (const size_t size : group_sizes_) {
    left.push_back(rest_of_writes.first(size));
    rest_of_writes = rest_of_writes.subspan(size);
  }
  const auto start = std::chrono::steady_clock::now();
  auto rest = kShortestRest;
  while (!left.empty()) {
    Groups waiting;
    const Groups moving = write_to_settled_slots(std::move(left), waiting);
    if (!moving.empty()) write_to_moving_slots(moving, waiting);
    left = std::move(waiting);
    const auto taken = std::chrono::steady_clock::now() - start;
    const bool has_room = !refused_.empty() && taken < kPatience && make_room(tree_.slot(refused_[0][0].tag));
    if (has_room) {
      left.insert(left.end(), refused_.begin(), refused_.end());
    } else {
      fail(out_of_memory_, refused_);
    }
    refused_.clear();
    if (has_room) continue;
    if (left.empty() || taken >= kPatience || (!modes.waits && (!moving.empty() || taken >= kShortPatience))) break;
    // A lock is held for a moment, and a slot takes long to move.
    rest = moving.empty() ? kShortestRest : std::min(2 * rest, kLongestRest);
    net::rest(rest);
  }
  if (modes.waits) {
    fail("TRYAGAIN The write must wait until the backend has moved its slot, or another client has unlocked it", left);
  } else {
    for (const Group group : left) {
      for (const Write& write : group) write.access->has_conflict = write.access->must_wait = true;
    }
  }
  writes_.clear();
  group_sizes_.clear();
  if (bytes_.capacity() > kMaxKeptBytes) bytes_.release();
  bytes_.clear();
}

// Returns whether the script must be told that these writes form a group. If none of them can fail, it is enough that
// they are in one script.
bool TreeWriter::needs_header(Group group) const {
  const auto can_fail = [](const Write& write) {
    return write.kind != Write::Kind::kRecord || write.access->is_guarded;
  };
  return group.size() > 1 && (modes_.minds_plain_keys || std::ranges::any_of(group, can_fail));
}

size_t TreeWriter::word_count(const Write& write) const {
  if (write.runs_row_commands()) return kWordsPerWrite + words_in(write.access->row_commands);
  return kWordsPerWrite + (Record::is_large_row(record_of(write)) ? 1 : 0);
}

resp::Writer& TreeWriter::begin_script(const client::Route& route, Bytes key, std::span<const Group> groups) {
  const bool moving = !route.needs_whole_slot;
  const bool sends_names = modes_.minds_plain_keys && !client_.is_cluster();
  size_t words = 8;
  size_t names = 0;
  for (const Group group : groups) {
    if (needs_header(group)) words += 2;
    for (const Write& write : group) words += word_count(write);
    if (sends_names) names += group.size();
  }
  resp::Writer& out = batch_.begin(route, words + names);
  out.bulk("EVALSHA");
  out.bulk(write_script().digest());
  write_count(out, 1 + names);
  out.bulk(key);
  for (const Group group : groups.first(sends_names ? groups.size() : 0)) {
    for (const Write& write : group) out.bulk(write.access->key);
  }
  std::string modes = moving ? "m" : "";
  if (modes_.gives_ttls && !moving) modes += 'e';
  if (modes_.minds_plain_keys) modes += sends_names ? 'n' : 'c';
  if (groups[0][0].access->move != Move::kNone) modes += 'k';
  out.bulk(modes);
  // While the slot moves, a leaf cannot be split, and may grow as far as the backend keeps it packed.
  write_count(out, moving ? backend_entries_ : kLeafEntries);
  out.bulk(moving ? Bytes() : locks_.key_for(groups[0][0].tag));
  out.bulk(locks_.token());
  return out;
}

void TreeWriter::add_group(resp::Writer& out, Group group) {
  if (needs_header(group)) {
    out.bulk("");
    write_count(out, group.size());
  }
  for (Write& write : group) {
    if (write.runs_row_commands()) {
      add_row_commands(out, write);
      continue;
    }
    if (write.kind != Write::Kind::kRecord) {
      add_condition(out, write);
      continue;
    }
    const Tree::PlacementHint& hint = tree_.hint_for(write.field);
    const Bytes hashed = write.field.group();
    write.guessed_run = write.field.is_member() && hint.expects_run();
    const Bytes bucket = write.guessed_run ? tree_.run_name(write.tag, hint.stem, hashed)
                                           : tree_.node_name(write.tag, tree_.likely_leaf(write.tag, hashed));
    add_words(out, bucket, write, true);
  }
}

std::optional<Bytes> TreeWriter::quick_form(const Write& write, Bytes record) {
  const bool is_simple =
      !record.empty() && !Record::is_large_row(record) && !Record::overflows(record) && Record::part_count(record) == 1;
  if (!is_simple || write.guessed_run != write.field.is_member()) return std::nullopt;
  const Bytes stem = tree_.hint_for(write.field).stem;
  if (!write.guessed_run || !Record::is_bare(record) || stem.empty()) return record;
  if (record.size() <= stem.size() || !record.starts_with(stem) || !is_digit(record[stem.size()])) return std::nullopt;
  return record.substr(stem.size());
}

void TreeWriter::add_words(resp::Writer& out, Bytes bucket, const Write& write, bool may_be_quick) {
  const Access& access = *write.access;
  const Bytes record = record_of(write);
  out.bulk(bucket);
  out.bulk(write.field.bytes());
  const bool only_checks = access.is_guarded && access.is_kept;
  if (may_be_quick && (only_checks || !access.is_guarded)) {
    if (const auto quick = quick_form(write, only_checks ? Bytes(access.version) : record)) {
      out.bulk(only_checks ? "?" : "!");
      out.bulk(*quick);
      return;
    }
  }
  if (access.is_guarded && !access.version.empty()) {
    copy_bytes(copy_bytes(out.bulk_space(1 + access.version.size()), "="), access.version);
  } else {
    out.bulk(access.is_guarded ? "-" : "*");
  }
  out.bulk(access.is_kept ? kKeepRecord : record);
  if (Record::is_large_row(record)) {
    out.bulk(bytes_.view().substr(write.start + write.record_size, write.large_row_size));
  }
}

void TreeWriter::add_row_commands(resp::Writer& out, const Write& write) {
  const std::vector<RowCommand>& commands = write.access->row_commands;
  out.bulk(hash_of(write));
  write_count(out, write.access->fewest_fields);
  out.bulk("h");
  write_count(out, words_in(commands));
  for (const RowCommand& command : commands) {
    write_count(out, 1 + command.arguments.size());
    out.bulk(command.name);
    for (const Bytes argument : command.arguments) out.bulk(argument);
  }
}

void TreeWriter::add_condition(resp::Writer& out, const Write& write) {
  const Access& access = *write.access;
  if (write.kind == Write::Kind::kWatch) {
    out.bulk(tree_.own_key(locks_.lock_of(write.tag), 'w', {}));
    const Bytes kind = access.row_size > 0 ? "W" : "w";
    for (const Bytes word : {write.field.bytes(), kind, Bytes(access.watch_token)}) out.bulk(word);
  } else if (access.move == Move::kToPlain) {
    out.bulk(access.key);
    out.bulk(NumberText(access.plain_deadline).view());
    out.bulk("u");
    out.bulk(access.plain);
  } else {
    // On a Cluster the plain key is in another slot, out of the script's reach.
    out.bulk(client_.is_cluster() ? Bytes() : access.key);
    out.bulk(tree_.own_key(write.tag, 'x', write.field.bytes()));
    out.bulk("a");
    out.bulk(access.plain);
  }
}

// The script declares a key that never exists. A node that is handing the slot over answers ASK for that, and so the
// script runs only where all of the slot's keys are.
TreeWriter::Groups TreeWriter::write_to_settled_slots(Groups groups, Groups& waiting) {
  if (client_.is_cluster()) std::ranges::stable_sort(groups, {}, [](Group group) { return group[0].tag; });
  std::vector<std::span<const Group>> scripts;
  batch_.clear();
  for (std::span<const Group> left = groups; !left.empty(); left = left.subspan(scripts.back().size())) {
    const size_t tag = left[0][0].tag;
    size_t count = 1;
    for (size_t writes = left[0].size(); count < left.size(); ++count) {
      writes += left[count].size();
      if (writes > kWritesPerScript || (client_.is_cluster() && left[count][0].tag != tag)) break;
    }
    scripts.push_back(left.first(count));
    resp::Writer& out =
        begin_script({tree_.slot(tag), true, true, &write_script()}, tree_.own_key(tag, '-', {}), scripts.back());
    for (const Group group : scripts.back()) add_group(out, group);
  }
  client_.run(batch_);
  Groups moving;
  for (size_t i = 0; i < scripts.size(); ++i) {
    if (batch_[i].is_error("ASK")) {
      moving.insert(moving.end(), scripts[i].begin(), scripts[i].end());
    } else {
      take_outcomes(batch_[i], scripts[i], waiting);
    }
  }
  return moving;
}

// Each script declares the one key that it touches, which leads it to the node that has that key.
void TreeWriter::write_to_moving_slots(const Groups& groups, Groups& waiting) {
  Groups lone;
  for (const Group group : groups) {
    const Access& last = *group.back().access;
    const bool erases_large_row =
        group.front().access == &last && !last.is_kept && last.item.kind == Item::Kind::kAbsent;
    if (group.size() == 1) {
      lone.push_back(group);
    } else if (erases_large_row) {
      waiting.push_back(group);
    } else {
      for (const Write& write : group) write.access->has_conflict = write.access->is_slot_moving = true;
    }
  }
  std::vector<Access> probes(lone.size());
  std::vector<Access*> probed;
  for (size_t i = 0; i < lone.size(); ++i) {
    probes[i].key = lone[i][0].access->key;
    probed.push_back(&probes[i]);
  }
  persist_hashes(lone);
  take_tokens(lone);
  const std::span<const TreeReader::Search> found = reader_.find(probed);
  Groups sent;
  batch_.clear();
  for (size_t i = 0; i < lone.size(); ++i) {
    Write& write = lone[i][0];
    write.access->error = probes[i].error;
    if (!probes[i].error.empty()) continue;
    sent.push_back(lone[i]);
    const client::Route route = {tree_.slot(write.tag), true, false, &write_script()};
    if (write.runs_row_commands()) {
      add_row_commands(begin_script(route, hash_of(write), {&lone[i], 1}), write);
      continue;
    }
    write.guessed_run = false;
    const Bytes bucket = found[i].stem ? tree_.run_name(write.tag, *found[i].stem, write.field.group())
                                       : tree_.node_name(write.tag, found[i].leaf);
    add_words(begin_script(route, bucket, {&lone[i], 1}), bucket, write, false);
  }
  client_.run(batch_);
  for (size_t i = 0; i < sent.size(); ++i) take_outcomes(batch_[i], {&sent[i], 1}, waiting);
  take_tokens(sent);
}

// The script cannot reach the hash of watches either. This is done before the write in case this process dies, and
// after it for whoever began to watch in between.
void TreeWriter::take_tokens(const Groups& groups) {
  batch_.clear();
  for (const Group group : groups) {
    const Write& write = group[0];
    if (write.access->is_kept && !write.runs_row_commands()) continue;
    batch_.add({tree_.slot(write.tag)}, {"HDEL", tree_.own_key(write.tag, 'w', {}), write.field.bytes()});
  }
  client_.run(batch_);
}

// The script cannot reach a hash that may be on another node, and the hash must not expire before its record does.
void TreeWriter::persist_hashes(const Groups& groups) {
  batch_.clear();
  for (const Group group : groups) {
    if (Record::is_large_row(record_of(group[0])))
      batch_.add({tree_.slot(group[0].tag)}, {"PERSIST", hash_of(group[0])});
  }
  client_.run(batch_);
}

// Gives the error to the groups' accesses. A full backend stops a script before its first change, so in that case the
// writes that need no memory get a conflict instead, and can be tried again by themselves.
void TreeWriter::fail(Bytes error, std::span<const Group> groups) const {
  const auto needs_memory = [](const Write& write) {
    if (!write.runs_row_commands()) return write.record_size > 0;
    return std::ranges::any_of(write.access->row_commands, [](const RowCommand& command) {
      return command.name.find("set") != Bytes::npos || command.name.starts_with("hincrby");
    });
  };
  const bool spares_some = error.starts_with("OOM") && std::ranges::any_of(groups, [&](Group group) {
                             return std::ranges::any_of(group, needs_memory);
                           });
  for (const Group group : groups) {
    for (const Write& write : group) {
      if (spares_some && !needs_memory(write)) {
        write.access->has_conflict = true;
      } else {
        write.access->error = error;
      }
    }
  }
}

void TreeWriter::take_outcomes(resp::Reply reply, std::span<const Group> groups, Groups& waiting) {
  const Bytes error = reply.is_error() ? reply.text().substr(0, reply.text().find(" script: ")) : Bytes();
  if (error.starts_with("OOM")) {
    out_of_memory_ = error;
    refused_.insert(refused_.end(), groups.begin(), groups.end());
    return;
  }
  if (!error.empty()) return fail(error, groups);
  const bool is_locked = reply.type() == ':';
  if (is_locked) {
    waiting.insert(waiting.end(), groups.begin(), groups.end());
    return;
  }
  const std::vector<resp::Reply> exceptions = reply.elements();
  auto next = exceptions.begin();
  int64_t number = -1;
  for (const Group group : groups) {
    for (const Write& write : group) {
      ++number;
      if (exceptions.end() - next < kItemsPerException || next->integer() != number) {
        if (write.kind != Write::Kind::kRecord || write.access->has_conflict || !write.field.is_member()) continue;
        Tree::PlacementHint& hint = tree_.hint_for(write.field);
        hint.note_place(write.guessed_run ? std::optional<Bytes>(hint.stem) : std::nullopt);
        continue;
      }
      const auto outcome = static_cast<WriteOutcome>(next[1].integer());
      const resp::Reply detail = next[2];
      next += kItemsPerException;
      if (outcome == WriteOutcome::kPlain) {
        write.access->is_plain = true;
      } else if (write.kind == Write::Kind::kRecord) {
        tree_.note_bucket(write.tag, detail.text(), write.field);
      }
      if (outcome == WriteOutcome::kMustWait) waiting.push_back(group);
      if (outcome == WriteOutcome::kConflict || outcome == WriteOutcome::kPlain) {
        for (const Write& member : group) member.access->has_conflict = true;
      }
      if (outcome == WriteOutcome::kReplies) deliver_replies(detail.elements(), write.access->row_commands);
    }
  }
}

}  // namespace sardine::pack
