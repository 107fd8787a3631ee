#include "gateway/script_library.h"

#include "base/ascii.h"

namespace sardine::gateway {
namespace {

// The namespace's hash of scripts has this letter (see pack/tree/tree.h).
constexpr char kScriptsLetter = 's';

}  // namespace

resp::Reply ScriptLibrary::call_on_stored(const Job& job, Bytes command, Words arguments) {
  client::Batch& batch = job.new_batch();
  batch.add({job.tree().tree().slot(0)}, {command, job.own_key(0, kScriptsLetter)}, arguments);
  home_.client().run(batch);
  if (batch[0].is_error()) throw CommandError(std::string(batch[0].text()));
  return batch[0];
}

bool ScriptLibrary::add(Bytes source, bool is_permanent) {
  try {
    scratch_engine_.scripts().add(source, is_permanent);
    return true;
  } catch (const CommandError&) {
    return false;
  }
}

void ScriptLibrary::note(Bytes source) { add(source, /*is_permanent=*/false); }

std::optional<std::string> ScriptLibrary::find(const Job& job, Bytes digest) {
  if (const auto source = scratch_engine_.scripts().source_of(digest)) return std::string(*source);
  if (job.worker.tree == nullptr) return std::nullopt;
  const std::string name = lowercase(digest);
  const resp::Reply stored = call_on_stored(job, "HGET", std::array{Bytes(name)});
  if (stored.is_null() || !add(stored.text(), /*is_permanent=*/true)) return std::nullopt;
  return std::string(stored.text());
}

std::optional<std::string> ScriptLibrary::source_of(const Job& job, const Step& step) {
  if (step.plan == nullptr || step.plan->handling != Handling::kScript) return std::nullopt;
  if (!step.plan->source_form.empty()) return find(job, step.words[1]);
  // The client may next name the script by its SHA-1, with plain keys.
  const bool is_new = scratch_engine_.scripts().find(client::Script(step.words[1]).digest()) == nullptr;
  if (is_new && job.backend.passes_through() && add(step.words[1], /*is_permanent=*/false)) {
    client::Batch& batch = job.new_batch();
    for (const Slot slot : job.backend.client().one_slot_each()) batch.add({slot}, {"SCRIPT", "LOAD", step.words[1]});
    job.backend.client().run(batch, client::Client::RetryPolicy::kGlance);
  }
  return std::string(step.words[1]);
}

void ScriptLibrary::run(const Job& job, const CommandPlan& plan, Words words, resp::Writer& out) {
  if (plan.name == "script|exists") return check_existence(job, words, out);
  const size_t mark = out.mark();
  scratch_engine_.run(*plan.command, words, out);
  if (resp::Reply(out.buffer().view().substr(mark)).is_error() || job.worker.tree == nullptr) return;
  if (plan.name == "script|load") {
    call_on_stored(job, "HSET", std::array{client::Script(words[2]).digest(), words[2]});
  } else {
    call_on_stored(job, "DEL", {});
  }
  if (job.backend.passes_through()) job.run_everywhere(words, /*writes=*/false);
}

// A script exists only if it can be run on any keys.
void ScriptLibrary::check_existence(const Job& job, Words words, resp::Writer& out) {
  std::vector<bool> exists;
  for (const Bytes digest : words.subspan(2)) exists.push_back(find(job, digest).has_value());
  if (job.backend.passes_through()) {
    job.run_everywhere(words, /*writes=*/false);
    for (size_t primary = 0; primary < job.worker.batch.size(); ++primary) {
      const std::vector<resp::Reply> flags = job.worker.batch[primary].elements();
      for (size_t i = 0; i < exists.size(); ++i) exists[i] = exists[i] && flags.at(i).integer() == 1;
    }
  }
  out.array(exists.size());
  for (const bool flag : exists) out.flag(flag);
}

}  // namespace sardine::gateway
