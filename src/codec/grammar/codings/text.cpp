#include "codec/grammar/codings/text.h"

#include <algorithm>
#include <numeric>

#include "codec/grammar/codings/phrases.h"
#include "codec/grammar/training/bits_of.h"
#include "codec/grammar/training/parsed_sample.h"
#include "codec/tokens/token_trainer.h"

namespace sardine::grammar {
namespace {

// Symbol 0 is for plain text. Each repeat has two more, for when the text starts with it and for when it comes later.
class Text final : public Coding {
 public:
  Text(std::shared_ptr<const TokenCode> tokens, const std::vector<Repeat>& repeats, std::vector<uint32_t> plain_counts,
       std::vector<uint32_t> frame_counts)
      : tokens_(std::move(tokens)),
        repeats_(to_model_vector(repeats)),
        plain_(*tokens_, std::move(plain_counts)),
        frame_(*tokens_, std::move(frame_counts)) {}

  bool encode(Bytes text, Encoder& encoder) const override {
    // This is about what raw text spends on its symbol and its size.
    constexpr size_t kRawOverheadBits = 16;
    const CodeWriter::Mark start = encoder.code.mark();
    if (!write_framed(text, encoder)) {
      encoder.choose(0);
      plain_.write(text, encoder.code);
    }
    if (encoder.code.bit_count() - start.bit_count <= 8 * text.size() + kRawOverheadBits) return true;
    encoder.code.rewind(start);
    return false;
  }

  Cursor decode(size_t symbol, Cursor at, Decoder& decoder) const override {
    if (symbol == 0) return plain_.read(at, decoder);
    if (symbol % 2 == 0) at = frame_.read(at, decoder);
    return frame_.read({at.bits, decoder.print(repeats_[(symbol - 1) / 2], at.to)}, decoder);
  }

  Bytes name() const override { return "text"; }
  size_t memory_bytes() const override {
    return sizeof *this + share_of_memory(tokens_) + plain_.memory_bytes() + frame_.memory_bytes();
  }

 private:
  // Writes the text if it has one of the repeats inside it, and returns whether it did.
  bool write_framed(Bytes text, Encoder& encoder) const {
    for (size_t index = 0; index < repeats_.size(); ++index) {
      Repeat::Space space;
      const Bytes repeated = repeats_[index].text_from(encoder.source_of(repeats_[index]), space);
      const size_t at = repeated.size() < kMinInnerRepeatBytes ? Bytes::npos : text.find(repeated);
      if (at == Bytes::npos) continue;
      encoder.choose(2 * index + (at == 0 ? 1 : 2));
      if (at > 0) frame_.write(text.substr(0, at), encoder.code);
      frame_.write(text.substr(at + repeated.size()), encoder.code);
      return true;
    }
    return false;
  }

  std::shared_ptr<const TokenCode> tokens_;
  ModelVector<Repeat> repeats_;
  Phrases plain_;
  Phrases frame_;
};

using Weights = std::vector<uint32_t>;

// Holds how often each token, and each count of tokens, occurs in one field.
struct Usage {
  Usage(const FreeText& field, const TokenModel& vocabulary) {
    const auto note = [&](Bytes text, Weights& counts) {
      const size_t before = tokens.size();
      vocabulary.parse(text, Token::kMaxBytes, tokens);
      const size_t symbol = Phrases::symbol_of(tokens.size() - before);
      counts.resize(std::max(counts.size(), symbol + 2));
      ++counts[symbol];
    };
    for (const Bytes text : field.plain) note(text, plain_counts);
    symbols.resize(1 + 2 * field.repeats.size());
    symbols[0] = static_cast<uint32_t>(field.plain.size());
    for (const auto& [repeat, before, after] : field.framed) {
      ++symbols[2 * repeat + (before.empty() ? 1 : 2)];
      if (!before.empty()) note(before, frame_counts);
      note(after, frame_counts);
    }
  }

  std::vector<uint16_t> tokens;
  Weights symbols;
  Weights plain_counts = Weights(1);
  Weights frame_counts = Weights(1);
};

void add_to(Weights& weights, std::span<const uint16_t> tokens) {
  for (const uint16_t token : tokens) ++weights[token];
}

// Returns a code in which every token has a codeword, since text that was not in the sample may use any.
std::shared_ptr<const TokenCode> token_code(const std::shared_ptr<const TokenModel>& vocabulary, Weights weights) {
  constexpr uint32_t kSeenOverUnseen = 4;
  for (size_t token = 0; token < weights.size(); ++token) {
    weights[token] = weights[token] * kSeenOverUnseen + (vocabulary->token(token).empty() ? 0 : 1);
  }
  return make_model_part<TokenCode>(TokenCode{vocabulary, PrefixCode(weights)});
}

// Returns the bits that a code for these tokens alone would save over a code for all. Each token is judged by the other
// sightings of it, so that a small sample does not seem to gain.
double saved_by_own_code(std::span<const uint16_t> tokens, const Weights& all) {
  constexpr double kUnseen = 0.25;
  Weights own(all.size());
  add_to(own, tokens);
  const double unseen = kUnseen * static_cast<double>(all.size());
  const double totals =
      (std::reduce(all.begin(), all.end(), 0.0) + unseen) / (static_cast<double>(tokens.size()) + unseen);
  double bits = 0;
  for (size_t token = 0; token < own.size(); ++token) {
    if (own[token] > 0) bits += own[token] * bits_of(totals * (own[token] - 1 + kUnseen) / (all[token] - 1 + kUnseen));
  }
  return bits;
}

// Returns the vocabulary for the fields' text, or null if there is too little text.
std::shared_ptr<const TokenModel> train_vocabulary(std::span<const FreeText> fields, double scale) {
  // These are the bytes of text, in the whole data, that pay for a code of single bytes and for a vocabulary.
  constexpr double kBytesForCode = 16 * 1024;
  constexpr double kBytesForTokens = 64 * 1024;
  constexpr size_t kMaxTrainingBytes = size_t{1} << 20;
  std::vector<Bytes> texts;
  for (const FreeText& field : fields) {
    texts.insert(texts.end(), field.plain.begin(), field.plain.end());
    for (const FreeText::Framed& value : field.framed) texts.insert(texts.end(), {value.before, value.after});
  }
  std::erase(texts, Bytes());
  const size_t bytes = std::transform_reduce(texts.begin(), texts.end(), size_t{0}, std::plus(), std::size<Bytes>);
  if (scale * static_cast<double>(bytes) < kBytesForCode) return nullptr;
  if (scale * static_cast<double>(bytes) >= kBytesForTokens) {
    const std::vector<Bytes> some = spread(texts, texts.size() * kMaxTrainingBytes / bytes + 1);
    if (auto tokens = train_tokens(some, scale * static_cast<double>(texts.size()) / static_cast<double>(some.size())))
      return tokens;
  }
  static const auto single_bytes = std::make_shared<const TokenModel>(std::span<const Token>());
  return single_bytes;
}

}  // namespace

std::vector<Field::WeightedCoding> train_text(std::span<const FreeText> fields, double scale) {
  // A field with fewer values than this has not shown how long they are.
  constexpr size_t kMinMeasuredValues = 16;
  // A code of its own must save this many times its memory, since it also takes room in the processor's cache.
  constexpr double kSavedBitsPerToken = 2 * 8 * (sizeof(PrefixCode::Codeword) + sizeof(uint16_t));
  const std::shared_ptr<const TokenModel> vocabulary = train_vocabulary(fields, scale);
  if (!vocabulary) return {};

  std::vector<Usage> usages;
  usages.reserve(fields.size());
  Weights all(vocabulary->code_count());
  for (const FreeText& field : fields) add_to(all, usages.emplace_back(field, *vocabulary).tokens);

  std::vector<std::shared_ptr<const TokenCode>> own_codes(fields.size());
  Weights rest = all;
  for (size_t index = 0; index < fields.size(); ++index) {
    const std::vector<uint16_t>& tokens = usages[index].tokens;
    const double least_saved = kSavedBitsPerToken * static_cast<double>(all.size()) / scale;
    if (static_cast<double>(tokens.size() * PrefixCode::kMaxBits) < least_saved ||
        saved_by_own_code(tokens, all) < least_saved)
      continue;
    Weights own(all.size());
    add_to(own, tokens);
    std::ranges::transform(rest, own, rest.begin(), std::minus());
    own_codes[index] = token_code(vocabulary, std::move(own));
  }

  const std::shared_ptr<const TokenCode> shared_code = token_code(vocabulary, std::move(rest));
  const auto any_text = make_model_part<Text>(shared_code, std::vector<Repeat>(), Weights(1), Weights(1));
  std::vector<Field::WeightedCoding> codings;
  for (size_t index = 0; index < fields.size(); ++index) {
    Usage& usage = usages[index];
    if (fields[index].repeats.empty() && fields[index].plain.size() < kMinMeasuredValues) {
      codings.push_back({any_text, std::move(usage.symbols)});
    } else {
      codings.push_back({make_model_part<Text>(own_codes[index] ? own_codes[index] : shared_code, fields[index].repeats,
                                               std::move(usage.plain_counts), std::move(usage.frame_counts)),
                         std::move(usage.symbols)});
    }
  }
  return codings;
}

}  // namespace sardine::grammar
