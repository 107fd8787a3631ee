#include "codec/learning/model_selection.h"

#include "codec/learning/holdout.h"

namespace sardine {
namespace {

// A model's bytes count for more than a value's, since they lie scattered on the heap and crowd the processor's cache.
constexpr double kMemoryWeight = 2;

}  // namespace

Selection select_model(Trainer train, const Sample& sample, Stakes stakes, std::shared_ptr<const Model> incumbent) {
  const double volume = stakes.volume;
  const std::vector<Bytes> items = sample.items();
  const Holdout holdout(items);
  double held_out_bytes = 0;
  double held_out_stored_bytes = 0;
  for (const size_t index : holdout.test_indexes) {
    held_out_bytes += static_cast<double>(items[index].size());
    held_out_stored_bytes += static_cast<double>(sample.stored_size(index));
  }
  if (held_out_bytes == 0 || holdout.training.empty()) return {};
  const auto sampled = static_cast<double>(sample.text_bytes());

  const auto judge = [&](std::shared_ptr<const Model> model) {
    size_t coded = 0;
    for (const Bytes item : holdout.test) coded += model->coded_size(item);
    return Selection{std::move(model), static_cast<double>(coded) / held_out_bytes};
  };
  const auto cost = [&](const Selection& selection) {
    return selection.ratio * volume +
           (selection.winner ? kMemoryWeight * static_cast<double>(selection.winner->memory_bytes()) : 0);
  };

  // Without an incumbent, the same items show what the codings that need no model achieve.
  Selection best{.ratio = incumbent ? 1 : held_out_stored_bytes / held_out_bytes};
  if (incumbent) {
    if (Selection kept = judge(std::move(incumbent)); cost(kept) < cost(best)) best = std::move(kept);
  }
  if (auto trained = train(holdout.training, volume / kMemoryWeight / (sampled - held_out_bytes))) {
    if (Selection fresh = judge(std::move(trained)); cost(fresh) * stakes.required_gain < cost(best))
      best = std::move(fresh);
  }
  return best;
}

}  // namespace sardine
