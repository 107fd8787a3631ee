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

  // Says that a value under one of the namespace's hash tags uses a model.
  using Need = std::pair<size_t, const StoredModel*>;

  // Returns the model with this name for a value under this tag, fetching it if it is not cached. Throws Error if no
  // primary has it.
  const StoredModel& get(ModelName name, size_t tag);
  const StoredModel* newest_for(Bytes kind) override;
  const StoredModel* publish(Bytes kind, std::unique_ptr<RowModel> model) override;

  // These two copy the models to those of their tags' primaries that lack them, and return an error or an empty string.
  // Call place() before writing the values. It skips the copies that this process has seen. Call ensure_present()
  // between the writes and their acknowledgement, since a flush may have removed the models first.
  std::string place(std::span<const Need> needs);
  std::string ensure_present(std::span<const Need> needs, client::Client::RetryPolicy retry_policy);
  // Copies every cached model to every primary that lacks it and is answering. Errors are ignored.
  void ensure_all_present();

 private:
  // Returns one of the namespace's hash tags from each primary. Their copies of the models are under these tags.
  std::vector<size_t> one_tag_each() const;
  // Returns the one of those that shares this tag's primary.
  size_t first_tag_beside(size_t tag) const;
  // Runs one command on the catalogue, and returns its reply as a number. Returns nothing for a null or an error.
  std::optional<int64_t> ask_catalogue(Bytes command, std::initializer_list<Bytes> arguments);
  // Returns the policy for asking primaries that the caller's own keys do not depend on.
  client::Client::RetryPolicy policy_for_others() const;
  // Returns the backend key of the model's copy under this tag. The view is good until the Tree builds another name.
  Bytes key_of(size_t tag, ModelName name);
  // Returns the bytes of the first intact copy of the model under any of these tags, if there is one.
  std::optional<std::string> fetch(ModelName name, std::span<const size_t> tags,
                                   client::Client::RetryPolicy retry_policy);

  client::Client& client_;
  Tree& tree_;
  // These are the primaries on which each model has been seen.
  std::set<std::pair<const client::Node*, const StoredModel*>> placed_;
  // This is the cache of the models that this process has fetched or published.
  std::map<ModelName, StoredModel> known_;
  // For each model that could not be found, this holds the time at which it may be searched for again.
  std::map<ModelName, int64_t> missing_until_us_;
};

}  // namespace sardine::pack
