// Frequent words are candidates. Data has frequent words too, so a candidate is judged by the slots that it stands in.
// A slot is a state and the punctuation before a word. The format's slots hold a few words, and nearly nothing else.
// The states depend on which words are landmarks, so the judging is repeated until it settles.
#include "codec/grammar/training/landmarks.h"

#include <algorithm>

#include "base/ascii.h"
#include "codec/grammar/training/tally.h"

namespace sardine::grammar {
namespace {

constexpr size_t kMaxCandidates = 400;
constexpr int kMaxRounds = 3;
constexpr uint16_t kNoCandidate = UINT16_MAX;

// In the slots of a landmark, two words are the same at least this often, and this share of words are candidates.
constexpr double kMinAgreement = 0.12;
constexpr double kMinCandidateShare = 0.85;
// A neighbour is predictable if two of them are the same at least this often.
constexpr double kPredictable = 0.8;
// A word repeats if it occurs this many times for each example that has it.
constexpr double kRepeats = 1.1;
constexpr uint32_t kDataIsRarerThanOneIn = 8;
constexpr size_t kMaxChain = 16;

bool is_punctuation(char c) { return c >= ' ' && c <= '~' && !is_alphanumeric(c); }

// Counts things, and the pairs of them that are the same.
struct Agreement {
  // `same_before` is how many like this one have been added.
  void add(uint32_t same_before) {
    same_pairs += same_before;
    ++total;
  }
  // Returns the chance that two of the things are the same, which is Simpson's index.
  double chance() const { return total < 2 ? 0 : 2.0 * static_cast<double>(same_pairs) / total / (total - 1); }

  uint64_t same_pairs = 0;
  uint32_t total = 0;
};

struct Candidate {
  bool repeats() const { return count > kRepeats * examples; }

  uint32_t count = 0;
  uint32_t examples = 0;
  bool is_landmark = true;
  // An ambiguous word, like `class` in HTML, has many roles. Its state depends on the state before it.
  bool is_ambiguous = false;
};

struct Word {
  Bytes text;
  // This hashes the word with the byte before it, and with the two after it if they are punctuation.
  uint64_t identity;
  uint32_t punctuation;  // Up to three bytes before it.
  uint16_t candidate = kNoCandidate;
  bool is_data = false;  // It stands where many other words do, even if it is a landmark elsewhere.
  uint32_t state = 0;    // It is 0 unless the word is a landmark.
};

class Finder {
 public:
  Finder(const MarkedSample& sample, size_t min_count, size_t max_states)
      : min_count_(min_count), max_states_(max_states) {
    // Text that is dense with words, as binary data is, would otherwise take dozens of times its size.
    constexpr size_t kBytesPerWord = 10;
    constexpr size_t kWordsForAnySample = 2000;
    const size_t max_words = sample.text_bytes() / kBytesPerWord + kWordsForAnySample;
    for (size_t words = 0; examples_.size() < sample.texts().size() && words < max_words;) {
      words += examples_.emplace_back(words_of(sample.texts()[examples_.size()], sample)).size();
    }
    choose_candidates();
  }

  Landmarks run() {
    assign_states();
    for (int round = 0; round < kMaxRounds && judge(); ++round) assign_states();
    Landmarks found = {.state_count = state_count_};
    for (const std::vector<Word>& words : examples_) {
      std::vector<Landmark>& landmarks = found.by_example.emplace_back();
      for (const Word& word : words) {
        if (word.state != 0) landmarks.push_back({word.text, word.state});
      }
    }
    return found;
  }

 private:
  static std::vector<Word> words_of(Bytes text, const MarkedSample& sample) {
    std::vector<Word> words;
    for (size_t at = 0; at < text.size(); ++at) {
      if (sample.mark(&text[at]) != Mark::kWord) continue;
      const Bytes word = sample.atom(&text[at]);
      const Bytes after = text.substr(at + word.size(), 2);
      const size_t before = at == 0 ? 0 : 1 + byte_at(text, at - 1);
      const size_t context = before << 16 | (std::ranges::all_of(after, is_punctuation) ? read_trimmed(after) : 0);
      size_t start = at - std::min<size_t>(at, 1);
      while (start > 0 && at - start < 3 && is_punctuation(text[start]) && is_punctuation(text[start - 1])) --start;
      words.push_back({word, hash_padded(word, context << 16),
                       static_cast<uint32_t>(read_trimmed(text.substr(start, at - start)))});
      at += word.size() - 1;
    }
    words.shrink_to_fit();
    return words;
  }

  void choose_candidates() {
    struct Seen {
      uint16_t examples = 0;
      uint16_t last_example = UINT16_MAX;
      uint16_t candidate = kNoCandidate;
    };
    Tally<Seen> tally;
    for (size_t example = 0; example < examples_.size(); ++example) {
      for (const Word& word : examples_[example]) {
        Seen& seen = tally[word.identity];
        if (seen.last_example != example) ++seen.examples;
        seen.last_example = static_cast<uint16_t>(example);
      }
    }
    std::vector<Seen*> frequent;
    tally.for_each([&](Seen& seen) {
      if (seen.examples >= min_count_) frequent.push_back(&seen);
    });
    std::ranges::sort(frequent, std::greater(), &Seen::examples);
    frequent.resize(std::min({frequent.size(), kMaxCandidates, max_states_ - 1}));
    for (Seen* seen : frequent) {
      seen->candidate = static_cast<uint16_t>(candidates_.size());
      candidates_.push_back({.examples = seen->examples});
    }
    for (std::vector<Word>& words : examples_) {
      for (Word& word : words) {
        word.candidate = tally[word.identity].candidate;
        if (word.candidate != kNoCandidate) ++candidates_[word.candidate].count;
      }
    }
  }

  bool is_landmark(const Word& word) const {
    return word.candidate != kNoCandidate && !word.is_data && candidates_[word.candidate].is_landmark;
  }

  // A word in a loop repeats too, but the word on one side of it or the other is predictable.
  void find_ambiguous() {
    const size_t boundary = candidates_.size();
    std::vector<Agreement> before(boundary + 1);
    std::vector<Agreement> after(boundary + 1);
    Tally<> pairs;
    const auto note = [&](size_t first, size_t second) {
      const uint32_t same_before = pairs[hash_pair(first, second)]++;
      after[first].add(same_before);
      before[second].add(same_before);
    };
    for (const std::vector<Word>& words : examples_) {
      size_t previous = boundary;
      for (const Word& word : words) {
        if (!is_landmark(word)) continue;
        note(previous, word.candidate);
        previous = word.candidate;
      }
      note(previous, boundary);
    }
    for (size_t index = 0; index < boundary; ++index) {
      candidates_[index].is_ambiguous =
          candidates_[index].repeats() && before[index].chance() < kPredictable && after[index].chance() < kPredictable;
    }
  }

  // Calls `visit` with each landmark and the hash of its chain, which is the landmarks from the last unambiguous one
  // on. When a chain meets the same two words again, that is a loop, and the chain goes back to where it first met
  // them.
  template <class Visitor>
  void for_each_chain(Visitor visit) {
    struct Link {
      uint16_t candidate;
      uint64_t hash;
    };
    std::vector<Link> chain;
    for (std::vector<Word>& words : examples_) {
      chain = {{kNoCandidate, 0}};
      for (Word& word : words) {
        word.state = 0;
        if (!is_landmark(word)) continue;
        const uint16_t last = chain.back().candidate;
        const auto loop = std::ranges::adjacent_find(chain, [&](const Link& first, const Link& second) {
          return first.candidate == last && second.candidate == word.candidate && last != word.candidate;
        });
        const bool is_too_long = loop == chain.end() && chain.size() == kMaxChain && last != word.candidate;
        if (!candidates_[word.candidate].is_ambiguous || is_too_long) {
          chain = {{word.candidate, hash_pair(word.candidate, 1)}};
        } else if (loop != chain.end()) {
          chain.erase(loop + 2, chain.end());
        } else if (chain.size() < kMaxChain) {
          chain.push_back({word.candidate, hash_pair(word.candidate, chain.back().hash)});
        }
        visit(word, chain.back().hash);
      }
    }
  }

  // Each frequent chain is a state. The rare chains that end in one word share a state.
  void assign_states() {
    find_ambiguous();
    Tally<> counts;
    for_each_chain([&](const Word&, uint64_t chain) { ++counts[chain]; });
    Tally<> states;
    state_count_ = 1;
    size_t chain_states = 0;
    for_each_chain([&](Word& word, uint64_t chain) {
      const uint64_t alone = hash_pair(word.candidate, 1);
      const bool has_room = chain_states + candidates_.size() + 1 < max_states_;
      if (counts[chain] < min_count_) chain = alone;
      // Without room, the word is better left to its gap than given one state for all of its roles.
      if (chain != alone && !has_room && states[chain] == 0) return;
      uint32_t& state = states[chain];
      if (state == 0) {
        state = state_count_++;
        chain_states += chain == alone ? 0 : 1;
      }
      word.state = state;
    });
  }

  // Calls `visit` with each word and the hash of its slot.
  template <class Visitor>
  void for_each_slot(Visitor visit) {
    for (std::vector<Word>& words : examples_) {
      uint64_t state = 0;
      bool is_first_in_state = true;
      for (Word& word : words) {
        visit(word, hash_pair(2 * state + (is_first_in_state ? 1 : 0), word.punctuation));
        is_first_in_state = word.state != 0;
        if (word.state != 0) state = word.state;
      }
    }
  }

  // Decides again which candidates are landmarks, and returns whether that changed.
  bool judge() {
    struct Slot {
      Agreement words;
      uint32_t candidates = 0;
    };
    Tally<Slot> slots;
    Tally<> words_in_slots;
    for_each_slot([&](const Word& word, uint64_t hash) {
      const bool is_candidate = word.candidate != kNoCandidate;
      Slot& slot = slots[hash];
      slot.words.add(is_candidate ? words_in_slots[hash_pair(hash, word.candidate)]++ : 0);
      slot.candidates += is_candidate ? 1 : 0;
    });

    struct Evidence {
      double count = 0;
      double agreement = 0;
      double candidate_share = 0;
    };
    std::vector<Evidence> evidence(candidates_.size());
    bool has_changed = false;
    for_each_slot([&](Word& word, uint64_t hash) {
      if (word.candidate == kNoCandidate) return;
      const Slot& slot = slots[hash];
      const bool is_data = slot.words.chance() < kMinAgreement / 2 &&
                           words_in_slots[hash_pair(hash, word.candidate)] * kDataIsRarerThanOneIn < slot.words.total;
      has_changed = has_changed || is_data != word.is_data;
      word.is_data = is_data;
      if (slot.words.total < 2) return;
      Evidence& sum = evidence[word.candidate];
      ++sum.count;
      sum.agreement += slot.words.chance();
      sum.candidate_share += static_cast<double>(slot.candidates - 1) / (slot.words.total - 1);
    });

    for (size_t index = 0; index < candidates_.size(); ++index) {
      Candidate& candidate = candidates_[index];
      const Evidence& sum = evidence[index];
      const bool is_once_in_most = !candidate.repeats() && 4 * size_t{candidate.examples} > 3 * examples_.size();
      const bool is_landmark = is_once_in_most || (sum.agreement > kMinAgreement * sum.count &&
                                                   sum.candidate_share > kMinCandidateShare * sum.count);
      has_changed = has_changed || is_landmark != candidate.is_landmark;
      candidate.is_landmark = is_landmark;
    }
    return has_changed;
  }

  size_t min_count_;
  size_t max_states_;
  std::vector<std::vector<Word>> examples_;
  std::vector<Candidate> candidates_;
  uint32_t state_count_ = 1;
};

}  // namespace

Landmarks find_landmarks(const MarkedSample& sample, size_t min_count, size_t max_states) {
  return Finder(sample, min_count, max_states).run();
}

}  // namespace sardine::grammar
