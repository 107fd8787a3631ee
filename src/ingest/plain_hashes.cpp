#include "ingest/plain_hashes.h"

namespace sardine::ingest {

void write_plain_hashes(client::Client& client, pack::Accesses accesses) {
  // On a Cluster, a transaction's keys must share a slot.
  const size_t rows_per_transaction = client.is_cluster() ? 1 : 64;
  client::Batch batch;
  for (size_t i = 0; i < accesses.size(); ++i) {
    const Bytes key = accesses[i]->key;
    const client::Route route = {.slot = slot_of(key), .writes = true};
    const pack::Item& row = accesses[i]->item;
    if (i % rows_per_transaction == 0) batch.add(route, {"MULTI"});
    batch.add(route, {"DEL", key});
    if (row.kind == pack::Item::Kind::kRow) {
      resp::Writer& out = batch.begin(route, 2 + 2 * row.field_count());
      out.bulk("HSET");
      out.bulk(key);
      row.for_each_field([&](Bytes name, Bytes value) {
        out.bulk(name);
        out.bulk(value);
      });
    }
    if (row.deadline != pack::kPermanent) batch.add(route, {"PEXPIREAT", key, NumberText(row.deadline).view()});
    if ((i + 1) % rows_per_transaction == 0 || i + 1 == accesses.size()) batch.add(route, {"EXEC"});
  }
  // Part of a transaction must not be sent again on its own.
  client.run(batch, client::Client::RetryPolicy::kOneTry);
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch[i].is_error()) throw std::runtime_error(std::string(batch[i].text()));
  }
}

}  // namespace sardine::ingest
