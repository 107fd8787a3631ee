#include "transfer/dataset.h"

#include "transfer/errors.h"

namespace sardine::transfer {

std::vector<std::string> info_of_primaries(Dataset& dataset, Bytes section) {
  client::Batch batch;
  for (const Slot slot : dataset.client().one_slot_each()) batch.add({slot}, {"INFO", section});
  dataset.client().run(batch);
  std::vector<std::string> texts(batch.size());
  for (size_t i = 0; i < texts.size(); ++i) texts[i] = checked(dataset.name(), batch[i]).text();
  return texts;
}

std::set<std::string> process_ids(Dataset& dataset) {
  std::set<std::string> ids;
  for (const std::string& info : info_of_primaries(dataset, "server")) {
    const Bytes run_id = resp::info_field(info, "run_id");
    ids.emplace(run_id.empty() ? dataset.client().name() : run_id);
  }
  return ids;
}

void check_is_current(Dataset& dataset) {
  for (const std::string& info : info_of_primaries(dataset, "replication")) {
    if (resp::info_field(info, "master_link_status") != "down") continue;
    throw Outage(fmt::format("{} is a replica that is not in sync with its primary. To use it as it is, promote it",
                             dataset.name()));
  }
}

void read_in_parts(Dataset& dataset, int database, std::span<Record> records,
                   FunctionRef<void(std::span<Record> part, size_t offset)> visit) {
  for (size_t done = 0; done < records.size();) {
    const std::span<Record> part = records.subspan(done, dataset.read(database, records.subspan(done)));
    visit(part, done);
    for (Record& record : part) record.value = Value();
    done += part.size();
  }
}

}  // namespace sardine::transfer
