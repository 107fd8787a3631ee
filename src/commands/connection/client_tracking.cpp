#include "commands/connection/client_tracking.h"

#include <fmt/core.h>

#include "engine/call.h"
#include "engine/clients.h"

namespace sardine {
namespace {

using Mode = Tracker::Mode;

Tracker* tracker_of(Call& c) { return c.clients.notifier.tracking().find(c.session); }

struct TrackingOptions {
  explicit TrackingOptions(Call& c) {
    while (!c.args.empty()) {
      if (c.args.take("redirect", 1)) {
        if (redirect != 0) throw CommandError("ERR A client can only redirect to a single other client");
        redirect = static_cast<uint64_t>(c.args.next_integer());
        if (!c.clients.sessions.by_id.contains(redirect)) {
          throw CommandError("ERR The client ID you want redirect to does not exist");
        }
      } else if (c.args.take("prefix", 1)) {
        prefixes.push_back(c.args.next());
      } else if (!c.args.take_flag("bcast", broadcast) && !c.args.take_flag("optin", opt_in) &&
                 !c.args.take_flag("optout", opt_out) && !c.args.take_flag("noloop", no_loop)) {
        throw_syntax_error();
      }
    }
  }

  uint64_t redirect = 0;
  std::vector<Bytes> prefixes;
  bool broadcast = false;
  bool opt_in = false;
  bool opt_out = false;
  bool no_loop = false;
};

[[noreturn]] void throw_cannot_switch(Bytes what) {
  throw CommandError(fmt::format(
      "ERR You can't switch {} before disabling tracking for this client, and then re-enabling it with a different "
      "mode.",
      what));
}

Mode choose_mode(const TrackingOptions& options, const Tracker* current) {
  const auto was = [&](Mode mode) { return current != nullptr && current->mode == mode; };
  if (!options.broadcast && !options.prefixes.empty()) {
    throw CommandError("ERR PREFIX option requires BCAST mode to be enabled");
  }
  if (current != nullptr && was(Mode::kBroadcast) != options.broadcast) throw_cannot_switch("BCAST mode on/off");
  if (options.broadcast && (options.opt_in || options.opt_out)) {
    throw CommandError("ERR OPTIN and OPTOUT are not compatible with BCAST");
  }
  if (options.opt_in && options.opt_out) throw CommandError("ERR You can't specify both OPTIN mode and OPTOUT mode");
  if ((options.opt_in && was(Mode::kOptOut)) || (options.opt_out && was(Mode::kOptIn))) {
    throw_cannot_switch("OPTIN/OPTOUT mode");
  }
  if (options.opt_in || options.opt_out) return options.opt_in ? Mode::kOptIn : Mode::kOptOut;
  return options.broadcast ? Mode::kBroadcast : Mode::kReads;
}

// Returns a tracked prefix that overlaps `prefix`. Only the empty prefix, which BCAST without PREFIX adds, can overlap
// other tracked prefixes. So apart from that one, it is enough to check the neighbours in sorted order.
std::optional<Bytes> find_overlap(const Tracker& tracker, Bytes prefix) {
  if (tracker.prefixes.contains("")) return "";
  const auto next = tracker.prefixes.lower_bound(prefix);
  if (next != tracker.prefixes.begin() && prefix.starts_with(*std::prev(next))) return *std::prev(next);
  if (next != tracker.prefixes.end() && next->starts_with(prefix)) return *next;
  return std::nullopt;
}

[[noreturn]] void throw_overlap(Bytes prefix, Bytes kind, Bytes other) {
  throw CommandError(
      fmt::format("ERR Prefix '{}' overlaps with {} prefix '{}'. Prefixes for a single client must not overlap.",
                  prefix, kind, other));
}

Tracker make_tracker(const TrackingOptions& options, const Tracker* current) {
  Tracker tracker = {.mode = choose_mode(options, current), .no_loop = options.no_loop, .redirect = options.redirect};
  for (const Bytes prefix : options.prefixes) {
    if (const auto other = current != nullptr ? find_overlap(*current, prefix) : std::nullopt) {
      throw_overlap(prefix, "an existing", *other);
    }
    if (const auto other = find_overlap(tracker, prefix)) throw_overlap(*other, "another provided", prefix);
    tracker.prefixes.emplace(prefix);
  }
  if (options.broadcast && options.prefixes.empty()) tracker.prefixes.emplace();
  return tracker;
}

std::vector<Bytes> flags_of(const Tracker& tracker) {
  const bool opts_in = tracker.mode == Mode::kOptIn;
  const bool opts_out = tracker.mode == Mode::kOptOut;
  std::vector<Bytes> flags = {"on"};
  if (tracker.mode == Mode::kBroadcast) flags.emplace_back("bcast");
  if (opts_in || opts_out) flags.emplace_back(opts_in ? "optin" : "optout");
  if (tracker.opted) flags.emplace_back(opts_in ? "caching-yes" : "caching-no");
  if (tracker.no_loop) flags.emplace_back("noloop");
  if (tracker.redirect_is_broken) flags.emplace_back("broken_redirect");
  return flags;
}

}  // namespace

void client_tracking(Call& c) {
  const Bytes state = c.args.next();
  const TrackingOptions options(c);
  Notifier& notifier = c.clients.notifier;
  if (equals_ignoring_case(state, "on")) {
    notifier.tracking().enable(c.session, make_tracker(options, tracker_of(c)));
  } else if (equals_ignoring_case(state, "off")) {
    notifier.tracking().disable(c.session);
  } else {
    return c.fail(kSyntaxError);
  }
  notifier.refresh();
  c.reply.ok();
}

void client_caching(Call& c) {
  Tracker* tracker = tracker_of(c);
  if (tracker == nullptr) {
    return c.fail(
        "ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled");
  }
  const bool yes = c.args.take("yes");
  if (!yes && !c.args.take("no")) return c.fail(kSyntaxError);
  if (tracker->mode != (yes ? Mode::kOptIn : Mode::kOptOut)) {
    const Bytes answer = yes ? "YES" : "NO";
    const Bytes mode_name = yes ? "OPTIN" : "OPTOUT";
    return c.fail(
        fmt::format("ERR CLIENT CACHING {} is only valid when tracking is enabled in {} mode.", answer, mode_name));
  }
  tracker->opted = true;
  c.reply.ok();
}

void client_getredir(Call& c) {
  const Tracker* tracker = tracker_of(c);
  c.reply.integer(tracker != nullptr ? static_cast<int64_t>(tracker->redirect) : -1);
}

void client_trackinginfo(Call& c) {
  const Tracker* tracker = tracker_of(c);
  const std::vector<Bytes> flags = tracker != nullptr ? flags_of(*tracker) : std::vector<Bytes>{"off"};
  c.reply.map(3);
  c.reply.bulk("flags");
  c.reply.set(flags.size());
  for (const Bytes flag : flags) c.reply.bulk(flag);
  c.reply.bulk("redirect");
  client_getredir(c);
  c.reply.bulk("prefixes");
  c.reply.array(tracker != nullptr ? tracker->prefixes.size() : 0);
  if (tracker == nullptr) return;
  for (const Bytes prefix : tracker->prefixes) c.reply.bulk(prefix);
}

}  // namespace sardine
