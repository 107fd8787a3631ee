// The graph is learned first, and the sample is parsed with it. Each field is then trained on the text that it really
// got. Its codings are trained in the order that they will be tried, each on what the earlier ones leave.
#include "codec/grammar/training/grammar_trainer.h"

#include <algorithm>

#include "codec/grammar/codings/characters.h"
#include "codec/grammar/codings/constants.h"
#include "codec/grammar/codings/lengths.h"
#include "codec/grammar/codings/nested.h"
#include "codec/grammar/codings/numbers.h"
#include "codec/grammar/codings/repeats.h"
#include "codec/grammar/codings/text.h"
#include "codec/grammar/training/byte_counts.h"
#include "codec/grammar/training/graph_trainer.h"
#include "codec/grammar/training/repeat_finder.h"

namespace sardine {
namespace grammar {
namespace {

constexpr size_t kMaxExamples = 20'000;
constexpr size_t kMaxWholeRepeats = 3;
constexpr size_t kMaxInnerRepeats = 2;
// A repeat is looked for only if it might pay for the time to try it.
constexpr size_t kMinValuesForRepeat = 4;
// A field that always repeats may stop doing so, as after RENAME. So this many of its values train spare codings.
constexpr size_t kSpareValues = 128;

enum class Nesting : uint8_t { kOuter, kInner };

std::unique_ptr<Grammar> train(std::span<const Example> examples, double scale, UseTokens use_tokens, Nesting nesting);

// Returns whether the bytes are as evenly spread as those of compressed or encrypted data.
bool is_noise(std::span<const Example> examples) {
  constexpr size_t kProbes = 256;
  constexpr double kNoiseBitsPerByte = 7.95;
  ByteCounts counts;
  for (const Example& example : spread(examples, kProbes)) counts.add(example.text);
  return counts.entropy() > kNoiseBitsPerByte;
}

// Returns the bytes that the grammar takes for each byte of text, with its share of its own memory.
double ratio_of(const Grammar& model, std::span<const Example> examples, double scale) {
  constexpr size_t kProbes = 200;
  const std::vector<Example> probes = spread(examples, kProbes);
  CodeWriter code;
  for (const Example& probe : probes) {
    Scratch space;
    model.write(pad(probe.text, space), {probe.key, probe.sibling}, code);
  }
  return static_cast<double>(code.bit_count()) / 8 / static_cast<double>(text_bytes(probes) + 1) +
         static_cast<double>(model.memory_bytes()) / scale / static_cast<double>(text_bytes(examples) + 1);
}

class FieldTrainer {
 public:
  FieldTrainer(const Graph& graph, std::span<const Example> examples, double scale, UseTokens use_tokens,
               Nesting nesting)
      : sample_(graph, spread(examples, kMaxExamples)),
        scale_(scale * static_cast<double>(examples.size()) / static_cast<double>(sample_.size())),
        use_tokens_(use_tokens),
        nesting_(nesting),
        plans_(graph.node_count()),
        free_text_(graph.node_count()),
        may_be_source_(graph.node_count()) {}

  std::vector<Grammar::NodePlan> run() {
    const std::span<ParsedSample::Node> nodes = sample_.nodes();
    std::vector<size_t> order(nodes.size());
    for (size_t node = 0; node < nodes.size(); ++node) {
      plans_[node].edge_weights = std::move(nodes[node].edge_counts);
      plans_[node].field.empty_weight = nodes[node].empty_count;
      may_be_source_[node] = !train_lengths(nodes[node].values, sample_, plans_[node].field);
      order[node] = node;
    }
    // The busiest fields get the first choice of sources.
    std::ranges::sort(order, std::greater(), [&](size_t node) { return nodes[node].values.size(); });
    for (const size_t node : order) train_field(std::move(nodes[node].values), plans_[node].field, free_text_[node]);

    std::vector<Field::WeightedCoding> text;
    if (use_tokens_ == UseTokens::kYes) text = train_text(free_text_, scale_);
    traits_.has_tokens = traits_.has_tokens || !text.empty();
    for (size_t node = 0; node < nodes.size(); ++node) {
      if (text.empty()) {
        plans_[node].field.raw_weight =
            static_cast<uint32_t>(free_text_[node].plain.size() + free_text_[node].framed.size());
      } else {
        plans_[node].field.codings.push_back(std::move(text[node]));
      }
    }
    return std::move(plans_);
  }

  Grammar::Traits traits() const { return traits_; }

 private:
  void train_field(Occurrences values, Field::Plan& plan, FreeText& free_text) {
    const Occurrences some = spread(values, kSpareValues);
    train_repeats(values, plan);
    train_differences(values, scale_, sample_, may_be_source_, [&](Echo echo) { return adopt(echo); }, plan);
    const size_t first_spare = plan.codings.size();
    const bool are_spare = values.empty();
    if (are_spare) values = some;

    train_numbers(values, scale_, plan);
    if (!are_spare) train_constants(values, scale_, plan);
    if (nesting_ == Nesting::kOuter && !are_spare) train_base64(values, plan);
    train_characters(values, plan);
    if (are_spare) {
      for (Field::WeightedCoding& spare : std::span(plan.codings).subspan(first_spare))
        std::ranges::fill(spare.weights, 0);
    } else {
      collect_free_text(values, free_text);
    }
  }

  // Returns the repeat with its source numbered. Once the numbers run out, only the fields that have one may be
  // sources.
  Repeat adopt(Echo echo) {
    if (echo.source == Echo::kKey) {
      traits_.repeats_key = true;
      return echo.repeat;
    }
    if (echo.source == Echo::kSibling) {
      traits_.repeats_sibling = true;
      echo.repeat.source = Repeat::kSibling;
      return echo.repeat;
    }
    uint8_t& source = plans_[echo.source].field.source;
    if (source == Sources::kNone) source = next_source_++;
    for (size_t node = 0; node < plans_.size() && next_source_ == Repeat::kMaxSources; ++node) {
      may_be_source_[node] = plans_[node].field.source != Sources::kNone;
    }
    echo.repeat.source = source;
    return echo.repeat;
  }

  std::optional<Echo> find(const Occurrences& values, Extent extent) const {
    return values.size() < kMinValuesForRepeat ? std::nullopt : find_echo(values, extent, sample_, may_be_source_);
  }

  void train_repeats(Occurrences& values, Field::Plan& plan) {
    for (size_t count = 0; count < kMaxWholeRepeats; ++count) {
      const std::optional<Echo> echo = find(values, Extent::kWhole);
      if (!echo) return;
      Repeat::Space space;
      const size_t taken = std::erase_if(
          values, [&](const Occurrence& value) { return echo->text_at(value, sample_, space) == value.text; });
      plan.codings.push_back({repeat_coding(adopt(*echo)), {static_cast<uint32_t>(taken)}});
    }
  }

  void train_base64(Occurrences& values, Field::Plan& plan) {
    const auto train_inner = [&](std::span<const Example> examples) {
      return train(examples, scale_, use_tokens_, Nesting::kInner);
    };
    if (const Grammar* inner = train_nested(values, sample_, train_inner, plan)) {
      traits_.repeats_key = traits_.repeats_key || inner->repeats_key();
      traits_.repeats_sibling = traits_.repeats_sibling || inner->traits().repeats_sibling;
      traits_.has_tokens = traits_.has_tokens || inner->compresses();
    }
  }

  void collect_free_text(Occurrences& values, FreeText& free_text) {
    while (use_tokens_ == UseTokens::kYes && free_text.repeats.size() < kMaxInnerRepeats) {
      const std::optional<Echo> echo = find(values, Extent::kInside);
      if (!echo) break;
      std::erase_if(values, [&](const Occurrence& value) {
        Repeat::Space space;
        const Bytes repeated = echo->text_at(value, sample_, space);
        const size_t at = repeated.size() < kMinInnerRepeatBytes ? Bytes::npos : value.text.find(repeated);
        if (at == Bytes::npos) return false;
        free_text.framed.push_back(
            {free_text.repeats.size(), value.text.substr(0, at), value.text.substr(at + repeated.size())});
        return true;
      });
      free_text.repeats.push_back(adopt(*echo));
    }
    free_text.plain.reserve(values.size());
    for (const Occurrence& value : values) free_text.plain.push_back(value.text);
  }

  ParsedSample sample_;
  double scale_;
  UseTokens use_tokens_;
  Nesting nesting_;
  // These have an item for each node.
  std::vector<Grammar::NodePlan> plans_;
  std::vector<FreeText> free_text_;
  std::vector<bool> may_be_source_;

  uint8_t next_source_ = Repeat::kSibling + 1;
  Grammar::Traits traits_;
};

std::unique_ptr<Grammar> train(std::span<const Example> examples, double scale, UseTokens use_tokens, Nesting nesting) {
  if (examples.empty() || is_noise(examples)) return nullptr;
  const auto train_fields = [&](Graph graph) {
    FieldTrainer fields(graph, examples, scale, use_tokens, nesting);
    std::vector<Grammar::NodePlan> plans = fields.run();
    return std::make_unique<Grammar>(std::move(graph), std::move(plans), fields.traits());
  };
  Graph graph = train_graph(examples, scale);
  const size_t nodes = graph.node_count();
  std::unique_ptr<Grammar> structured = train_fields(std::move(graph));

  // Text with no real format may seem to have one, whose fields then cut its words apart.
  constexpr size_t kFewNodes = 5;
  constexpr double kDoubtfulRatio = 0.4;
  if (nodes <= kFewNodes) return structured;
  const double ratio = ratio_of(*structured, examples, scale);
  if (ratio < kDoubtfulRatio) return structured;
  const Graph::NodePlan one_field = {.edges = {{"", Graph::kEnd}}, .max_size = UINT32_MAX};
  std::unique_ptr<Grammar> flat = train_fields(Graph(std::array{one_field, one_field}));
  return ratio_of(*flat, examples, scale) < ratio ? std::move(flat) : std::move(structured);
}

}  // namespace
}  // namespace grammar

std::unique_ptr<Grammar> train_grammar(std::span<const Example> examples, double scale, UseTokens use_tokens) {
  return grammar::train(examples, scale, use_tokens, grammar::Nesting::kOuter);
}

}  // namespace sardine
