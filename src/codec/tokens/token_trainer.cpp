// Each round parses the sample with the tokens so far, and keeps the best of those and of their adjacent pairs.
#include "codec/tokens/token_trainer.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "codec/tokens/token_choice.h"

namespace sardine {
namespace {

constexpr uint32_t kMinItemsWithToken = 3;

struct Round {
  size_t stride;  // Reads one item in this many: the frequent tokens of early rounds show in a small part.
  // Overlapping pairs each count the same text, so late rounds trust a pair less than a token that has been tried.
  float pair_weight;
};
constexpr std::array<Round, 9> kRounds = {
    {{16, 1}, {16, 1}, {8, 1}, {8, 1}, {4, 1}, {3, 0.9F}, {2, 0.8F}, {1, 0.7F}, {1, 0.5F}}};
constexpr size_t kMinRoundBytes = size_t{24} * 1024;
// By this round, text that will compress at all has begun to.
constexpr size_t kRoundsBeforeGivingUp = 3;
// Training gives up if ten bytes of text still take this many codes by then.
constexpr size_t kHopelessCodesPerTenBytes = 8;

struct Candidate {
  Token token;
  float codes_saved;
};

// Returns how many bytes a UTF-8 character has, given its first. A continuation byte gives 1, and ASCII gives 0.
size_t announced_size(char c) { return static_cast<size_t>(std::countl_one(static_cast<uint8_t>(c))); }

// Returns whether the text consists of whole UTF-8 characters.
bool is_whole_characters(Bytes text) {
  size_t owed = 0;
  for (const char c : text) {
    const size_t size = announced_size(c);
    if ((size == 1) != (owed > 0)) return false;
    owed = size == 1 ? owed - 1 : std::max<size_t>(size, 1) - 1;
  }
  return owed == 0;
}

// A token with the end of one character and the start of the next throws the parse out of step with the characters,
// and it stays so.
bool straddles_characters(const Candidate& candidate) {
  const Bytes text = candidate.token.view();
  const bool within_one = std::ranges::all_of(text.substr(1), [](char c) { return announced_size(c) == 1; });
  return !within_one && !is_whole_characters(text);
}

// Counts the occurrences of something, and the items that they are in. Items must come in order.
struct Tally {
  void add(uint32_t item) {
    items += uses == 0 || item != last_item ? 1 : 0;
    last_item = item;
    ++uses;
  }

  uint32_t uses = 0;
  uint32_t items = 0;
  uint32_t last_item = 0;
};

class Parse {
 public:
  Parse(const TokenModel& model, std::span<const Bytes> items, size_t first, size_t stride) : model_(model) {
    for (size_t i = first; i < items.size(); i += stride) {
      model.parse(items[i], Token::kMaxBytes, codes_);
      ends_.push_back(static_cast<uint32_t>(codes_.size()));
      text_bytes_ += items[i].size();
    }
  }

  size_t text_bytes() const { return text_bytes_; }
  size_t code_count() const { return codes_.size(); }

  // Proposes the tokens that are in use. Each saves the further codes that its text would take if split into pieces.
  void propose_tokens(std::vector<Candidate>& out) const {
    std::vector<Tally> tallies(model_.code_count());
    for_each_position([&](uint32_t item, size_t at) { tallies[codes_[at]].add(item); });
    std::vector<uint16_t> pieces;
    for (size_t code = TokenModel::kSingleBytes; code < tallies.size(); ++code) {
      if (tallies[code].items < kMinItemsWithToken) continue;
      const Bytes text = model_.token(code);
      pieces.clear();
      model_.parse(text, text.size() - 1, pieces);
      out.push_back({Token(text), static_cast<float>(tallies[code].uses * (pieces.size() - 1))});
    }
  }

  // Sorting the pairs by their first code lets one small table count all that follow it.
  void propose_pairs(float weight, std::vector<Candidate>& out) const {
    std::vector<uint32_t> starts(model_.code_count() + 1);
    for_each_pair([&](uint32_t, size_t first, size_t) { ++starts[first + 1]; });
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    std::vector<uint32_t> successors(starts.back());
    std::vector<uint32_t> next = starts;
    for_each_pair([&](uint32_t item, size_t first, uint32_t second) {
      successors[next[first]++] = item * uint32_t{TokenModel::kMaxCodes} + second;
    });

    std::vector<Tally> tallies(model_.code_count());
    for (size_t first = 0; first < model_.code_count(); ++first) {
      const std::span after(successors.begin() + starts[first], successors.begin() + starts[first + 1]);
      for (const uint32_t packed : after) tallies[packed % TokenModel::kMaxCodes].add(packed / TokenModel::kMaxCodes);
      for (const uint32_t packed : after) {
        const size_t second = packed % TokenModel::kMaxCodes;
        const Tally tally = tallies[second];
        tallies[second] = {};
        if (tally.items >= kMinItemsWithToken) {
          out.push_back({join(first, second), weight * static_cast<float>(tally.uses)});
        }
      }
    }
  }

 private:
  template <class Visitor>
  void for_each_position(Visitor visit) const {
    size_t at = 0;
    for (uint32_t item = 0; item < ends_.size(); ++item) {
      for (; at < ends_[item]; ++at) visit(item, at);
    }
  }

  template <class Visitor>
  void for_each_pair(Visitor visit) const {
    for_each_position([&](uint32_t item, size_t at) {
      if (at + 1 == ends_[item]) return;
      const uint16_t first = codes_[at];
      const uint16_t second = codes_[at + 1];
      if (model_.token(first).size() + model_.token(second).size() <= Token::kMaxBytes) visit(item, first, second);
    });
  }

  Token join(size_t first, size_t second) const {
    Token joined(model_.token(first));
    copy_bytes(joined.bytes.data() + joined.size, model_.token(second));
    joined.size = static_cast<uint8_t>(joined.size + model_.token(second).size());
    return joined;
  }

  const TokenModel& model_;
  std::vector<uint16_t> codes_;
  std::vector<uint32_t> ends_;  // Where each item's codes end.
  size_t text_bytes_ = 0;
};

// Greedy parsing splits a string the same way everywhere, so no text is proposed twice.
std::vector<Token> choose_best(std::vector<Candidate>& candidates, double min_codes_saved) {
  std::erase_if(candidates, [&](const Candidate& candidate) { return candidate.codes_saved < min_codes_saved; });
  // A model's memory goes by powers of two, so a size that would be mostly empty is not worth having.
  const size_t codes = std::bit_floor((TokenModel::kSingleBytes + candidates.size()) * 3 / 2);
  const size_t room = std::clamp(codes, TokenModel::kMinCodes, TokenModel::kMaxCodes) - TokenModel::kSingleBytes;
  const auto end = candidates.begin() + static_cast<ptrdiff_t>(std::min(room, candidates.size()));
  const auto better = [](const Candidate& a, const Candidate& b) { return a.codes_saved > b.codes_saved; };
  std::nth_element(candidates.begin(), end, candidates.end(), better);
  std::sort(candidates.begin(), end, better);
  std::vector<Token> tokens;
  std::transform(candidates.begin(), end, std::back_inserter(tokens), [](const Candidate& c) { return c.token; });
  return tokens;
}

std::optional<std::vector<Token>> run_rounds(std::span<const Bytes> items, double scale) {
  // A token must save its own memory, and that of its codewords.
  constexpr double kMinBytesSaved = 1.25 * TokenModel::kBytesPerCode;
  constexpr double kBytesPerCode = 1.5;
  const size_t bytes = std::transform_reduce(items.begin(), items.end(), size_t{0}, std::plus(), std::size<Bytes>);

  const std::span first_items = items.first(std::min<size_t>(items.size(), 100));
  const bool is_utf8 =
      std::cmp_greater(std::ranges::count_if(first_items, is_whole_characters) * 2, first_items.size());

  std::vector<Token> tokens;
  for (size_t round = 0; round < kRounds.size(); ++round) {
    const size_t stride = std::clamp<size_t>(bytes / kMinRoundBytes, 1, kRounds[round].stride);
    const TokenModel model(tokens);
    const Parse parse(model, items, round % stride, stride);
    if (round == kRoundsBeforeGivingUp && parse.code_count() * 10 >= parse.text_bytes() * kHopelessCodesPerTenBytes) {
      return std::nullopt;
    }

    std::vector<Candidate> candidates;
    parse.propose_tokens(candidates);
    parse.propose_pairs(kRounds[round].pair_weight, candidates);
    if (is_utf8) std::erase_if(candidates, straddles_characters);
    const double bytes_per_code_saved = kBytesPerCode * scale * static_cast<double>(stride);
    tokens = choose_best(candidates, kMinBytesSaved / bytes_per_code_saved);
  }
  return tokens;
}

}  // namespace

std::unique_ptr<TokenModel> train_tokens(std::span<const Bytes> items, double scale) {
  const auto tokens = run_rounds(items, scale);
  return tokens ? std::make_unique<TokenModel>(*tokens) : nullptr;
}

std::optional<std::vector<std::string>> choose_tokens(std::span<const Bytes> items, double scale) {
  const auto tokens = run_rounds(items, scale);
  if (!tokens) return std::nullopt;
  std::vector<std::string> texts;
  texts.reserve(tokens->size());
  for (const Token& token : *tokens) texts.emplace_back(token.view());
  return texts;
}

}  // namespace sardine
