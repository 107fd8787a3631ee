#include "types/hash/hash.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "sample_text.h"
#include "settle.h"
#include "types/any.h"

namespace sardine::testing {
namespace {

struct Field {
  std::string name;
  std::string value;
  Deadline deadline;

  auto operator<=>(const Field&) const = default;
};

// The parameter is hash-max-listpack-entries.
class HashTest : public ::testing::TestWithParam<int64_t> {
 protected:
  struct Stored {
    Cell cell;
    std::vector<Field> fields;
  };

  Hash open(const Stored& stored) { return {storage, stored.cell.view(), "row:1"}; }

  // Each hash mostly keeps to one way of numbering its names.
  std::string numbered_name(uint64_t naming) {
    if (random.below(naming % 2 == 0 ? 400 : 25) == 0) return pick_chars(random, "tu07", random.below(3));
    const uint64_t number = random.below(naming % 3 == 0 ? 700 : 40);
    switch (naming % 7) {
      case 0: return std::to_string(number);
      case 1: return std::to_string(1'790'000'000 + 3600 * number + (random.below(300) == 0 ? 60 : 0));
      case 2: return fmt::format("item:{}", 1000 + number * number);
      case 3: return fmt::format("{:03}", number);
      case 4: return fmt::format("day:2026-{:02}-{:02}", 1 + number / 32 % 12, number % 32);
      case 5: return std::to_string(uint64_t{INT64_MAX} - 37 + number);
      default: return fmt::format("f{}", number);
    }
  }

  std::string numbered_value(uint64_t naming, Bytes name) {
    if (naming % 5 == 0 || random.below(40) == 0) return some_value(name);
    return naming % 5 == 1 ? fmt::format("value of {}", name) : std::to_string(random.below(300));
  }

  std::string some_name() {
    if (random.below(5) > 0) return fmt::format("column-{}", era + random.below(9));
    Random chosen(random.below(150));
    return chosen.below(30) == 0 ? std::string(9000, 'n') : sample_text(chosen);
  }

  std::string some_value(Bytes name) {
    const uint64_t shape = random.below(8) == 0 || name.empty() ? random.next() : byte_at(name, name.size() - 1);
    if (shape % 4 != 0) return random_field(random, shape);
    return sample_prose(random, era, random.below(30) == 0 ? random.below(2500) : 20);
  }

  Deadline some_deadline() {
    return random.below(6) == 0 ? now_ms + static_cast<int64_t>(random.below(3000)) : kNoDeadline;
  }

  void change_field(Hash& hash, std::vector<Field>& fields, std::optional<uint64_t> naming = {}) {
    const std::string name = naming ? numbered_name(*naming) : some_name();
    const auto field = std::ranges::find(fields, name, &Field::name);
    const bool present = field != fields.end();
    Scratch text;
    ASSERT_EQ(hash.get(name, text), present ? std::optional<Bytes>(field->value) : std::nullopt);
    ASSERT_EQ(hash.value_size(name), present ? std::optional(field->value.size()) : std::nullopt);
    ASSERT_EQ(hash.deadline(name), present ? std::optional(field->deadline) : std::nullopt);

    Field written{name, naming ? numbered_value(*naming, name) : some_value(name), some_deadline()};
    if (!fields.empty() && random.below(4) == 0) written.value = fields.back().value;
    if (const uint64_t action = random.below(10); action < 3) {
      ASSERT_EQ(hash.erase(name), present);
      if (present) fields.erase(field);
    } else if (action == 3 && present) {
      hash.set_deadline(name, field->deadline = written.deadline);
    } else {
      ASSERT_EQ(hash.set(name, written.value, action == 4 ? kKeepDeadline : written.deadline), !present);
      if (action == 4) written.deadline = present ? field->deadline : kNoDeadline;
      (present ? *field : fields.emplace_back()) = written;
    }
  }

  // Fills an absent hash in one go, and returns its fields. A name may be given twice.
  std::vector<Field> set_many(Hash& hash, uint64_t naming) {
    std::vector<std::string> words;
    std::vector<Field> fields;
    const bool may_repeat = random.below(4) == 0;
    for (uint64_t left = random.below(random.below(4) == 0 ? 1500 : 20); left > 0; --left) {
      const std::string name = numbered_name(naming);
      const auto field = std::ranges::find(fields, name, &Field::name);
      if (field != fields.end() && !may_repeat) continue;
      words.insert(words.end(), {name, numbered_value(naming, name)});
      (field != fields.end() ? *field : fields.emplace_back()) = {name, words.back(), kNoDeadline};
    }
    if (words.empty()) return fields;
    EXPECT_EQ(hash.set_all(std::vector<Bytes>(words.begin(), words.end())), fields.size());
    return fields;
  }

  void expire(Hash& hash, std::vector<Field>& fields) const {
    size_t expired = 0;
    while (has_expired(hash.earliest_deadline(), now_ms)) hash.expire_some(now_ms, [&](Bytes) { ++expired; });
    ASSERT_EQ(expired, std::erase_if(fields, [&](const Field& field) { return has_expired(field.deadline, now_ms); }));
  }

  void check(Stored& stored) {
    const Hash hash = open(stored);
    std::vector<Field> found;
    hash.for_each([&](Bytes name, FieldValue value, Deadline deadline) {
      found.push_back({std::string(name), std::string(value()), deadline});
    });
    if (hash && hash.encoding() == "hashtable") {
      std::ranges::sort(found);
      std::ranges::sort(stored.fields);
    }
    ASSERT_TRUE(found == stored.fields);
    ASSERT_EQ(hash.size(), found.size());
    ASSERT_EQ(static_cast<bool>(hash), !found.empty());
  }

  void recode_all() {
    for (Stored& stored : hashes) {
      if (holds_object(stored.cell.view())) {
        for (uint64_t cursor = 0; (cursor = Any(storage, stored.cell.view(), "row:1").recode_part(cursor)) != 0;) {
        }
      } else if (Hash hash = open(stored)) {
        const std::string before(storage.payload(hash.cell()));
        if (hash.recode()) stored.cell.assign(hash.cell());
        recoded += storage.payload(stored.cell.view()) == before ? 0 : 1;
      }
    }
  }

  PackingSettings settings{.hash_max_listpack_entries = GetParam()};
  Storage storage{{.stress = true, .settings = &settings}};
  std::vector<Stored> hashes{40};
  Random random{6};
  int64_t now_ms = 1'700'000'000'000;
  uint64_t era = 0;
  size_t recoded = 0;
};

TEST_P(HashTest, AgreesWithAListOfFieldsWhileModelsAreSwapped) {
  for (uint64_t step = 0; step < 6000 && !HasFailure(); ++step, ++now_ms) {
    era = step / 1000;
    Stored& stored = hashes[random.below(1 + random.below(hashes.size()))];
    Hash hash = open(stored);
    for (uint64_t changes = 1 + random.below(4); changes > 0; --changes) change_field(hash, stored.fields);
    if (random.below(10) == 0) expire(hash, stored.fields);
    stored.cell.assign(hash.cell());
    if (Stored& other = hashes[random.below(hashes.size())]; random.below(40) == 0 && &other != &stored && hash) {
      open(other).discard();
      other = {hash.duplicate(), stored.fields};
    }
    if (step % 4 == 0) check(stored);
    if (step % 30 == 0) run_housekeeping(storage.codec, [&] { recode_all(); });
    if (step % 1000 == 999) settle(storage.codec, [&] { recode_all(); });
    storage.arena.compact();
  }
  EXPECT_TRUE(GetParam() < 100 || recoded > 100);
  for (Stored& stored : hashes) {
    check(stored);
    open(stored).discard();
  }
  expect_nothing_held(storage);
}

TEST_P(HashTest, NumberedNamesAgreeWithAListOfFields) {
  std::vector<uint64_t> namings(hashes.size());
  size_t numbered = 0;
  for (uint64_t step = 0; step < 6000 && !HasFailure(); ++step, ++now_ms) {
    const size_t index = random.below(1 + random.below(hashes.size()));
    Stored& stored = hashes[index];
    Hash hash = open(stored);
    if (!hash || random.below(150) == 0) {
      hash.discard();
      namings[index] = random.next();
      stored.fields = set_many(hash, namings[index]);
    }
    for (uint64_t changes = 1 + random.below(8); changes > 0; --changes)
      change_field(hash, stored.fields, namings[index]);
    if (random.below(10) == 0) expire(hash, stored.fields);
    if (hash && random.below(40) == 0) {
      const Cell copy = hash.duplicate();
      hash.discard();
      hash = Hash(storage, copy.view(), "row:1");
    }
    stored.cell.assign(hash.cell());
    numbered += !holds_object(hash.cell()) && NumberedRow::is_numbered(storage.payload(hash.cell())) ? 1 : 0;
    if (step % 4 == 0) check(stored);
    if (step % 100 == 0) run_housekeeping(storage.codec, [&] { recode_all(); });
    storage.arena.compact();
  }
  EXPECT_GT(numbered, 1000);
  for (Stored& stored : hashes) {
    check(stored);
    open(stored).discard();
  }
  expect_nothing_held(storage);
}

TEST_P(HashTest, HoursAndTheirCountsTakeLittleMoreThanTheirBits) {
  Hash hash(storage, {}, "hits:1");
  hash.set("total", "1");
  for (int hour = 0; hour < 168; hour += 1 + hour % 3) {
    hash.set(std::to_string(1'790'000'000 + 3600 * hour), std::to_string(random.below(256)));
  }
  EXPECT_EQ(hash.encoding(), GetParam() < 100 ? "hashtable" : "listpack");
  EXPECT_TRUE(GetParam() == 0 || storage.payload(hash.cell()).size() < hash.size() * 3 / 2 + 30);
  hash.discard();
}

TEST_P(HashTest, LongValuesUnderNumberedNamesAreScannedInPagesPastTheLimit) {
  for (const int long_from : {0, 30}) {
    Hash hash(storage, {}, "pages:1");
    for (int i = 0; i < 200; ++i) hash.set(std::to_string(i), std::string(i >= long_from && i < 40 ? 9000 : 5, 'x'));
    size_t visited = 0;
    hash.scan(0, 10, [&](Bytes, FieldValue, Deadline) { ++visited; });
    EXPECT_EQ(visited <= 20, GetParam() < 200);
    hash.discard();
  }
}

INSTANTIATE_TEST_SUITE_P(Limit, HashTest, ::testing::Values(0, 12, 512));

}  // namespace
}  // namespace sardine::testing
