#include "gateway/databases.h"

namespace sardine::gateway {

Databases::Databases(const Options& options, Fibers& fibers, ScratchEngine& scratch_engine)
    : options_(options), fibers_(fibers), scratch_engine_(scratch_engine) {
  first_ = (open_[0] = std::make_unique<Backend>(options_, std::nullopt, fibers, scratch_engine)).get();
  options_.patterns = first_->patterns().all();
  first_->start_upkeep();
}

bool Databases::has_others() const {
  return first_->passes_through() && !first_->client().is_cluster() && first_->client().database() == "0";
}

void Databases::open(size_t number) {
  if (open_.contains(number)) return;
  auto backend = std::make_unique<Backend>(options_, static_cast<int>(number), fibers_, scratch_engine_);
  // Another client may have opened it meanwhile.
  const auto [place, is_new] = open_.try_emplace(number, std::move(backend));
  if (is_new) place->second->start_upkeep();
}

}  // namespace sardine::gateway
