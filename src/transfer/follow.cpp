// A feed only names the keys that have changed. Each is then read from the source and written whole, which may be done
// any number of times, and works between any two kinds of dataset.
#include "transfer/follow.h"

#include <absl/cleanup/cleanup.h>

#include <list>

#include "base/log.h"
#include "base/progress_bar.h"
#include "transfer/errors.h"
#include "transfer/source_watch.h"
#include "transfer/stop_signal.h"

namespace sardine::transfer {
namespace {

using Method = SourceWatch::Method;

constexpr auto kIdleRest = std::chrono::milliseconds(10);
constexpr int64_t kUsBetweenReports = 5 * kSecondUs;
constexpr int64_t kUsBetweenTries = kSecondUs;
constexpr int64_t kLeastUsBetweenPasses = kSecondUs / 2;
// Beside a feed, passes take one part in this many of the time.
constexpr int64_t kPassIsOneIn = 5;

int64_t now_us() { return SystemClock().steady_us(); }

void say(Bytes line) {
  fmt::print("{}\n", log::printable(line));
  std::fflush(stdout);
}

Bytes description_of(Method method) {
  switch (method) {
    case Method::kReplication: return "replication. Every change reaches the target, one key at a time";
    case Method::kNotifications:
      return "keyspace notifications. A change that raises none, such as XACK or FLUSHDB, waits for the next full pass";
    default: return "repeated passes. A change reaches the target by the end of the next pass that starts after it";
  }
}

// Returns a text that changes whenever the source has run one of these commands.
std::string calls_of(Dataset& source, std::initializer_list<Bytes> commands) {
  std::string text;
  for (const std::string& info : info_of_primaries(source, "commandstats")) {
    for (const Bytes command : commands) text += resp::info_field(info, fmt::format("cmdstat_{}", command));
  }
  return text;
}

// Redis keeps a few changes from its replicas: a consumer that got nothing, an entry that is delivered again, and the
// zeros that a BITFIELD adds when its write overflows.
std::string group_reads_of(Dataset& source) { return calls_of(source, {"xreadgroup", "xclaim", "xautoclaim"}); }
std::string bitfields_of(Dataset& source) { return calls_of(source, {"bitfield"}); }

// Holds the state of following one live source.
struct Followed {
  explicit Followed(Source& followed_source) : source(followed_source), watch(*source.dataset) {}

  Source& source;
  SourceWatch watch;
  std::optional<Method> announced_method;
  std::set<int> databases;  // Every database that has been seen to have keys.
  bool needs_pass = true;
  // This is when the next pass is due. With replication, it covers only the streams.
  int64_t next_pass_us = 0;
  std::string group_reads;  // What group_reads_of() gave before the streams were last gone through.
  std::string bitfields;    // What bitfields_of() gave before the last full pass.
  // The target has all that the source reported or a pass found before this time. It is unset until the first pass
  // ends.
  std::optional<int64_t> current_at_us;
  // These are set during an outage.
  std::string outage;
  int64_t next_try_us = 0;
};

class Follower {
 public:
  Follower(Ends& ends, Copier& copier) : ends_(ends), copier_(copier) {
    for (Source& source : ends.sources) {
      if (source.dataset) followed_.emplace_back(source);
    }
  }

  void run() {
    for (Source& source : ends_.sources) {
      if (source.dataset) continue;
      copier_.copy_all(source, Copier::IfCopied::kCompare, [&](std::optional<double> share) { pause_in_pass(share); });
    }
    while (!is_stop_requested()) {
      has_worked_ = false;
      for (Followed& each : followed_) outlasting_outages(each, [&] { take_turn(each); });
      report_lag();
      if (!has_worked_) std::this_thread::sleep_for(kIdleRest);
    }
    if (!has_copied_all()) throw_if_stop_requested();
    is_ending_ = true;
    for (Followed& each : followed_) finish(each);
  }

 private:
  bool has_copied_all() const {
    return std::ranges::all_of(followed_, [](const Followed& each) { return each.current_at_us.has_value(); });
  }

  void outlasting_outages(Followed& each, FunctionRef<void()> action) {
    const auto wait_out = [&](Bytes cause) {
      if (each.outage.empty()) say(fmt::format("Waiting to go on: {}", cause));
      each.outage = cause;
      each.needs_pass = true;
      each.next_try_us = now_us() + kUsBetweenTries;
    };
    if (now_us() < each.next_try_us) return;
    try {
      action();
    } catch (const Outage& outage) {
      wait_out(outage.what());
    } catch (const client::Refused&) {
      throw;
    } catch (const net::Error& error) {
      wait_out(error.what());
    }
  }

  void take_turn(Followed& each) {
    if (each.watch.connect_if_needed()) each.needs_pass = true;
    announce_method(each);
    check_target();
    const bool is_due = now_us() >= each.next_pass_us;
    if (each.needs_pass || (is_due && each.watch.method() != Method::kReplication)) {
      make_pass(each);
    } else if (is_due) {
      update_streams(each);
    }
    apply_changes(each);
  }

  void finish(Followed& each) {
    if (each.watch.connect_if_needed() || !each.watch.catch_up()) each.needs_pass = true;
    each.needs_pass = each.needs_pass || each.bitfields != bitfields_of(*each.source.dataset);
    next_target_check_us_ = 0;
    check_target();
    apply_changes(each);
    if (!each.needs_pass) update_streams(each);
    if (!each.needs_pass) return;
    say(fmt::format("Making a last full pass over {}. Another signal stops it", each.source.name()));
    make_pass(each);
  }

  // A target that has restarted or failed over may have lost writes.
  void check_target() {
    if (now_us() < next_target_check_us_) return;
    ends_.target->client().read_map();
    std::set<std::string> ids = process_ids(*ends_.target);
    for (Followed& each : followed_) each.needs_pass = each.needs_pass || ids != target_ids_;
    target_ids_ = std::move(ids);
    next_target_check_us_ = now_us() + kUsBetweenTries;
  }

  void update_streams(Followed& each) {
    const int64_t start_us = now_us();
    std::string group_reads = group_reads_of(*each.source.dataset);
    if (group_reads != each.group_reads) {
      copier_.compare_streams(each.source, [&] { apply_changes(each); });
    }
    each.group_reads = std::move(group_reads);
    each.next_pass_us = now_us() + std::max((kPassIsOneIn - 1) * (now_us() - start_us), kLeastUsBetweenPasses);
  }

  static void announce_method(Followed& each) {
    if (each.announced_method == each.watch.method()) return;
    each.announced_method = each.watch.method();
    say(fmt::format("Following {} by {}", each.source.name(), description_of(each.watch.method())));
  }

  void make_pass(Followed& each) {
    const int64_t start_us = now_us();
    each.needs_pass = false;
    each.bitfields = bitfields_of(*each.source.dataset);
    note_databases(each);
    in_pass_ = &each;
    const absl::Cleanup done = [&] { in_pass_ = nullptr; };
    copier_.copy_all(each.source, Copier::IfCopied::kCompare,
                     [&](std::optional<double> share) { pause_in_pass(share); });
    copier_.delete_missing(each.source, [&] { pause_in_pass(1); });
    const int64_t rest_us = each.watch.method() == Method::kPasses ? 0 : (kPassIsOneIn - 1) * (now_us() - start_us);
    each.next_pass_us = now_us() + std::max(rest_us, kLeastUsBetweenPasses);
    each.current_at_us = std::max(each.current_at_us.value_or(0), start_us);
    if (!each.outage.empty()) say(fmt::format("The target is current with {} again", each.source.name()));
    each.outage.clear();
  }

  // Changes are applied during a pass too, or those of a long pass would outgrow their list, and call for another.
  void pause_in_pass(std::optional<double> share) {
    if (!has_copied_all()) {
      throw_if_stop_requested();
      progress_->update(copier_.totals().copied + copier_.totals().already_there, share);
    }
    for (Followed& each : followed_) {
      if (&each == in_pass_) {
        apply_changes(each);
      } else if (each.outage.empty()) {
        outlasting_outages(each, [&] { apply_changes(each); });
      }
    }
    report_lag();
  }

  void apply_changes(Followed& each) {
    const int64_t taken_us = now_us();
    Changes::List changes = each.watch.take_changes();
    each.needs_pass = each.needs_pass || changes.needs_pass;
    has_worked_ = has_worked_ || changes.since_us;
    if (each.announced_method) announce_method(each);
    if (changes.has_libraries)
      copier_.update_libraries(each.source, each.source.dataset->libraries(), /*deletes=*/true);
    if (const auto anywhere = changes.keys.extract(Changes::kAnyDatabase)) {
      note_databases(each);
      for (const int database : each.databases)
        changes.keys[database].insert(anywhere.mapped().begin(), anywhere.mapped().end());
    }
    for (auto& [database, keys] : changes.keys) {
      if (database != each.source.dataset->only_database().value_or(database)) continue;
      each.databases.insert(database);
      update(each.source, database, keys);
    }
    const bool has_missed_nothing = !each.needs_pass && &each != in_pass_ && each.watch.method() != Method::kPasses;
    if (each.current_at_us && has_missed_nothing) each.current_at_us = taken_us;
  }

  void update(Source& source, int database, const absl::flat_hash_set<std::string>& keys) {
    std::vector<Record> records;
    const auto flush = [&] {
      copier_.update(source, database, records, [&] { report_lag(); });
      records.clear();
    };
    for (const std::string& key : keys) {
      if (ends_.covers(source, key)) records.push_back({key});
      if (records.size() == Batch::kMaxKeys) flush();
    }
    flush();
  }

  static void note_databases(Followed& each) {
    for (const auto& [database, count] : each.source.dataset->key_counts()) each.databases.insert(database);
  }

  void report_lag() {
    if (is_ending_ || now_us() < next_report_us_ || !has_copied_all()) return;
    progress_.reset();
    next_report_us_ = now_us() + kUsBetweenReports;
    int64_t oldest_us = now_us();
    for (const Followed& each : followed_) oldest_us = std::min(oldest_us, each.current_at_us.value_or(0));
    const Copier::Totals& totals = copier_.totals();
    say(fmt::format("Following, with a lag of {:.1f} s: {} keys written, {} deleted{}",
                    static_cast<double>(now_us() - oldest_us) / kSecondUs, totals.copied, totals.deleted,
                    totals.left_behind == 0 ? "" : ". Some cannot be copied, such as " + totals.first_obstacle));
  }

  Ends& ends_;
  Copier& copier_;
  std::list<Followed> followed_;
  const Followed* in_pass_ = nullptr;
  std::optional<ProgressBar> progress_{"keys"};  // It is shown until every source has been copied once.
  int64_t next_report_us_ = 0;
  std::set<std::string> target_ids_;
  int64_t next_target_check_us_ = 0;
  bool has_worked_ = false;
  bool is_ending_ = false;
};

}  // namespace

void follow(Ends& ends, Copier& copier) { Follower(ends, copier).run(); }

}  // namespace sardine::transfer
