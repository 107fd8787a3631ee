#pragma once

#include "pack/backend_limits.h"
#include "pack/layout.h"
#include "pack/table_guard.h"

namespace sardine::pack {

// Buckets that any client can read, placed as open_scheme.h says. A string is stored as it is and a row as a JSON
// object, either of them through Snappy if that is the codec.
class OpenLayout final : public Layout {
 public:
  OpenLayout(client::Client& client, const Options& options);

  void read(Accesses accesses) override;
  void commit(Accesses accesses) override;
  bool is_sharded() const override { return client_.is_cluster(); }
  client::Slot slot_of(Bytes key) override;
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) override;
  void read_as_row(Item& item) override;
  bool stores_rows_as_text() const override { return true; }
  std::string advice() override;

 private:
  using Place = OpenScheme::Place;

  // Throws Error if the key has no id, or its table has another N.
  Place place_of(Bytes key) const;
  bool add_request(Accesses group);
  void note_written(Accesses group);
  std::string encode(const Item& item) const;

  client::Client& client_;
  OpenScheme scheme_;
  bool uses_snappy_;
  TableGuard guard_;
  size_t longest_bytes_ = 0;
  uint64_t written_ = 0;
  client::Batch batch_;
};

}  // namespace sardine::pack
