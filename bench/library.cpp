// Times the library beside plain SET and GET through the same client, on an empty Redis: library-bench
// redis://HOST:PORT
#include <fmt/core.h>
#include <sardine/pack.h>

#include <chrono>
#include <random>

#include "client/client.h"

namespace {

using sardine::pack::Entry;

// Returns a JSON list of orders, of at least this size.
std::string document(std::mt19937& random, size_t size) {
  std::string text = "[";
  while (text.size() < size) {
    text += fmt::format(R"({{"order":{},"state":"{}","cents":{}}},)", random() % 10'000'000,
                        random() % 3 == 0 ? "paid" : "shipped", random() % 10'000);
  }
  text.back() = ']';
  return text;
}

// Returns the microseconds for each item that `work` takes, when it is given them `at_once` at a time.
template <class Item, class Work>
double us_each(const std::vector<Item>& items, size_t at_once, Work work) {
  const auto start = std::chrono::steady_clock::now();
  for (size_t first = 0; first < items.size(); first += at_once) work(std::span(items).subspan(first, at_once));
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count() /
         static_cast<double>(items.size());
}

void time_case(const std::string& url, size_t count, size_t value_bytes, size_t at_once) {
  std::mt19937 random(1);
  std::vector<Entry> entries;
  std::vector<std::string> keys;
  for (size_t id = 0; id < count; ++id) {
    keys.push_back(fmt::format("orders:{}", id));
    entries.push_back({keys.back(), document(random, value_bytes), std::nullopt});
  }
  std::ranges::shuffle(keys, random);

  sardine::client::Client client({.url = url});
  sardine::client::Batch batch;
  const auto plainly = [&](auto items, auto add) {
    batch.clear();
    for (const auto& item : items) add(item);
    client.run(batch);
  };
  const auto set = [&](const Entry& entry) { batch.add({}, {"SET", entry.key, std::get<std::string>(entry.value)}); };
  const auto get = [&](const std::string& key) { batch.add({}, {"GET", key}); };
  const double plain_put = us_each(entries, at_once, [&](auto some) { plainly(some, set); });
  const double plain_get = us_each(keys, at_once, [&](auto some) { plainly(some, get); });

  sardine::pack::Store store({.url = url, .name_space = fmt::format("bench-{}-{}", value_bytes, at_once)});
  const double packed_put = us_each(entries, at_once, [&](auto some) { store.put(some); });
  size_t missing = 0;
  const double packed_get = us_each(keys, at_once, [&](auto some) {
    for (const std::optional<Entry>& entry : store.get(some)) missing += entry ? 0 : 1;
  });
  if (missing > 0) throw std::runtime_error("some keys were not found");
  fmt::print("library, {:4} B values, {:3} a call: put {:6.1f} us, {:4.1f}x SET; get {:6.1f} us, {:4.1f}x GET\n",
             value_bytes, at_once, packed_put, packed_put / plain_put, packed_get, packed_get / plain_get);
}

}  // namespace

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::runtime_error("usage: library-bench redis://HOST:PORT");
    time_case(argv[1], 10'000, 40, 1);
    time_case(argv[1], 200'000, 40, 500);
    time_case(argv[1], 5'000, 4000, 1);
    time_case(argv[1], 20'000, 4000, 100);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
