#include "commands/admin/data_digest.h"

#include <fmt/format.h>
#include <sha1.h>

#include "types/hash/hash.h"
#include "types/list/list.h"
#include "types/set/set.h"
#include "types/set/sorted_set.h"
#include "types/stream/stream.h"

namespace sardine {
namespace {

class DataDigest {
 public:
  // The add() functions mix in a part whose order does not matter.
  void add(Bytes text) { add(hash_of(text)); }
  void add(const DataDigest& part) { add(part.view()); }

  // The append() functions mix in a part whose order matters.
  void append(Bytes text) { append(hash_of(text)); }
  void append_number(uint32_t number) {
    const uint32_t big_endian = __builtin_bswap32(number);
    append(Bytes(reinterpret_cast<const char*>(&big_endian), sizeof big_endian));
  }
  void append(const String& text) {
    SHA1_CTX context;
    SHA1Init(&context);
    Scratch scratch;
    for (size_t offset = 0; offset < text.size(); offset += Buffer::kWindowBytes) {
      const Bytes part = text.read(offset, Buffer::kWindowBytes, scratch);
      SHA1Update(&context, reinterpret_cast<const uint8_t*>(part.data()), part.size());
    }
    append(finish(context));
  }

  std::string hex() const { return fmt::format("{:02x}", fmt::join(bytes_, "")); }

 private:
  using Hashed = std::array<uint8_t, SHA1_DIGEST_LENGTH>;

  static Hashed finish(SHA1_CTX& context) {
    Hashed hashed;
    SHA1Final(hashed.data(), &context);
    return hashed;
  }
  static Hashed hash_of(Bytes text) {
    SHA1_CTX context;
    SHA1Init(&context);
    SHA1Update(&context, reinterpret_cast<const uint8_t*>(text.data()), text.size());
    return finish(context);
  }

  Bytes view() const { return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()}; }
  void add(const Hashed& hashed) { std::ranges::transform(bytes_, hashed, bytes_.begin(), std::bit_xor<>()); }
  void append(const Hashed& hashed) {
    add(hashed);
    bytes_ = hash_of(view());
  }

  Hashed bytes_{};
};

DataDigest digest_of_pair(Bytes first, Bytes second) {
  DataDigest pair;
  pair.append(first);
  pair.append(second);
  return pair;
}

// Each type starts with the number that Redis has for it.
void append_value(DataDigest& digest, Storage& storage, Bytes key, Bytes cell, Deadline deadline) {
  if (cell.empty()) return;
  switch (Any(storage, cell, key).type()) {
    case Type::kString:
      digest.append_number(0);
      digest.append(String(storage, cell, key));
      break;
    case Type::kList: {
      digest.append_number(1);
      const List list(storage, cell, key);
      list.for_each(List::End::kFront, 0, list.size(), [&](Bytes element) { digest.append(element); });
      break;
    }
    case Type::kSet:
      digest.append_number(2);
      Set(storage, cell, key).for_each([&](Bytes member) { digest.add(member); });
      break;
    case Type::kSortedSet:
      digest.append_number(3);
      SortedSet(storage, cell, key).for_each([&](Bytes member, double score) {
        digest.add(digest_of_pair(member, NumberText::shortest(score).view()));
      });
      break;
    case Type::kHash:
      digest.append_number(4);
      Hash(storage, cell, key).for_each([&](Bytes name, const StoredText& value, Deadline field_deadline) {
        DataDigest field = digest_of_pair(name, value());
        if (field_deadline != kNoDeadline) field.add("!!hexpire!!");
        digest.add(field);
      });
      break;
    case Type::kStream:
      digest.append_number(6);
      Stream(storage, cell, key).for_each({}, [&](StreamId id, const StreamEntry& entry) {
        digest.append(fmt::format("{}.{}", id.ms, id.seq));
        entry.for_each([&](Bytes name, const StoredText& value, Deadline) {
          digest.append(name);
          digest.append(value());
        });
        return true;
      });
      break;
  }
  if (deadline != kNoDeadline) digest.add("!!expire!!");
}

}  // namespace

void reply_data_digest(Call& c) {
  DataDigest whole;
  for (Database& database : c.keyspace.databases) {
    if (database.size() > 0) whole.append_number(static_cast<uint32_t>(database.index()));
    database.table().for_each([&](const Table::Item& item) {
      if (database.is_dropped(item.key)) return;
      DataDigest key;
      key.append(item.key);
      append_value(key, c.keyspace.storage, item.key, item.value, item.deadline);
      whole.add(key);
    });
  }
  c.reply.status(whole.hex());
}

void reply_value_digests(Call& c) {
  c.reply.array(c.args.size());
  for (const Bytes key : c.args.rest()) {
    DataDigest digest;
    const Table::Lookup found = c.db.table().find(c.keyspace.storage.hash(key));
    if (found.found && !c.db.is_dropped(key))
      append_value(digest, c.keyspace.storage, key, found.value(), found.deadline);
    c.reply.status(digest.hex());
  }
}

}  // namespace sardine
