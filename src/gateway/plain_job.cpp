#include "gateway/plain_job.h"

#include "gateway/script_library.h"

namespace sardine::gateway {

PlainJob::PlainJob(const Job& job, const Task& task, Watches& watches)
    : job_(job), task_(task), watches_(watches), keys_(task.keys()), names_(watches.packed_keys()) {
  std::ranges::copy_if(keys_, std::back_inserter(names_), [&](Bytes key) { return job.backend.packs(key); });
  make_distinct(names_);
}

PlainJob::~PlainJob() {
  for (const auto pin : long_pins_) job_.backend.long_pins.erase(pin);
  if (!is_pinned_) return;
  try {
    return_tokens();
  } catch (const std::runtime_error&) {
    // The watchers will see a change.
  }
  job_.plain_keys().unpin(names_, may_have_written_);
  try {
    job_.plain_keys().adopt(names_);
  } catch (const std::runtime_error&) {
    // A key that stays plain is still served, and is packed when it is next used.
  }
}

bool PlainJob::run(resp::Writer& out) {
  for (const Bytes key : keys_) {
    if (const Bytes refusal = job_.backend.refusal_of(key); !refusal.empty()) throw CommandError(std::string(refusal));
  }
  const Preparation preparation = names_.empty() ? Preparation::kReady : prepare(out.resp3());
  if (preparation == Preparation::kWatchedKeyChanged) out.null_array();
  if (preparation == Preparation::kReady) send(out);
  return preparation != Preparation::kStillPacked;
}

// Once the names are pinned, only other plain jobs can change them, and each of those takes the tokens before it does.
// So if the tokens are intact after the backend has begun to watch the keys, no change can be missed.
PlainJob::Preparation PlainJob::prepare(bool resp3) {
  job_.plain_keys().pin(names_);
  is_pinned_ = true;
  job_.plain_keys().erase_leftovers(names_);
  job_.layout().habits.ignores_plain_keys = true;
  pack::KeyAccesses accesses(names_);
  job_.layout().read(accesses.pointers);
  accesses.check();
  std::vector<Bytes> packed;
  for (const pack::Access& access : accesses.all) {
    if (watches_.shows_change(access)) return Preparation::kWatchedKeyChanged;
    if (access.item.kind != pack::Item::Kind::kAbsent) packed.push_back(access.key);
  }
  if (!packed.empty() && job_.layout().is_sharded()) return Preparation::kStillPacked;
  const std::vector<Bytes> watched = watches_.packed_keys();
  if (job_.plain_keys().find_any(watched)) return Preparation::kWatchedKeyChanged;
  job_.plain_keys().unpack(packed);
  watches_.watch_plain(job_.backend, watched, resp3);
  if (watches_.has_lost_token(job_.layout())) return Preparation::kWatchedKeyChanged;
  take_tokens();
  return Preparation::kReady;
}

void PlainJob::take_tokens() {
  // Each takes a connection. The watchers of further keys see a change even if there is none.
  constexpr size_t kMostReturnedTokens = 8;
  std::vector<Bytes> written;
  for (const Step& step : task_.steps) {
    const bool is_script = step.plan != nullptr && step.plan->handling == Handling::kScript;
    for (const Bytes key : is_script ? keys_ : step.keys) {
      if (step.may_write && job_.backend.packs(key)) written.push_back(key);
    }
  }
  make_distinct(written);
  const std::vector<std::string> found = job_.plain_keys().find_tokens(written);
  std::vector<Bytes> watched;
  for (size_t i = 0; i < written.size(); ++i) {
    if (found[i].empty()) continue;
    watched.push_back(written[i]);
    // On a Cluster, a token is in another slot than its plain key.
    if (watched.size() > kMostReturnedTokens || job_.layout().is_sharded()) continue;
    taken_tokens_.push_back({written[i], std::make_unique<WatchLink>(job_.backend.client(), 0, /*resp3=*/false)});
    taken_tokens_.back().link->watch({&written[i], 1});
  }
  const std::vector<std::string> tokens = job_.plain_keys().take_tokens(watched);
  for (size_t i = 0; i < taken_tokens_.size(); ++i) taken_tokens_[i].token = tokens[i];
}

void PlainJob::return_tokens() {
  for (const TakenToken& taken : taken_tokens_) {
    if (taken.token.empty()) continue;
    const std::vector<std::string> command = job_.plain_keys().command_to_return_token(taken.name, taken.token);
    const std::vector<Bytes> words(command.begin(), command.end());
    resp::Writer reply;
    taken.link->run(std::array{Words(words)}, reply);
  }
}

void PlainJob::send(resp::Writer& out) {
  Backend& backend = job_.backend;
  Slot slot = keys_.empty() ? 0 : backend.plain_slot(keys_[0]);
  if (watches_.link) slot = watches_.link->slot();
  if (std::ranges::any_of(keys_, [&](Bytes key) { return backend.plain_slot(key) != slot; })) {
    throw CommandError(kCrossSlotError);
  }

  // The node may lack a script that the gateway has, so the source is sent in place of the SHA-1.
  std::deque<std::string> sources;
  std::deque<std::vector<Bytes>> rewritten;
  std::vector<Words> commands;
  for (const Step& step : task_.steps) {
    commands.push_back(step.words);
    std::optional<std::string> source = job_.scripts.source_of(job_, step);
    if (!source || step.plan->source_form.empty()) continue;
    std::vector<Bytes>& words = rewritten.emplace_back(step.words.begin(), step.words.end());
    words[0] = step.plan->source_form;
    words[1] = sources.emplace_back(std::move(*source));
    commands.back() = words;
  }

  may_have_written_ = task_.may_write();
  if (watches_.link) return watches_.link->run(commands, out);
  client::Batch& batch = job_.new_batch_for(out);
  const client::Route route = route_through(slot, may_have_written_);
  if (task_.may_block()) {
    if (job_.is_abandoned) throw CommandError("ERR The client has gone");
    batch.let_block(job_.is_abandoned);
    for (const Bytes name : names_) long_pins_.push_back(backend.long_pins.emplace(name));
  }
  if (task_.is_transaction) batch.open_transaction(route);
  for (const Words words : commands) batch.add(route, {}, words);
  if (task_.is_transaction) batch.close_transaction();
  backend.client().run(batch);
  out.buffer().append(batch[0].raw());
}

}  // namespace sardine::gateway
