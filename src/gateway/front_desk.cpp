#include "gateway/front_desk.h"

namespace sardine::gateway {
namespace {

// The backend refuses a number that it does not have.
constexpr int kMostDatabases = 256;

Settings settings_with(std::string password, bool has_other_databases) {
  Settings settings;
  settings.requirepass = std::move(password);
  settings.compression = false;
  settings.databases = has_other_databases ? kMostDatabases : 1;
  return settings;
}

}  // namespace

FrontDesk::FrontDesk(std::string password, bool has_other_databases)
    : parts_(settings_with(std::move(password), has_other_databases), clock_) {}

void FrontDesk::run(Session& session, Words words, resp::Writer& out) {
  const size_t mark = session.reply.mark();
  engine().run(session, {&words, 1}, SIZE_MAX);
  out.buffer().append(session.reply.buffer().view().substr(mark));
  session.reply.rewind(mark);
}

void FrontDesk::count_call(const Command& command, int64_t us, bool has_failed) {
  ++clients().stats.total_commands_processed;
  parts_.core.profiler.count_call(parts_.core.commands.id_of(command), us * 1000, has_failed, /*outermost=*/true);
}

}  // namespace sardine::gateway
