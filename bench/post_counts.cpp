// Writes requests for the post-counts workload to standard output, in constant memory: a long-tailed counter for 70% of
// a range of ids, in random order. A key depends only on its number, so any key can be made again to be checked.
//
//   post-counts write COUNT          a SET for each of COUNT keys
//   post-counts sample COUNT SAMPLES a line for each of SAMPLES ids, with the key and its value if it has one
#include <fmt/core.h>

#include <cmath>
#include <cstdio>
#include <numbers>
#include <string>

#include "base/random.h"
#include "resp/writer.h"

namespace sardine {
namespace {

constexpr uint64_t kFirstId = 10'000'000;

// Returns the number at this position of a fixed shuffle of those below `count`. A Feistel network shuffles a wider
// range, and is applied again to a result that is too large.
uint64_t shuffled(uint64_t position, uint64_t count) {
  const auto half_bits = static_cast<unsigned>(std::bit_width(count) + 1) / 2;
  const uint64_t half_mask = (uint64_t{1} << half_bits) - 1;
  do {
    for (uint64_t round = 0; round < 4; ++round) {
      const uint64_t low = position & half_mask;
      position = low << half_bits | ((position >> half_bits ^ Random(4 * low + round).next()) & half_mask);
    }
  } while (position >= count);
  return position;
}

// The counts are log-normal, by the method of Box and Muller.
int64_t count_of(uint64_t id) {
  Random random(Random(id).next());
  const auto uniform = [&] { return static_cast<double>(1 + (random.next() >> 11)) * 0x1p-53; };
  const double radius = std::sqrt(-2 * std::log(uniform()));
  return static_cast<int64_t>(std::exp(4 + 2 * radius * std::cos(2 * std::numbers::pi * uniform())));
}

void write(uint64_t count, uint64_t range) {
  resp::Writer requests;
  Buffer& out = requests.buffer();
  for (uint64_t position = 0; position < count; ++position) {
    const uint64_t id = kFirstId + shuffled(position, range);
    requests.array(3);
    requests.bulk("SET");
    requests.bulk(fmt::format("user:posts:{}", id));
    requests.bulk(NumberText(count_of(id)).view());
    if (out.size() < Buffer::kWindowBytes && position + 1 < count) continue;
    std::fwrite(out.data(), 1, out.size(), stdout);
    out.clear();
  }
}

void sample(uint64_t count, uint64_t range, uint64_t samples) {
  for (Random random(1); samples > 0; --samples) {
    const uint64_t position = random.below(range);
    const uint64_t id = kFirstId + shuffled(position, range);
    fmt::print("user:posts:{} {}\n", id, position < count ? std::to_string(count_of(id)) : "");
  }
}

}  // namespace
}  // namespace sardine

int main(int argc, char** argv) {
  const bool writes = argc == 3 && sardine::Bytes(argv[1]) == "write";
  if (!writes && (argc != 4 || sardine::Bytes(argv[1]) != "sample")) {
    fmt::print(stderr, "Usage: post-counts write COUNT | post-counts sample COUNT SAMPLES\n");
    return 2;
  }
  const uint64_t count = std::stoull(argv[2]);
  if (writes) {
    sardine::write(count, count * 10 / 7);
  } else {
    sardine::sample(count, count * 10 / 7, std::stoull(argv[3]));
  }
}
