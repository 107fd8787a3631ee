#pragma once

#include "engine/notify/keyspace_events.h"
#include "engine/notify/tracking.h"
#include "keyspace/key_listener.h"

namespace sardine {

// Sends clients the messages that are not replies: published messages, cache invalidations and MONITOR's lines.
class Notifier final : public KeyListener {
 public:
  // The notifier makes itself the keyspace's listener only while some client needs to hear about keys.
  Notifier(Keyspace& keyspace, const SessionRegistry& sessions);

  // Call refresh() after changing who subscribes or tracks.
  PubSub& pubsub() { return pubsub_; }
  Tracking& tracking() { return tracking_; }
  // Works out again whether key events and commands need to be observed.
  void refresh();
  void apply_settings();

  void add_monitor(Session& session);
  // Ends the session's subscriptions, tracking and monitoring.
  void forget(Session& session);

  // Returns whether any client is tracking or monitoring. If none is, the next three calls can be skipped.
  bool observes_commands() const { return observes_commands_; }
  void before_command(const Session& session, const Command& command, Words request);
  void after_command(const Session& session, const Command& command, Words request, bool outermost);
  // Shows the request to every monitor, unless it is an admin command or comes from the log.
  void tell_monitors(const Session& session, const Command& command, Words request);

  void on_event(size_t database, const Event& event, Bytes key) override;
  void on_flush() override { tracking_.on_flush(); }

 private:
  Keyspace& keyspace_;
  const SessionRegistry& sessions_;
  bool observes_commands_ = false;
  PubSub pubsub_;
  KeyspaceEvents events_;
  Tracking tracking_;
  std::vector<Session*> monitors_;
};

}  // namespace sardine
