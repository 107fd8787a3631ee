#pragma once

#include "pack/backend_limits.h"
#include "pack/layout.h"

namespace sardine::pack {

// Buckets that any client can read:
//
//   segment:100  `object:1234` is field `34` of `object:12`, and `object:2` is field `2` of `object:`
//   crc32:N      `device:abc` is field `abc` of `device:` and CRC32("abc") % N
//
// A string is stored as it is and a row as a JSON object, either of them through Snappy if that is the codec.
class OpenLayout final : public Layout {
 public:
  OpenLayout(client::Client& client, const Options& options);

  void read(Accesses accesses) override;
  void commit(Accesses accesses) override;
  client::Slot slot_of(Bytes key) override;
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) override;
  void read_as_row(Item& item) override;
  bool stores_rows_as_text() const override { return true; }
  std::string advice() override;

 private:
  struct Place {
    std::string bucket;
    Bytes field;
  };

  // Throws Error if the key has no id.
  Place place_of(Bytes key) const;
  bool add_request(Accesses group);
  std::string encode(const Item& item) const;
  std::optional<std::string> key_of(Bytes bucket, Bytes field) const;

  client::Client& client_;
  size_t segment_digits_ = 0;  // Zero for crc32.
  uint64_t bucket_count_ = 0;
  bool uses_snappy_;
  size_t longest_bytes_ = 0;
  uint64_t written_ = 0;
  client::Batch batch_;
};

}  // namespace sardine::pack
