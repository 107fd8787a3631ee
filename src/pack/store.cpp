#include <absl/container/flat_hash_map.h>

#include "pack/layout.h"

namespace sardine::pack {
namespace {

constexpr size_t kKeysAtOnce = 4096;

// Holds one access for each key, however often the key is named.
class AccessSet {
 public:
  Access& operator[](Bytes key) {
    Access*& access = by_key_[absl::string_view(key.data(), key.size())];
    if (access == nullptr) {
      access = &accesses_.emplace_back(Access{key});
      pointers_.push_back(access);
    }
    return *access;
  }

  void run(FunctionRef<void(Accesses)> action) {
    for (size_t done = 0; done < pointers_.size(); done += kKeysAtOnce) {
      action(Accesses(pointers_).subspan(done, std::min(kKeysAtOnce, pointers_.size() - done)));
    }
    for (const Access& access : accesses_) {
      if (!access.error.empty()) throw Error(access.error);
    }
  }

 private:
  std::deque<Access> accesses_;
  std::vector<Access*> pointers_;
  absl::flat_hash_map<absl::string_view, Access*> by_key_;
};

Item to_item(const Entry& entry) {
  const int64_t deadline =
      entry.deadline ? std::max<int64_t>(0, entry.deadline->time_since_epoch().count()) : kPermanent;
  if (const auto* text = std::get_if<std::string>(&entry.value)) return {Item::Kind::kString, *text, deadline};
  const Row& row = std::get<Row>(entry.value);
  if (row.empty()) return {};
  std::map<Bytes, Bytes> last_values;
  for (const auto& [name, value] : row) last_values[name] = value;
  Item item = {.kind = Item::Kind::kRow, .deadline = deadline};
  for (const auto& [name, value] : row) {
    if (const auto last = last_values.extract(name)) item.add_field(name, last.mapped());
  }
  return item;
}

std::optional<Entry> to_entry(const std::string& key, const Item& item) {
  if (item.kind == Item::Kind::kAbsent) return std::nullopt;
  Entry entry = {key};
  if (item.kind == Item::Kind::kString) {
    entry.value = item.bytes;
  } else {
    Row& row = entry.value.emplace<Row>();
    item.for_each_field([&](Bytes name, Bytes value) { row.emplace_back(name, value); });
  }
  if (item.deadline != kPermanent) entry.deadline.emplace(std::chrono::milliseconds(item.deadline));
  return entry;
}

// Calls `action`, and converts to Error the several kinds of std::runtime_error that the layers below throw.
template <class Action>
auto with_own_errors(Action action) {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    throw Error(error.what());
  }
}

}  // namespace

struct Store::State {
  explicit State(const Options& options) : client(client_options(options)), layout(make_layout(client, options)) {}

  client::Client client;
  std::unique_ptr<Layout> layout;
};

Store::Store(const Options& options) : state_(with_own_errors([&] { return std::make_unique<State>(options); })) {}
Store::Store(Store&&) noexcept = default;
Store& Store::operator=(Store&&) noexcept = default;
Store::~Store() = default;

std::vector<std::optional<Entry>> Store::get(std::span<const std::string> keys) {
  maintain();
  AccessSet accesses;
  for (const std::string& key : keys) accesses[key];
  accesses.run([&](Accesses some) { state_->layout->read_whole(some); });
  std::vector<std::optional<Entry>> entries;
  entries.reserve(keys.size());
  for (const std::string& key : keys) {
    state_->layout->read_as_row(accesses[key].item);
    entries.push_back(to_entry(key, accesses[key].item));
  }
  return entries;
}

void Store::put(std::span<const Entry> entries) {
  maintain();
  AccessSet accesses;
  for (const Entry& entry : entries) accesses[entry.key].item = to_item(entry);
  accesses.run([&](Accesses some) { state_->layout->write(some); });
}

void Store::erase(std::span<const std::string> keys) {
  AccessSet accesses;
  for (const std::string& key : keys) accesses[key];
  accesses.run([&](Accesses some) { state_->layout->write(some); });
}

uint64_t Store::scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) {
  return with_own_errors([&] { return state_->layout->scan(cursor, std::max<size_t>(count, 1), keys); });
}

void Store::maintain() { state_->layout->maintain(); }

}  // namespace sardine::pack
