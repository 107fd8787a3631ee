#include "pack/tree/tree_reader.h"

#include "pack/format_v1/record_format.h"

namespace sardine::pack {
namespace {

using Step = TreeReader::Search::Step;

// All but a few round trips go a level down the tree or follow a concurrent write, so a sound tree needs far fewer.
constexpr int kMaxTrips = 200;
// Asking for too few parts makes a read late, and then the reads behind it in a pipeline must be repeated. So the
// number of parts is lowered only after this many reads in a row have needed fewer.
constexpr size_t kReadsBeforeAskingLess = 4096;

constexpr Bytes kSenselessReply = "ERR the backend's reply makes no sense";

bool is_in_leaf(Step step) { return step == Step::kLeaf || step == Step::kCheckedLeaf; }

void fail(TreeReader::Search& search, Bytes error) {
  search.access->error = error;
  search.step = Step::kDone;
}

}  // namespace

std::span<TreeReader::Search> TreeReader::find(Accesses accesses, bool at_once) {
  searches_.clear();
  for (Access* access : accesses) {
    Search& search = searches_.emplace_back(*access);
    access->version.clear();
    const Tree::PlacementHint& hint = tree_.hint_for(search.field);
    search.parts = hint.parts;
    if (search.field.is_member() && hint.expects_run()) {
      search.step = Step::kGuessedRun;
      search.stem = hint.stem;
    }
  }
  std::vector<Search*> left;
  left.reserve(searches_.size());
  for (Search& search : searches_) left.push_back(&search);
  for (int trips = 0; !left.empty() && trips < kMaxTrips; ++trips) {
    batch_.clear();
    asked_ = 0;
    if (at_once) batch_.open_transaction({});
    for (Search* search : left) ask(*search);
    if (at_once) batch_.close_transaction();
    client_.run(batch_);
    // A full backend queues no command, not even a read.
    if (at_once && batch_[0].is_error("OOM")) {
      at_once = false;
      continue;
    }
    answers_ = at_once ? batch_[0].elements() : std::vector<resp::Reply>();
    if (at_once && answers_.size() != asked_) {
      for (Search* search : left) fail(*search, batch_[0].is_error() ? batch_[0].text() : kSenselessReply);
      return searches_;
    }
    ++moment_;
    for (Search* search : left) {
      if (!at_once) ++moment_;
      take_answer(*search);
    }
    std::erase_if(left, [](const Search* search) { return search->step == Step::kDone; });
  }
  for (Search* search : left) fail(*search, "ERR what the backend holds for this key is damaged");
  return searches_;
}

void TreeReader::ask(Search& search) {
  const client::Route route = {tree_.slot(search.tag)};
  search.first_reply = asked_++;
  if (search.step == Step::kOverflow) {
    return batch_.add(route, {"GET", tree_.own_key(search.tag, 'o', search.field.bytes())});
  }
  if (is_in_leaf(search.step)) {
    search.stem.reset();
    if (search.leaf == 0) search.leaf = tree_.likely_leaf(search.tag, search.field.group());
  }
  ask_bucket(search);
  if (search.step == Step::kCheckedLeaf && search.leaf != kRoot) {
    ++asked_;
    batch_.add(route, {"TYPE", tree_.node_name(search.tag, search.leaf >> 2)});
  }
}

// Looking for a pointer that is not there reads the whole leaf, so that waits until the key has been missed once.
void TreeReader::ask_bucket(Search& search) {
  const Field& field = search.field;
  const bool wants_pointer = search.step == Step::kCheckedLeaf && field.is_member();
  const size_t count = search.parts + (wants_pointer ? 1 : 0);
  resp::Writer& out = batch_.begin({tree_.slot(search.tag)}, 2 + count);
  out.bulk(count == 1 ? "HGET" : "HMGET");
  out.bulk(search.stem ? tree_.run_name(search.tag, *search.stem, field.group())
                       : tree_.node_name(search.tag, search.leaf));
  const auto write_marked = [&](size_t mark, Bytes rest) {
    char* to = out.bulk_space(1 + rest.size());
    *to = static_cast<char>(mark);
    copy_bytes(to + 1, rest);
  };
  for (size_t part = 0; part < search.parts; ++part) {
    if (search.stem) {
      out.bulk(NumberText(static_cast<int64_t>(field.member() + kRunSize * part)).view());
    } else if (part == 0) {
      out.bulk(field.bytes());
    } else {
      write_marked(kDigestMark + part, field.bytes());
    }
  }
  if (wants_pointer) write_marked(kPointerMark, field.group());
}

void TreeReader::take_answer(Search& search) {
  const resp::Reply reply = answer(search.first_reply);
  if (reply.is_error("WRONGTYPE") && is_in_leaf(search.step) && depth_of(search.leaf) < Path::kMaxDepth) {
    search.leaf = search.leaf << 2 | Path(search.field.group())[depth_of(search.leaf)];
    return tree_.note_leaf(search.tag, search.leaf);
  }
  if (reply.is_error("WRONGTYPE")) {
    return fail(search, "ERR another program has written to this key's bucket in the backend");
  }
  if (reply.is_error()) return fail(search, reply.text());
  if (search.step == Step::kOverflow && reply.is_null() && search.stub_without_record == search.access->version) {
    search.is_evicted = true;
    search.step = Step::kDone;
    return;
  }
  if (search.step == Step::kOverflow) {
    if (reply.is_null()) search.stub_without_record = search.access->version;
    // If the record has been replaced since its stub was read, the new record serves just as well.
    search.overflow = reply.text();
    if (!search.overflow.starts_with(search.access->version)) search.access->read_moment = moment_;
    search.access->version = reply.text().substr(0, Record::kStubBytes);
    search.step = reply.is_null() ? Step::kCheckedLeaf : Step::kDone;
    return;
  }
  if (reply.type() != '*') {
    if (reply.is_null()) {
      take_miss(search, {});
    } else {
      take_record(search, {&reply, 1});
    }
    return;
  }
  const std::vector<resp::Reply> values = reply.elements();
  if (values.size() < search.parts) return fail(search, kSenselessReply);
  if (!values[0].is_null()) return take_record(search, std::span(values).first(search.parts));
  take_miss(search, values.size() > search.parts ? values.back() : resp::Reply());
}

void TreeReader::take_miss(Search& search, resp::Reply pointer) {
  if (search.missed_moment == 0) {
    search.missed_stem = search.stem;
    search.missed_leaf = search.leaf;
    search.missed_moment = moment_;
  }
  const bool is_same_place = search.stem == search.missed_stem && (search.stem || search.leaf == search.missed_leaf);
  search.access->read_moment = is_same_place ? search.missed_moment : moment_;

  const bool has_no_doubt = search.step == Step::kLeaf && search.leaf == kRoot && !search.field.is_member();
  if (search.step != Step::kCheckedLeaf) {
    search.step = search.step == Step::kRun || has_no_doubt ? Step::kDone : Step::kCheckedLeaf;
  } else if (!pointer.is_null()) {
    search.step = Step::kRun;
    search.stem = pointer.text();
  } else if (const resp::Reply parent = search.leaf == kRoot ? resp::Reply() : answer(search.first_reply + 1);
             parent.is_error()) {
    fail(search, parent.text());
  } else if (search.leaf == kRoot || parent.text() == "string") {
    search.step = Step::kDone;
  } else {
    // A flush or a failover has undone the split.
    tree_.forget_splits(search.tag);
    search.leaf = kRoot;
  }
}

void TreeReader::take_record(Search& search, std::span<const resp::Reply> parts) {
  const Bytes head = parts[0].text();
  const size_t count = Record::part_count(head);
  Tree::PlacementHint& hint = tree_.hint_for(search.field);
  hint.reads_with_fewer_parts = count < hint.parts ? hint.reads_with_fewer_parts + 1 : 0;
  if (count > hint.parts || hint.reads_with_fewer_parts > kReadsBeforeAskingLess) hint.parts = count;
  if (count > parts.size()) {
    search.parts = count;
    return;
  }
  search.access->read_moment = moment_;
  if (search.field.is_member()) hint.note_place(search.stem);
  if (search.stem && Record::is_bare(head)) search.access->version = *search.stem;
  for (size_t part = 0; part < count; ++part) {
    if (parts[part].text().empty()) return fail(search, "ERR what the backend holds for this key is damaged");
    search.access->version += parts[part].text();
  }
  search.step = Record::overflows(head) ? Step::kOverflow : Step::kDone;
}

}  // namespace sardine::pack
