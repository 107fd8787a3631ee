#include "gateway/backend_commands.h"

namespace sardine::gateway {

void run_on_every_primary(const Job& job, Words words, resp::Writer& out) {
  job.run_everywhere(words, /*writes=*/true);
  out.buffer().append(job.worker.batch[0].raw());
}

// The backend waits for the last write of the connection that asks, and clients share connections. So each primary is
// given a write of its own first, which comes after all of the client's.
void wait_for_replicas(const Job& job, Words words, resp::Writer& out) {
  client::Client& client = job.backend.client();
  client::Batch& batch = job.new_batch();
  batch.let_block(job.is_abandoned);
  std::set<const client::Node*> primaries;
  for (size_t tag = 0; tag < pack::kTags; ++tag) {
    const Slot slot = job.layout().backend_slot(static_cast<Slot>(tag));
    if (!primaries.insert(client.owner_of(slot)).second) continue;
    batch.add({slot}, {"SET", job.own_key(tag, 'a'), "", "PX", "1000"});
    batch.add({slot}, {}, words);
  }
  job.run_batch();
  const bool is_array = batch[1].type() == '*';
  std::vector<int64_t> lowest(is_array ? batch[1].elements().size() : 1, INT64_MAX);
  for (size_t i = 1; i < batch.size(); i += 2) {
    const std::vector<resp::Reply> counts = is_array ? batch[i].elements() : std::vector{batch[i]};
    for (size_t at = 0; at < lowest.size(); ++at) lowest[at] = std::min(lowest[at], counts.at(at).integer());
  }
  if (is_array) out.array(lowest.size());
  for (const int64_t count : lowest) out.integer(count);
}

Step describe_foreign_command(const Job& job, Words words) {
  constexpr size_t kFlagsAt = 2;
  constexpr size_t kSubcommandsAt = 9;
  client::Batch& batch = job.new_batch();
  batch.add({}, {"COMMAND", "INFO", words[0]});
  batch.add({}, {"COMMAND", "GETKEYS"}, words);
  job.backend.client().run(batch);
  if (batch[0].is_error()) throw CommandError(std::string(batch[0].text()));
  std::vector<resp::Reply> description = batch[0].elements().at(0).elements();
  if (description.size() > kSubcommandsAt && words.size() > 1) {
    const std::string full_name = std::string(words[0]) + "|" + std::string(words[1]);
    for (const resp::Reply subcommand : description[kSubcommandsAt].elements()) {
      if (equals_ignoring_case(full_name, subcommand.elements().at(0).text())) description = subcommand.elements();
    }
  }
  const auto has_flag = [&](Bytes flag) {
    const std::vector<resp::Reply> flags = description.at(kFlagsAt).elements();
    return std::ranges::find(flags, flag, &resp::Reply::text) != flags.end();
  };
  if (description.empty() || has_flag("admin"))
    throw CommandError(unsupported_error(words[0], /*passes_through=*/true));

  Step step = {.plan = nullptr, .words = words, .may_write = !has_flag("readonly"), .may_block = has_flag("blocking")};
  // An error here says that the command has no keys, or that the backend will refuse it.
  if (client::is_outage(batch[1].text())) throw CommandError(std::string(batch[1].text()));
  for (const resp::Reply key : batch[1].elements()) {
    if (const auto word = std::ranges::find(words, key.text()); word != words.end()) step.keys.push_back(*word);
  }
  return step;
}

}  // namespace sardine::gateway
