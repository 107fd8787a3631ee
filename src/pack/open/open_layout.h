#pragma once

#include "pack/backend_limits.h"
#include "pack/layout.h"
#include "pack/open/table_guard.h"

namespace sardine::pack {

// Stores items in buckets (hashes) that any Redis client can read, at the places that OpenScheme gives. A string is
// stored as it is, and a row as a JSON object. Both are compressed with Snappy if that is the codec.
class OpenLayout final : public Layout {
 public:
  // Throws Error if the options name an unknown layout or codec, or if TableGuard refuses the backend.
  OpenLayout(client::Client& client, const Options& options);

  std::unique_ptr<Layout> fork() override { return std::unique_ptr<Layout>(new OpenLayout(*this)); }
  void read(Accesses accesses) override;
  void commit(Accesses accesses) override;
  bool is_sharded() const override { return client_.is_cluster(); }
  Slot slot_of(Bytes key) override;
  uint64_t scan(uint64_t cursor, size_t count, std::vector<std::string>& keys) override;
  void read_as_row(Item& item) override;
  bool stores_rows_as_text() const override { return true; }
  std::string advice() override;

 private:
  using Place = OpenScheme::Place;

  OpenLayout(const OpenLayout& other)
      : Layout(other),
        client_(other.client_),
        scheme_(other.scheme_),
        uses_snappy_(other.uses_snappy_),
        guard_(other.guard_) {}

  // Returns the key's bucket and field. Throws Error if the key does not end with an id (see OpenScheme), or if its
  // table was written with another layout, such as crc32:N with another N.
  Place place_of(Bytes key) const;
  // Adds to `batch_` the request that writes a group. Returns false, and adds nothing, if one of its accesses
  // cannot be stored.
  bool add_request(Accesses group);
  // Tells the guard which of the group's keys have been stored or erased.
  void note_written(Accesses group);
  // Returns the bytes to store. Throws Error if the item has a deadline, or is a row that is not UTF-8.
  std::string encode(const Item& item) const;

  client::Client& client_;
  OpenScheme scheme_;
  bool uses_snappy_;
  std::shared_ptr<TableGuard> guard_;
  size_t longest_bytes_ = 0;  // The size of the longest field or value written, for advice().
  uint64_t written_ = 0;      // The number of writes, for advice().
  client::Batch batch_;
};

}  // namespace sardine::pack
