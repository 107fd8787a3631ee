#pragma once

#include "client/client.h"
#include "transfer/value.h"

namespace sardine::transfer {

// Reads values from one database of a server or a Cluster. A small value is read by DUMP, which is atomic. A large one
// is read in pages, so that it neither stalls the server nor fills memory, and so is every value of a server that does
// not allow DUMP and MEMORY USAGE. Where nearly all keys are rows, which are small hashes, each is tried as one page,
// since that takes a Redis half the time that measuring and dumping it does.
class ServerReader {
 public:
  explicit ServerReader(client::Client& client);

  // See Dataset::read().
  size_t read(std::span<Record> records);

 private:
  // Each of these reads some of the first records, and returns how many.
  size_t read_any(std::span<Record> records);
  size_t read_rows(std::span<Record> records);
  // Returns whether the replies to INFO in `batch_`, from this index on, show that no field has a TTL.
  bool rules_out_field_deadlines(size_t first, Bytes key);
  // Sets `rows_at_once_` from the records that have just been read.
  void expect_more_like(std::span<const Record> records);
  // Sets `expected_bytes` in the records that lack it. Returns false if the server will not say.
  bool measure(std::span<Record> records);
  // These are the two ways of read_any(). The first returns 0 if DUMP is not allowed.
  size_t dump(std::span<Record> records);
  size_t page_through(std::span<Record> records);
  // Reads the records' deadlines. A record whose key has gone meanwhile becomes absent.
  void read_deadlines(std::span<Record> records);
  // Returns whether the server knows HPEXPIRETIME, by trying it on this hash the first time.
  bool has_field_deadlines(Bytes key);
  // Sends the command for each record's key.
  void ask_each(std::span<const Record> records, std::initializer_list<Bytes> command);

  client::Client& client_;
  std::string name_;
  bool is_sardine_;
  size_t rows_at_once_ = 0;  // It is 0 unless the next keys are expected to be rows.
  bool may_read_rows_;
  bool can_dump_ = true;
  bool tells_deadlines_ = true;  // Redis 6 tells only the time that is left.
  std::optional<bool> has_field_deadlines_;
  client::Batch batch_;
};

}  // namespace sardine::transfer
