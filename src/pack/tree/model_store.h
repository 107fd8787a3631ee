#pragma once

#include <map>
#include <set>

#include "client/client.h"
#include "pack/format_v1/stored_model.h"
#include "pack/tree/tree.h"

namespace sardine::pack {

// Defines the interface through which processes share their models. A returned model is good for as long as the
// catalogue exists.
class ModelCatalogue {
 public:
  virtual ~ModelCatalogue() = default;

  // Returns the newest model that any process has published for this kind of key, or null if none can be had.
  virtual const StoredModel* newest_for(Bytes kind) = 0;
  // Makes this the newest model for the kind, and returns it in its stored form. Returns null if the model cannot be
  // used: the namespace has as many models as it may have, another model has the same name, or the backend failed.
  virtual const StoredModel* publish(Bytes kind, std::unique_ptr<RowModel> model) = 0;
};

// Keeps models in the backend, and caches them in this process. Each primary gets a copy of a model before it gets any
// value that needs it, so a replica that has the value has the model.
class ModelStore final : public ModelCatalogue {
 public:
  ModelStore(client::Client& client, Tree& tree) : client_(client), tree_(tree) {}

  // Returns the model with this name, fetching it if it is not cached. Throws Error if no primary has it.
  const StoredModel& get(ModelName name);
  const StoredModel* newest_for(Bytes kind) override;
  const StoredModel* publish(Bytes kind, std::unique_ptr<RowModel> model) override;

  // Copies these models to every primary that lacks them. Call it after writing values that use the models and before
  // acknowledging the writes, since a flush may have removed the models first. Returns an error, or an empty string on
  // success.
  std::string ensure_present(const std::set<const StoredModel*>& models, client::Client::RetryPolicy retry_policy);
  // Calls ensure_present() for every cached model, without waiting for a node that is down. Errors are ignored.
  void ensure_all_present();

 private:
  // Returns one of the namespace's hash tags from each primary.
  std::vector<size_t> one_tag_each() const;
  // Returns the backend key of the model's copy under this tag. The view is good until the Tree builds another name.
  Bytes key_of(size_t tag, ModelName name);
  // Returns the bytes of the first intact copy of the model under any of these tags, if there is one.
  std::optional<std::string> fetch(ModelName name, std::span<const size_t> tags);

  client::Client& client_;
  Tree& tree_;
  client::Batch batch_;
  // This is the cache of the models that this process has fetched or published.
  std::map<ModelName, StoredModel> known_;
  // For each model that could not be found, this holds the time at which it may be searched for again.
  std::map<ModelName, int64_t> missing_until_us_;
};

}  // namespace sardine::pack
