#include "analyze/server_estimate.h"

#include <thread>

#include "analyze/value_meter.h"
#include "keyspace/keyspace.h"
#include "persist/value_builder.h"

namespace sardine::analyze {
namespace {

constexpr int64_t kTickUs = 100'000;
// The codec waits for some seconds of quiet before its last steps.
constexpr int kQuietTicks = 50;
constexpr size_t kKeysBetweenSlices = 256;

// Runs a keyspace without a server, on a clock that jumps ahead whenever housekeeping would wait.
class Trial final : Clock {
 public:
  explicit Trial(int64_t now_ms)
      : now_us_(now_ms * 1000),
        keyspace_(settings_, *this, {.random = 1}, [] { return size_t{0}; }),
        empty_bytes_(data_bytes()) {
    keyspace_.housekeeper.set_loading(true);
  }

  // Loads the sample, and returns the weight of the keys that were loaded. If several databases have a key of the same
  // name, only the first is loaded.
  size_t load(const KeySample& sample) {
    size_t weight = 0;
    size_t count = 0;
    const auto go_on = [](Bytes) {};
    ValueBuilder builder(keyspace_.storage, go_on);
    sample.for_each([&](const SampledKey& key) {
      builder.start(key.name);
      replay(key, builder);
      const Cell value = builder.take();
      if (!value.empty() && keyspace_.databases[0].insert_loaded(key.name, value.view(), key.deadline)) {
        weight += key.weight();
      }
      ++count;
      if (count % kKeysBetweenSlices == 0) keyspace_.housekeeper.run_slice();
    });
    return weight;
  }

  // Runs housekeeping until the codec has nothing left to learn or recode.
  void settle() {
    const Codec& codec = keyspace_.storage.codec;
    for (int quiet = 0; quiet < kQuietTicks; skipped_us_ += kTickUs) {
      while (keyspace_.housekeeper.run_slice()) quiet = 0;
      quiet = codec.is_busy() || codec.wants_pass() ? 0 : quiet + 1;
      if (quiet == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  size_t learned_bytes() { return keyspace_.storage.codec.memory_bytes(); }
  size_t added_bytes() { return data_bytes() - empty_bytes_; }

 private:
  size_t data_bytes() {
    return keyspace_.storage.arena.used_bytes() + keyspace_.databases[0].table().directory_bytes();
  }

  int64_t unix_us() override { return now_us_ + skipped_us_; }
  int64_t steady_us() override { return system_clock_.steady_us() + skipped_us_; }
  int64_t thread_cpu_us() override { return system_clock_.thread_cpu_us(); }

  SystemClock system_clock_;
  int64_t now_us_;
  int64_t skipped_us_ = 0;
  Settings settings_;
  Keyspace keyspace_;
  size_t empty_bytes_;
};

}  // namespace

double bytes_in_server(const Tally& tally, int64_t now_ms) {
  Trial trial(now_ms);
  const size_t empty_codec_bytes = trial.learned_bytes();
  const size_t weight = trial.load(tally.sample);
  if (weight == 0) return 0;
  trial.settle();
  return static_cast<double>(trial.learned_bytes() - empty_codec_bytes) +
         static_cast<double>(trial.added_bytes()) * tally.scaled(tally.weight) / static_cast<double>(weight);
}

}  // namespace sardine::analyze
