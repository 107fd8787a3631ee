#include "engine/notify/notifier.h"

#include <fmt/core.h>

#include "base/quote.h"
#include "engine/redaction.h"

namespace sardine {
namespace {

std::string origin_of(const Session& session) {
  if (session.caller != nullptr) return "lua";
  const LinkReport link = session.link_report();
  return link.unix_socket ? "unix:" + link.address.substr(0, link.address.rfind(':')) : link.address;
}

}  // namespace

Notifier::Notifier(Keyspace& keyspace, const SessionRegistry& sessions)
    : keyspace_(keyspace), sessions_(sessions), pubsub_(keyspace.settings), tracking_(keyspace, sessions) {
  apply_settings();
}

void Notifier::apply_settings() {
  events_.choose(keyspace_.settings.notify_keyspace_events);
  refresh();
}

void Notifier::refresh() {
  const bool tracks = tracking_.client_count() > 0;
  keyspace_.listener = tracks || (events_.are_on() && !pubsub_.empty()) ? this : nullptr;
  observes_commands_ = tracks || !monitors_.empty();
}

void Notifier::add_monitor(Session& session) {
  if (!session.monitors) {
    session.monitors = true;
    monitors_.push_back(&session);
  }
  refresh();
}

void Notifier::forget(Session& session) {
  pubsub_.unsubscribe_from_all(session);
  tracking_.disable(session);
  if (session.monitors) {
    session.monitors = false;
    std::erase(monitors_, &session);
  }
  refresh();
}

// A script is shown before the commands that it runs, and anything else once it has run. A blocked command is shown
// only the first time.
void Notifier::before_command(const Session& session, const Command& command, Words request) {
  if (command.has(kSkipMonitor)) tell_monitors(session, command, request);
}

void Notifier::after_command(const Session& session, const Command& command, Words request, bool outermost) {
  tracking_.after_command(session, command, request, outermost);
  if (!command.has(kSkipMonitor) && !session.blocked) tell_monitors(session, command, request);
}

void Notifier::tell_monitors(const Session& session, const Command& command, Words request) {
  if (monitors_.empty() || command.has(kAdmin) || session.client().replays_log()) return;
  const int64_t now_us = keyspace_.clock.unix_us();
  std::string line =
      fmt::format("{}.{:06} [{} {}]", now_us / kSecondUs, now_us % kSecondUs, session.database, origin_of(session));
  for (const Bytes word : without_secrets(command, request)) line += ' ' + quote(word);
  for (Session* monitor : monitors_) {
    if (!monitor->closing) monitor->begin_push().status(line);
  }
}

void Notifier::on_event(size_t database, const Event& event, Bytes key) {
  if (tracking_.client_count() > 0 && event.changes_key()) {
    tracking_.on_change(key, event.is_by_server ? nullptr : sessions_.running);
  }
  if (!pubsub_.empty()) events_.publish(pubsub_, database, event, key);
}

}  // namespace sardine
