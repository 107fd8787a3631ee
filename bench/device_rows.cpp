// Writes requests for an advertising device table to standard output, in constant memory. A row depends only on its
// number, so any row can be made again to be checked.
//
//   device-rows write COUNT         an HSET for each of the first COUNT rows
//   device-rows read COUNT SAMPLES  an HMGET for each of SAMPLES rows, drawn from those
//   device-rows reply COUNT SAMPLES what a server must reply to those
#include <fmt/chrono.h>
#include <fmt/core.h>

#include <cstdio>
#include <string>

#include "base/random.h"
#include "resp/writer.h"

namespace sardine {
namespace {

constexpr std::array<Bytes, 7> kFields = {"id", "os", "imei", "muid", "target_object", "create_time", "update_time"};
constexpr std::array<Bytes, 5> kAges = {"18-24", "25-34", "35-44", "45-54", "55+"};
constexpr std::array<Bytes, 3> kGenders = {"male", "female", "unknown"};
constexpr std::array<Bytes, 3> kSystems = {"android", "android", "ios"};
constexpr std::array<Bytes, 16> kCities = {"北京", "上海", "广州", "深圳", "杭州", "成都", "武汉", "南京",
                                           "西安", "重庆", "苏州", "天津", "长沙", "郑州", "青岛", "沈阳"};
constexpr std::array<Bytes, 22> kInterests = {
    "travel",   "finance",  "games",      "parenting", "cars",      "beauty", "fitness",     "education",
    "property", "food",     "music",      "films",     "reading",   "pets",   "photography", "fashion",
    "gadgets",  "football", "basketball", "anime",     "investing", "cooking"};

template <size_t Count>
Bytes one_of(Random& random, const std::array<Bytes, Count>& options) {
  return options[random.below(Count)];
}

std::string target(Random& random) {
  std::string interests;
  for (uint64_t left = 1 + random.below(5); left > 0; --left) {
    interests += fmt::format("\"{}\"{}", one_of(random, kInterests), left > 1 ? "," : "");
  }
  std::string campaigns;
  for (uint64_t left = random.below(4); left > 0; --left) {
    campaigns += fmt::format("{}{}", 1000 + random.below(2000), left > 1 ? "," : "");
  }
  const Bytes age = one_of(random, kAges);
  const Bytes gender = one_of(random, kGenders);
  const Bytes city = one_of(random, kCities);
  return fmt::format(R"({{"age":"{}","gender":"{}","city":"{}","interests":[{}],"campaigns":[{}],"score":0.{}}})", age,
                     gender, city, interests, campaigns, random.below(100));
}

std::string date_time(uint64_t unix_seconds) {
  const std::tm time = fmt::gmtime(static_cast<std::time_t>(unix_seconds));
  return fmt::format("{}-{:02}-{:02} {:02}:{:02}:{:02}", 1900 + time.tm_year, 1 + time.tm_mon, time.tm_mday,
                     time.tm_hour, time.tm_min, time.tm_sec);
}

std::array<std::string, kFields.size()> row(uint64_t id) {
  constexpr uint64_t kMarch2021 = 1'614'556'800;
  Random random(Random(id).next());
  const uint64_t model = 35'000'000 + Random(random.below(300)).below(52'000'000);
  const uint64_t created = kMarch2021 + 2 * id + random.below(2);
  const uint64_t half_hash = random.next();
  return {std::to_string(id),
          std::string(one_of(random, kSystems)),
          fmt::format("{}{:07}", model, random.below(10'000'000)),
          fmt::format("{:016x}{:016x}", half_hash, random.next()),
          target(random),
          date_time(created),
          date_time(created + random.below(10'000'000))};
}

void write_one(Bytes mode, uint64_t id, resp::Writer& out) {
  const bool names = mode != "reply";
  const bool values = mode != "read";
  out.array((names ? 2 + kFields.size() : 0) + (values ? kFields.size() : 0));
  if (names) {
    out.bulk(values ? "HSET" : "HMGET");
    out.bulk(fmt::format("ads:device:{}", id));
  }
  const auto cells = row(id);
  for (size_t i = 0; i < kFields.size(); ++i) {
    if (names) out.bulk(kFields[i]);
    if (values) out.bulk(cells[i]);
  }
}

bool write_all(Bytes mode, uint64_t count, uint64_t samples) {
  resp::Writer out;
  Random random(1);
  for (uint64_t i = 1; i <= (mode == "write" ? count : samples); ++i) {
    write_one(mode, mode == "write" ? i : 1 + random.below(count), out);
    if (std::fwrite(out.buffer().data(), out.buffer().size(), 1, stdout) != 1) return false;
    out.rewind(0);
  }
  return std::fflush(stdout) == 0;
}

}  // namespace
}  // namespace sardine

int main(int argc, char** argv) {
  const sardine::Bytes mode = argc > 1 ? argv[1] : "";
  const bool sampled = mode == "read" || mode == "reply";
  const auto number = [&](int index) { return index < argc ? sardine::parse_integer(argv[index]).value_or(0) : 0; };
  if (number(2) <= 0 || (sampled ? number(3) <= 0 : mode != "write")) {
    fmt::print(stderr, "Usage: device-rows write COUNT | read COUNT SAMPLES | reply COUNT SAMPLES\n");
    return 2;
  }
  return sardine::write_all(mode, number(2), number(3)) ? 0 : 1;
}
