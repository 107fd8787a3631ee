#include "gateway/gateway_info.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/version.h"
#include "engine/call.h"

namespace sardine::gateway {
namespace {

// Holds what the backend's primaries say of themselves.
struct BackendReport {
  std::string version;
  std::string policy;
  int64_t used_bytes = 0;
  int64_t resident_bytes = 0;
  int64_t limit_bytes = 0;
  int64_t evicted_keys = 0;
  size_t primaries = 0;
  size_t silent_primaries = 0;
};

// A monitor must get an answer even while a primary gives none.
BackendReport ask_backend(const Job& job) {
  client::Client& client = job.backend.client();
  client::Batch& batch = job.new_batch();
  for (const Slot slot : client.one_slot_each()) batch.add({slot}, {"INFO", "memory", "stats"});
  client.run(batch, client::Client::RetryPolicy::kGlance);
  BackendReport report = {.version = std::string(resp::info_field(client.first_info(), "redis_version")),
                          .primaries = batch.size()};
  for (size_t i = 0; i < batch.size(); ++i) {
    if (batch[i].is_error()) {
      ++report.silent_primaries;
      continue;
    }
    const Bytes info = batch[i].text();
    report.policy = resp::info_field(info, "maxmemory_policy");
    report.used_bytes += resp::info_number(info, "used_memory");
    report.resident_bytes += resp::info_number(info, "used_memory_rss");
    report.limit_bytes += resp::info_number(info, "maxmemory");
    report.evicted_keys += resp::info_number(info, "evicted_keys");
  }
  return report;
}

// Returns the fields of a section that the front desk's engine writes, as the server's does.
std::string own_section(FrontDesk& front_desk, Bytes title) {
  Session session;
  const std::array<Bytes, 2> words = {"INFO", title};
  Call call = {.engine = front_desk.engine(),
               .keyspace = front_desk.keyspace(),
               .clients = front_desk.clients(),
               .services = &front_desk.services(),
               .session = session,
               .command = *front_desk.engine().commands().find(words[0]),
               .request = words,
               .args = Args(Words(words).subspan(1)),
               .db = front_desk.keyspace().databases[0],
               .reply = session.reply};
  call.command.run(call);
  const Bytes text = resp::Reply(session.reply.buffer().view()).text();
  return std::string(text.substr(text.find('\n') + 1));
}

}  // namespace

void reply_info(const Job& job, FrontDesk& front_desk, Words words, resp::Writer& out) {
  const auto asked = [&](Bytes title) {
    return std::ranges::any_of(words.subspan(1), [&](Bytes name) { return equals_ignoring_case(name, title); });
  };
  const bool wants_all = asked("all") || asked("everything");
  const bool wants_defaults = wants_all || words.size() == 1 || asked("default");
  std::string text;
  const auto add = [&](Bytes title, Bytes fields, bool is_default = true) {
    if (!(is_default ? wants_defaults : wants_all) && !asked(title)) return;
    text += fmt::format("{}# {}\r\n{}", text.empty() ? "" : "\r\n", title, fields);
  };

  const BackendReport backend = ask_backend(job);
  const ClientStats& stats = front_desk.clients().stats;
  // Clients choose their commands by the version, and where those pass through it is the backend that runs them.
  add("Server", fmt::format("redis_version:{}\r\nsardine_gateway:{}\r\nredis_mode:standalone\r\nprocess_id:{}\r\n"
                            "uptime_in_seconds:{}\r\n",
                            job.backend.passes_through() ? Bytes(backend.version) : Bytes(kRedisVersion),
                            sardine_version(), getpid(), front_desk.uptime_seconds()));
  add("Clients", fmt::format("connected_clients:{}\r\n", front_desk.clients().sessions.by_id.size()));
  add("Memory", fmt::format("used_memory:{}\r\nused_memory_rss:{}\r\nmaxmemory:{}\r\nmaxmemory_policy:{}\r\n",
                            backend.used_bytes, backend.resident_bytes, backend.limit_bytes, backend.policy));
  add("Persistence", "loading:0\r\n");
  add("Stats",
      fmt::format("total_connections_received:{}\r\ntotal_commands_processed:{}\r\ntotal_error_replies:{}\r\n",
                  stats.total_connections_received, stats.total_commands_processed, stats.total_error_replies));
  add("Replication", "role:master\r\n");
  add("Backend", fmt::format("backend_version:{}\r\nbackend_primaries:{}\r\nbackend_silent_primaries:{}\r\n"
                             "backend_evicted_keys:{}\r\n",
                             backend.version, backend.primaries, backend.silent_primaries, backend.evicted_keys));
  add("Commandstats", own_section(front_desk, "commandstats"), /*is_default=*/false);
  add("Errorstats", own_section(front_desk, "errorstats"));
  add("Latencystats", own_section(front_desk, "latencystats"), /*is_default=*/false);
  add("Cluster", "cluster_enabled:0\r\n");
  out.verbatim(text);
}

}  // namespace sardine::gateway
