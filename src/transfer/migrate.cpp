#include "transfer/migrate.h"

#include <filesystem>

#include "base/clock.h"
#include "base/progress_bar.h"
#include "transfer/dump_file.h"
#include "transfer/errors.h"
#include "transfer/follow.h"
#include "transfer/stop_signal.h"

namespace sardine::transfer {
namespace {

using Stage = Ledger::Stage;

std::string ledger_path(const MigrateOptions& options, Bytes identity) {
  if (!options.state_path.empty()) return options.state_path;
  const char* state_home = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  std::filesystem::path folder = state_home != nullptr ? state_home : "";
  if (folder.empty()) folder = std::filesystem::path(home != nullptr ? home : ".") / ".local" / "state";
  folder /= "sardine";
  if (std::error_code error; !std::filesystem::create_directories(folder, error) && error) {
    throw std::runtime_error(
        fmt::format("cannot make {}: {}. Name another place with --state", folder.string(), error.message()));
  }
  return folder / fmt::format("migrate-{}", identity);
}

// A dump's checksum is at its end, so without this, damaged values would be found only after they had been copied.
void check_dump(const std::string& path) {
  DumpFile file(path);
  ProgressBar progress("keys checked");
  for (uint64_t count = 0; file.next_key() != nullptr; ++count) {
    file.copy_value([](Bytes) {});
    if (count % Batch::kMaxKeys == 0) progress.update(count, file.progress());
  }
}

bool is_empty(Dataset& dataset) {
  for (const auto& [database, count] : dataset.key_counts()) {
    std::vector<std::string> keys;
    for (const Dataset::Listing listing = dataset.list(database, {}); listing(Batch::kMaxKeys, keys);) {
      if (!keys.empty()) return false;
    }
  }
  return dataset.libraries().empty();
}

int64_t evicted_keys(Dataset& dataset) {
  int64_t count = 0;
  for (const std::string& info : info_of_primaries(dataset, "stats")) count += resp::info_number(info, "evicted_keys");
  return count;
}

std::string summary_of(const Copier::Totals& totals, bool follows) {
  std::string text = fmt::format("{} {} copied", totals.copied, totals.copied == 1 ? "key" : "keys");
  if (totals.already_there > 0 && !follows) text += fmt::format(", {} already there", totals.already_there);
  if (totals.deleted > 0) text += fmt::format(", {} deleted", totals.deleted);
  if (totals.libraries > 0) {
    text += fmt::format(", and {} {} of functions", totals.libraries, totals.libraries == 1 ? "library" : "libraries");
  }
  return text;
}

void refuse_own_replicas(Ends& ends) {
  const auto history_of = [](Dataset& dataset) {
    return std::string(resp::info_field(dataset.client().first_info(), "master_replid"));
  };
  Dataset& target = *ends.target;
  for (const Source& source : ends.sources) {
    const bool is_alike = source.dataset && source.dataset->backend_prefix() == target.backend_prefix() &&
                          source.dataset->client().database() == target.client().database();
    if (is_alike && !history_of(target).empty() && history_of(*source.dataset) == history_of(target)) {
      throw std::runtime_error(
          fmt::format("{} and {} have the same data, by replication", source.name(), target.name()));
    }
  }
}

void prepare(Ends& ends, Ledger& ledger) {
  if (ledger.stage() == Stage::kNew) return;
  for (const auto& [database, count] : ends.target->key_counts()) ends.target->remove_leftovers(database);
  if (is_empty(*ends.target)) ledger.clear();
}

// What a finished run copied may have become the application's since, so only --follow goes on overwriting it.
Copier::Overwrites overwrites_for(const MigrateOptions& options, Stage stage) {
  if (options.replaces) return Copier::Overwrites::kAll;
  return stage == Stage::kKept && !options.follows ? Copier::Overwrites::kNone : Copier::Overwrites::kOwn;
}

void copy_once(Ends& ends, Ledger& ledger, Copier& copier, bool replaces) {
  const bool resumes = ledger.stage() == Stage::kCopying && !replaces;
  if (resumes) fmt::print("Resuming. Keys that were copied before are not read again\n");
  if (ledger.stage() == Stage::kNew) ledger.set_stage(Stage::kCopying);
  ProgressBar progress("keys");
  const auto source_count = static_cast<double>(ends.sources.size());
  for (Source& source : ends.sources) {
    const auto pause = [&](std::optional<double> share) {
      throw_if_stop_requested();
      if (share) share = (static_cast<double>(source.index) + *share) / source_count;
      progress.update(copier.totals().copied + copier.totals().already_there, share);
    };
    copier.copy_all(source, resumes ? Copier::IfCopied::kSkip : Copier::IfCopied::kOverwrite, pause);
  }
  ledger.set_stage(Stage::kKept);
}

void throw_unless_whole(const Copier::Totals& totals, int64_t evicted, bool follows) {
  if (totals.left_behind > 0) {
    // While following, the same key is met again and again.
    const std::string count = follows ? "some" : std::to_string(totals.left_behind);
    throw std::runtime_error(fmt::format("{} could not be copied, such as {}", count, totals.first_obstacle));
  }
  if (evicted > 0) throw std::runtime_error(fmt::format("the target is full, and evicted {} keys meanwhile", evicted));
}

}  // namespace

void migrate(const MigrateOptions& options) {
  const int64_t start_us = SystemClock().steady_us();
  std::optional<Ends> ends;
  std::optional<Ledger> ledger;
  std::optional<Copier> copier;
  try {
    for (const std::string& source : options.ends.sources) {
      if (!is_address(source) && !std::filesystem::is_fifo(source) && source != "-") check_dump(source);
    }
    if (options.follows && std::ranges::none_of(options.ends.sources, is_address)) {
      throw std::runtime_error("--follow needs a server to follow, and a dump does not change");
    }
    ends.emplace(options.ends, pack::Use::kReadWrite);
    refuse_own_replicas(*ends);
    ledger.emplace(ledger_path(options, ends->identity), ends->identity);
    prepare(*ends, *ledger);
    const int64_t evicted_before = evicted_keys(*ends->target);
    copier.emplace(*ends, *ledger, overwrites_for(options, ledger->stage()));
    catch_stop_signals();
    if (options.follows) {
      ledger->set_stage(Stage::kKept);
      follow(*ends, *copier);
    } else {
      copy_once(*ends, *ledger, *copier, options.replaces);
    }
    throw_unless_whole(copier->totals(), evicted_keys(*ends->target) - evicted_before, options.follows);
  } catch (const std::runtime_error& error) {
    if (!copier) throw std::runtime_error(fmt::format("{}. Nothing was copied", error.what()));
    const bool can_resume = options.follows || ledger->stage() == Stage::kCopying;
    throw std::runtime_error(fmt::format("{}. So far: {}{}", error.what(),
                                         summary_of(copier->totals(), options.follows),
                                         can_resume ? ". The same command goes on from there" : ""));
  }
  fmt::print("{} in {:.1f} s\n", summary_of(copier->totals(), options.follows),
             static_cast<double>(SystemClock().steady_us() - start_us) / kSecondUs);
}

}  // namespace sardine::transfer
