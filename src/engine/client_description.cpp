#include "engine/client_description.h"

#include <fmt/core.h>

#include "engine/acl/user.h"

namespace sardine {

std::string flag_letters(Notifier& notifier, const Session& session) {
  const LinkReport link = session.link_report();
  const Tracker* tracker = notifier.tracking().find(session);
  const std::pair<char, bool> flags[] = {{'O', session.monitors},
                                         {'S', session.kind == ClientKind::kReplica},
                                         {'M', session.kind == ClientKind::kPrimary},
                                         {'P', session.kind == ClientKind::kSubscriber},
                                         {'x', session.transaction != nullptr},
                                         {'b', session.held || session.blocked},
                                         {'t', tracker != nullptr},
                                         {'R', tracker != nullptr && tracker->redirect_is_broken},
                                         {'B', tracker != nullptr && tracker->mode == Tracker::Mode::kBroadcast},
                                         {'d', session.watched_key_changed},
                                         {'c', session.closing},
                                         {'U', link.unix_socket},
                                         {'r', session.reads_from_replica},
                                         {'e', session.no_evict},
                                         {'T', session.no_touch}};
  std::string letters;
  for (const auto& [letter, raised] : flags) {
    if (raised) letters += letter;
  }
  return letters.empty() ? "N" : letters;
}

std::string describe_client(Notifier& notifier, const Session& session, int64_t now_ms) {
  const LinkReport link = session.link_report();
  const PubSub& pubsub = notifier.pubsub();
  const Tracker* tracker = notifier.tracking().find(session);
  const auto seconds_since = [&](int64_t ms) { return std::max<int64_t>(0, now_ms - ms) / 1000; };
  const auto& transaction = session.transaction;
  return fmt::format(
      "id={} addr={} laddr={} fd={} name={} age={} idle={} flags={} db={} sub={} psub={} ssub={} multi={} qbuf={} "
      "qbuf-free=0 argv-mem=0 multi-mem={} rbs=0 rbp=0 obl=0 oll=0 omem={} tot-mem={} events={} cmd={} user={} "
      "redir={} resp={} lib-name={} lib-ver={}",
      session.id, link.address, link.local_address, link.descriptor, session.name, seconds_since(session.created_ms),
      seconds_since(session.active_ms), flag_letters(notifier, session), session.database,
      pubsub.names(session, Topic::kChannel).size(), pubsub.names(session, Topic::kPattern).size(),
      pubsub.names(session, Topic::kShard).size(), transaction ? std::ssize(*transaction) : -1,
      link.pending_input_bytes, transaction ? transaction->queued_bytes() : 0, link.unsent_bytes, link.memory_bytes,
      link.unsent_bytes > 0 ? "rw" : "r", session.last_command != nullptr ? session.last_command->name : "NULL",
      session.replays || !session.user ? "(superuser)" : session.user->name(),
      tracker != nullptr ? static_cast<int64_t>(tracker->redirect) : -1, session.reply.resp3() ? 3 : 2,
      session.library_name, session.library_version);
}

}  // namespace sardine
