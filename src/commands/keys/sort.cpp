#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>

#include "commands/families.h"
#include "commands/keys/key_pattern.h"
#include "commands/keys/partial_quicksort.h"
#include "engine/acl/guard.h"
#include "engine/allowance.h"
#include "engine/call.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"

namespace sardine {
namespace {

struct SortOptions {
  bool descending = false;
  bool alphabetical = false;
  bool unsorted = false;
  int64_t offset = 0;
  int64_t count = -1;
  std::optional<KeyPattern> by;
  std::vector<KeyPattern> gets;
  std::optional<Bytes> destination;
};

// Which keys a pattern leads to depends on the data, so only a user who may read them all can give one.
void check_may_follow(const Call& c, Bytes option) {
  if (acl::may_read_every_key(c.session, c.command, c.request)) return;
  throw CommandError("ERR " + std::string(option) + " option of SORT denied due to insufficient ACL permissions.");
}

// Redis 7.2 refuses every such pattern in a Cluster. Later versions allow those whose keys must be on this node.
void check_is_local(const Call& c, const KeyPattern& pattern, Bytes option) {
  if (!c.settings().cluster_enabled || !pattern.names_keys() || pattern.stays_in(slot_of(c.request[1]))) return;
  throw CommandError("ERR " + std::string(option) + " option of SORT denied in Cluster mode.");
}

SortOptions parse_options(Call& c) {
  Args& args = c.args;
  SortOptions options;
  bool may_follow = false;
  while (!args.empty()) {
    if (args.take("asc")) {
      options.descending = false;
    } else if (args.take("limit", 2)) {
      options.offset = args.next_integer();
      options.count = args.next_integer();
    } else if (c.command.has(kWrite) && args.take("store", 1)) {
      options.destination = args.next();
    } else if (args.take("by", 1)) {
      options.unsorted = !options.by.emplace(args.next()).names_keys() || options.unsorted;
      check_is_local(c, *options.by, "BY");
      if (options.by->names_keys() && !may_follow) {
        check_may_follow(c, "BY");
        may_follow = true;
      }
    } else if (args.take("get", 1)) {
      check_is_local(c, options.gets.emplace_back(args.next()), "GET");
      if (!may_follow) {
        check_may_follow(c, "GET");
        may_follow = true;
      }
    } else if (!args.take_flag("desc", options.descending) && !args.take_flag("alpha", options.alphabetical)) {
      throw_syntax_error();
    }
  }
  return options;
}

// Finds the key after the last STORE. It must also cope with requests that SORT would refuse.
KeyRange find_destination(Words request) {
  KeyRange destination;
  for (Args args(request.subspan(2)); !args.empty();) {
    if (args.take("store", 1)) {
      destination.first = request.size() - args.size();
      destination.end = destination.first + 1;
    } else if (args.take("limit", 2)) {
      args.next();
    } else if (!args.take("by", 1)) {
      args.take("get", 1);
    }
    args.next();
  }
  return destination;
}

// Holds copies of many strings, end to end in one buffer.
class Texts {
 public:
  explicit Texts(Allowance& allowance) : allowance_(allowance) {}

  // Says how many will be added, so that their memory can be judged early.
  void expect(size_t count) {
    expected_ = count;
    allowance_.begin_phase();
  }

  void add(Bytes text) {
    // Each text also takes an entry in `starts_`, and later an Item or a view.
    allowance_.charge_heap(text.size() + 4 * sizeof(size_t));
    allowance_.check(size() + 1, expected_);
    bytes_.append(text);
    starts_.push_back(bytes_.size());
  }
  size_t size() const { return starts_.size() - 1; }
  size_t text_bytes() const { return bytes_.size(); }
  Bytes operator[](size_t index) const {
    return bytes_.view().substr(starts_[index], starts_[index + 1] - starts_[index]);
  }

 private:
  Allowance& allowance_;
  size_t expected_ = 0;
  Scratch bytes_;
  std::vector<size_t> starts_ = {0};
};

struct Window {
  size_t first;
  size_t count;
};

// Returns the part of `size` elements that LIMIT selects.
Window window_in(size_t size, const SortOptions& options) {
  const size_t first = std::min(size, static_cast<size_t>(std::max<int64_t>(0, options.offset)));
  return {first, options.count < 0 ? size - first : std::min(size - first, static_cast<size_t>(options.count))};
}

// Reads the elements in the collection's own order. If they will not be sorted, it reads only those that LIMIT selects,
// and DESC reverses a list or a sorted set but not a set.
void read_elements(Storage& storage, const Any& source, const SortOptions& options, Texts& out) {
  const auto wanted = [&](size_t size) {
    const Window window = options.unsorted ? window_in(size, options) : Window{0, size};
    out.expect(window.count);
    return window;
  };
  const bool backwards = options.unsorted && options.descending;
  if (source.type() == Type::kList) {
    const List list(storage, source.cell(), {});
    const auto [first, count] = wanted(list.size());
    list.for_each(backwards ? List::End::kBack : List::End::kFront, first, count, [&](Bytes text) { out.add(text); });
  } else if (source.type() == Type::kSortedSet) {
    const SortedSet set(storage, source.cell(), {});
    const auto [first, count] = wanted(set.size());
    set.for_each(backwards ? set.size() - first - count : first, count, backwards,
                 [&](Bytes member, double /*score*/) { out.add(member); });
  } else if (source.type() == Type::kSet) {
    const Set set(storage, source.cell(), {});
    const Window window = wanted(set.size());
    size_t seen = 0;
    set.for_each_while([&](Bytes member) {
      ++seen;
      if (seen > window.first && out.size() < window.count) out.add(member);
      return out.size() < window.count;
    });
  } else {
    throw_wrong_type();
  }
}

// Parses a number more loosely than other commands do: it accepts leading spaces and empty text, and stops at a zero
// byte.
double to_weight(Bytes text) {
  if (const auto whole = parse_integer(text)) return static_cast<double>(*whole);
  const std::string terminated(text);
  char* end = nullptr;
  errno = 0;
  const double weight = std::strtod(terminated.c_str(), &end);
  if (*end != '\0' || errno == ERANGE || std::isnan(weight)) {
    throw CommandError("ERR One or more scores can't be converted into double");
  }
  return weight;
}

// An element is ordered by its weight, then by a text, then by its original position.
struct Item {
  double weight;
  size_t index;
};

// Leaves in `items` only those that LIMIT selects, in order. `texts` has a text for each item's index.
void sort_items(std::vector<Item>& items, const Texts& texts, const SortOptions& options) {
  const auto compare = [&](const Item& one, const Item& other) {
    int order = 1;
    if (one.weight == other.weight) {
      order = texts[one.index].compare(texts[other.index]);
    } else if (one.weight < other.weight) {
      order = -1;
    }
    return options.descending ? (order < 0) - (order > 0) : order;
  };
  const auto before = [&](const Item& one, const Item& other) {
    const int order = compare(one, other);
    return order != 0 ? order < 0 : one.index < other.index;
  };
  const auto [first, count] = window_in(items.size(), options);
  const auto at = [&](size_t index) { return items.begin() + static_cast<ptrdiff_t>(index); };
  // Only with BY and ALPHA can different elements tie. A Redis primary passes on the command itself, so ties must come
  // out in Redis's order.
  if (options.by && options.alphabetical && count < items.size()) {
    PartialQuicksort(std::span(items), compare).sort(first, first + count);
    items.resize(first + count);
    items.erase(items.begin(), at(first));
    return;
  }
  std::nth_element(items.begin(), at(first + count), items.end(), before);
  items.resize(first + count);
  if (first > 0) std::nth_element(items.begin(), at(first), items.end(), before);
  items.erase(items.begin(), at(first));
  std::ranges::sort(items, before);
}

std::vector<Item> order_elements(Call& c, const Texts& elements, const SortOptions& options, Allowance& allowance) {
  std::vector<Item> items(elements.size());
  for (size_t index = 0; index < items.size(); ++index) items[index].index = index;
  if (options.unsorted) return items;

  const bool by_other_texts = options.alphabetical && options.by;
  Texts other_texts(allowance);
  other_texts.expect(items.size());
  Scratch scratch;
  for (auto& [weight, index] : items) {
    const auto text = options.by ? options.by->look_up(c, elements[index], scratch) : elements[index];
    if (by_other_texts) {
      // A missing text sorts before even an empty one.
      weight = text ? 1 : 0;
      other_texts.add(text.value_or(""));
    } else if (text && !options.alphabetical) {
      weight = to_weight(*text);
    }
  }
  sort_items(items, by_other_texts ? other_texts : elements, options);
  return items;
}

void store(Call& c, Bytes key, const Texts& results, const Allowance& allowance) {
  allowance.expect(results.text_bytes() + results.size());
  auto destination = c.db.edit<Any>(key);
  if (!destination && results.size() == 0) return;
  std::vector<Bytes> texts(results.size());
  for (size_t index = 0; index < texts.size(); ++index) texts[index] = results[index];
  List list(c.keyspace.storage, {}, key);
  list.push(List::End::kBack, texts);
  destination->replace(list.cell());
  destination.set_deadline(kNoDeadline);
  destination.changed(destination ? event::kSortstore : event::kDel);
  // The effect holds the result, because ties follow a set's own order and text follows the locale, and both may differ
  // on another server.
  c.effect({"DEL", key});
  if (!texts.empty()) c.effect({"RPUSH", key}, texts);
}

void sort(Call& c) {
  const Bytes key = c.args.next();
  SortOptions options = parse_options(c);
  if (options.gets.empty()) options.gets.emplace_back("#");

  Allowance allowance(c);
  Texts elements(allowance);
  if (const Any source = c.db.find<Any>(key)) {
    // A set's own order is arbitrary, and what is stored or given to a script must not depend on it.
    if (options.unsorted && (options.destination || c.session.caller != nullptr) && source.type() == Type::kSet) {
      options.unsorted = false;
      options.alphabetical = true;
      options.by.reset();
    }
    read_elements(c.keyspace.storage, source, options, elements);
  }
  const std::vector<Item> items = order_elements(c, elements, options, allowance);

  const auto for_each_result = [&](auto visit) {
    Scratch scratch;
    for (const Item& item : items) {
      for (const KeyPattern& pattern : options.gets) visit(pattern.look_up(c, elements[item.index], scratch));
    }
  };
  if (options.destination) {
    Texts results(allowance);
    results.expect(items.size() * options.gets.size());
    for_each_result([&](std::optional<Bytes> text) { results.add(text.value_or("")); });
    store(c, *options.destination, results, allowance);
    c.reply.count(results.size());
  } else {
    c.reply.array(items.size() * options.gets.size());
    for_each_result([&](std::optional<Bytes> text) {
      if (text) {
        c.reply.bulk(*text);
      } else {
        c.reply.null();
      }
    });
  }
}

// clang-format off
constexpr Command kCommands[] = {
    {.name = "sort", .run = sort, .arity = -2, .flags = kWrite | kDenyOom | kAclDangerous | kAclCollections,
     .keys = {key_at(1, kReads), keys_somewhere(kReads), keys_somewhere(kOverwrites, find_destination)},
     .doc = {"key [BY pattern] [LIMIT offset count] [GET pattern]... [ASC | DESC] [ALPHA] [STORE destination]",
             "Sorts the elements of a list, set or sorted set, and returns or stores them."}},
    {.name = "sort_ro", .run = sort, .arity = -2, .flags = kReadOnly | kAclDangerous | kAclCollections,
     .keys = {key_at(1, kReads), keys_somewhere(kReads)},
     .doc = {"key [BY pattern] [LIMIT offset count] [GET pattern]... [ASC | DESC] [ALPHA]", "As SORT, without STORE."}},
};
// clang-format on

}  // namespace

CommandFamily sort_commands() { return {"generic", kCommands}; }

}  // namespace sardine
