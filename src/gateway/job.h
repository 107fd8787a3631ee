#pragma once

#include "gateway/backend.h"
#include "gateway/task.h"

namespace sardine::gateway {

class ScriptLibrary;

// A job is a request that runs on a fiber of its own, because it may take several trips to the backend or may wait.
// This holds what such a request works with.
struct Job {
  pack::Layout& layout() const { return *worker.layout; }
  // These three may be used only with the default layout.
  pack::TreeLayout& tree() const { return *worker.tree; }
  pack::PlainKeys& plain_keys() const { return tree().plain_keys(); }
  Bytes own_key(size_t tag, char letter) const { return tree().tree().own_key(tag, letter, {}); }

  // Runs the worker's batch. Throws CommandError with the first error among its replies.
  void run_batch() const {
    backend.client().run(worker.batch);
    for (size_t i = 0; i < worker.batch.size(); ++i) {
      if (worker.batch[i].is_error()) throw CommandError(std::string(worker.batch[i].text()));
    }
  }
  // Empties the worker's batch, and returns it.
  client::Batch& new_batch() const {
    worker.batch.clear();
    return worker.batch;
  }
  // Does the same for requests whose replies go to the client as they are.
  client::Batch& new_batch_for(const resp::Writer& out) const {
    new_batch().use_protocol(out.resp3() ? client::Protocol::kResp3 : client::Protocol::kResp2);
    return worker.batch;
  }
  // Sends the command to every primary. Throws what run_batch() does.
  void run_everywhere(Words words, bool writes) const {
    new_batch();
    for (const Slot slot : backend.client().one_slot_each()) worker.batch.add({slot, writes}, {}, words);
    run_batch();
  }

  Backend& backend;
  Worker& worker;
  ScratchEngine& scratch_engine;
  ScriptLibrary& scripts;
  // This becomes true if the client goes away. A command that blocks is then given up.
  const bool& is_abandoned;
};

}  // namespace sardine::gateway
