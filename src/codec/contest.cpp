#include "codec/contest.h"

namespace sardine {
namespace {

constexpr size_t kHeldOutOneIn = 8;
// A new model means recoding everything, so it must be clearly better.
constexpr double kRequiredGain = 1.03;

}  // namespace

Verdict hold_contest(Trainer train, const Sample& sample, double volume, std::shared_ptr<const Model> incumbent) {
  std::vector<Bytes> training;
  std::vector<Bytes> held_out;
  double held_out_bytes = 0;
  double held_out_stored_bytes = 0;
  Random random(1);
  const std::vector<Bytes> items = sample.items();
  for (size_t i = 0; i < items.size(); ++i) {
    if (random.below(kHeldOutOneIn) != 0) {
      training.push_back(items[i]);
      continue;
    }
    held_out.push_back(items[i]);
    held_out_bytes += static_cast<double>(items[i].size());
    held_out_stored_bytes += static_cast<double>(sample.stored_size(i));
  }
  if (held_out_bytes == 0 || training.empty()) return {};
  const auto sampled = static_cast<double>(sample.text_bytes());

  const auto judge = [&](std::shared_ptr<const Model> model) {
    size_t coded = 0;
    for (const Bytes item : held_out) coded += model->coded_size(item);
    return Verdict{std::move(model), static_cast<double>(coded) / held_out_bytes};
  };
  const auto cost = [&](const Verdict& verdict) {
    return verdict.ratio * volume + (verdict.winner ? static_cast<double>(verdict.winner->memory_bytes()) : 0);
  };

  // Without an incumbent, the same items show what the codings that need no model achieve.
  Verdict best{.ratio = incumbent ? 1 : held_out_stored_bytes / held_out_bytes};
  if (incumbent) {
    if (Verdict kept = judge(std::move(incumbent)); cost(kept) < cost(best)) best = std::move(kept);
  }
  if (auto trained = train(training, volume / (sampled - held_out_bytes))) {
    if (Verdict fresh = judge(std::move(trained)); cost(fresh) * kRequiredGain < cost(best)) best = std::move(fresh);
  }
  return best;
}

}  // namespace sardine
