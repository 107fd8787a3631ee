#include "transfer/verify.h"

#include <fmt/core.h>

#include <thread>

#include "base/clock.h"
#include "base/progress_bar.h"
#include "transfer/copier.h"
#include "transfer/fingerprint.h"

namespace sardine::transfer {
namespace {

constexpr size_t kMostSuspects = 20'000;
// A key differs once neither side has changed for this long. That gives a follower time to bring it over.
constexpr int64_t kSettleMs = 1500;
constexpr int64_t kMsBetweenLooks = 100;
// A key that is still changing after this long is given up on.
constexpr int64_t kPatienceMs = 10'000;
constexpr size_t kRememberedStates = 4;

int64_t now_ms() { return SystemClock().unix_us() / 1000; }

// Holds a key that has been seen to differ, until it agrees or has stopped changing.
struct Suspect {
  const Source* source;  // It is null for a key that only the target was seen to have.
  int database;          // The target's.
  std::string key;
  // These are the source's last few states, the latest last. A target that has any of them is only behind.
  std::vector<Fingerprint> source_states;
  Fingerprint target_state;
  int64_t changed_ms;
};

class Verifier {
 public:
  explicit Verifier(const EndOptions& options) : ends_(options, pack::Use::kReadOnly) {}

  void run() {
    Libraries libraries;
    for (Source& source : ends_.sources) {
      const auto pass = Pass::begin(ends_, source);
      for (Batch batch; pass->next(batch); progress_->update(key_count_, pass->progress())) compare(source, batch);
      libraries.merge(pass->libraries());
    }
    ends_.list_target([&](Batch& batch) { find_extras(batch); });
    settle();
    compare_libraries(libraries);
    progress_.reset();
    if (difference_count_ > 0) {
      throw std::runtime_error(fmt::format("{} {} found, among {} keys of the source", difference_count_,
                                           difference_count_ == 1 ? "difference" : "differences", key_count_));
    }
    fmt::print("{} {} the same, with {} TTLs\n", key_count_, key_count_ == 1 ? "key is" : "keys are",
               key_count_ == 1 ? "its" : "their");
  }

 private:
  void compare(const Source& source, const Batch& batch) {
    key_count_ += batch.records.size();
    const std::optional<int> database = source.to_target(batch.database);
    if (!database) {
      for (const Record& record : batch.records) report(batch.database, record.key, "has no database in the target");
      return;
    }
    std::vector<Record> held;
    held.reserve(batch.records.size());
    for (const Record& record : batch.records) {
      held.push_back({record.key});
      seen_.enter(*database, record.key, source.index);
    }
    read_in_parts(*ends_.target, *database, held, [&](std::span<Record> part, size_t offset) {
      const int64_t now = now_ms();
      for (size_t i = 0; i < part.size(); ++i) {
        const Record& own = batch.records[offset + i];
        if (difference(own, part[i], now).empty()) continue;
        suspects_.push_back(
            {&source, *database, own.key, {Fingerprint::of(own, now)}, Fingerprint::of(part[i], now), now});
      }
    });
    if (suspects_.size() >= kMostSuspects) settle();
  }

  void find_extras(const Batch& batch) {
    for (const Record& record : batch.records) {
      if (seen_.source_of(batch.database, record.key)) continue;
      suspects_.push_back({nullptr, batch.database, record.key, {Fingerprint()}, {.type = "unread"}, now_ms()});
    }
    if (suspects_.size() >= kMostSuspects) settle();
  }

  // Looks at the suspects again and again, until each agrees or is reported.
  void settle() {
    // With this many differences, the verdict is certain, and waiting would only make it late.
    const bool hurries = difference_count_ >= kMostSuspects / 2;
    std::ranges::stable_sort(suspects_, {}, &Suspect::database);
    for (const int64_t start_ms = now_ms(); !suspects_.empty();) {
      look_again();
      const int64_t now = now_ms();
      std::erase_if(suspects_, [&](const Suspect& suspect) {
        const auto agrees = [&](const Fingerprint& state) {
          return difference(state, suspect.target_state, now).empty();
        };
        const bool has_settled = hurries || now - suspect.changed_ms >= kSettleMs;
        if (agrees(suspect.source_states.back())) return true;
        if (!has_settled && now - start_ms < kPatienceMs) return false;
        if (has_settled) {
          report(suspect.database, suspect.key, difference(suspect.source_states.back(), suspect.target_state, now));
        } else if (std::ranges::none_of(suspect.source_states, agrees)) {
          report(suspect.database, suspect.key, "kept changing, and was never seen to agree");
        }
        return true;
      });
      if (!suspects_.empty()) std::this_thread::sleep_for(std::chrono::milliseconds(kMsBetweenLooks));
    }
  }

  void look_again() {
    for (auto first = suspects_.begin(); first != suspects_.end();) {
      const auto limit = first + std::min<ptrdiff_t>(suspects_.end() - first, Batch::kMaxKeys);
      const auto end =
          std::find_if(first, limit, [&](const Suspect& each) { return each.database != first->database; });
      for (Source& source : ends_.sources) look_at_source(source, {first, end});
      std::vector<Suspect*> all;
      for (Suspect& suspect : std::span(first, end)) all.push_back(&suspect);
      read_states(*ends_.target, first->database, all, [](Suspect& suspect, const Fingerprint& state) {
        if (state != suspect.target_state && suspect.target_state.type != "unread") suspect.changed_ms = now_ms();
        suspect.target_state = state;
      });
      first = end;
    }
  }

  // A key that only the target had is looked for in every live source, since it may have been written after the pass.
  void look_at_source(Source& source, std::span<Suspect> suspects) {
    const std::optional<int> database = source.from_target(suspects[0].database);
    if (!source.dataset || !database) return;
    std::vector<Suspect*> own;
    for (Suspect& suspect : suspects) {
      if (suspect.source == &source || suspect.source == nullptr) own.push_back(&suspect);
    }
    read_states(*source.dataset, *database, own, [&](Suspect& suspect, const Fingerprint& state) {
      if (difference(suspect.source_states.back(), state, now_ms()).empty()) return;
      suspect.source = &source;
      suspect.changed_ms = now_ms();
      if (suspect.source_states.size() == kRememberedStates) suspect.source_states.erase(suspect.source_states.begin());
      suspect.source_states.push_back(state);
    });
  }

  void read_states(Dataset& dataset, int database, std::span<Suspect* const> suspects,
                   FunctionRef<void(Suspect&, const Fingerprint&)> take) {
    std::vector<Record> records;
    records.reserve(suspects.size());
    for (const Suspect* suspect : suspects) records.push_back({suspect->key});
    read_in_parts(dataset, database, records, [&](std::span<Record> part, size_t offset) {
      ends_.rate.pay(work_of(part));
      for (size_t i = 0; i < part.size(); ++i) take(*suspects[offset + i], Fingerprint::of(part[i], now_ms()));
    });
  }

  void compare_libraries(const Libraries& libraries) {
    Libraries held = ends_.target->libraries();
    for (const auto& [name, code] : libraries) {
      const auto own = held.extract(name);
      if (!own || own.mapped() != code)
        report(Ledger::kLibraries, name, own ? "has other code" : "is missing from the target");
    }
    for (const auto& [name, code] : held) report(Ledger::kLibraries, name, "is only in the target");
  }

  void report(int database, Bytes key, Bytes difference) {
    ++difference_count_;
    fmt::print("{} {}\n", key_label(database, key), difference);
  }

  Ends ends_;
  Ledger seen_;  // The keys that the sources have, by the target's databases.
  std::vector<Suspect> suspects_;
  uint64_t key_count_ = 0;
  uint64_t difference_count_ = 0;
  std::optional<ProgressBar> progress_{"keys"};
};

}  // namespace

void verify(const EndOptions& options) { Verifier(options).run(); }

}  // namespace sardine::transfer
