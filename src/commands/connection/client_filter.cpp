#include "commands/connection/client_filter.h"

#include <fmt/core.h>

#include <set>

#include "engine/client_description.h"
#include "engine/clients.h"

namespace sardine {
namespace {

ClientKind to_kind(Bytes type) {
  using enum ClientKind;
  constexpr std::pair<Bytes, ClientKind> kTypes[] = {{"normal", kNormal},   {"pubsub", kSubscriber},
                                                     {"replica", kReplica}, {"slave", kReplica},
                                                     {"master", kPrimary},  {"primary", kPrimary}};
  for (const auto& [name, kind] : kTypes) {
    if (equals_ignoring_case(type, name)) return kind;
  }
  throw CommandError(fmt::format("ERR Unknown client type '{}'", type));
}

// An IPv6 address is in brackets before its port.
Bytes without_port(Bytes address) {
  return address.starts_with('[') ? address.substr(1, address.find(']') - 1) : address.substr(0, address.rfind(':'));
}

}  // namespace

ClientFilter::ClientFilter(Call& c, bool skips_caller) : c_(c), skips_caller_(skips_caller) {
  while (!c.args.empty()) {
    const std::string option = lowercase(c.args.next());
    if (c.args.empty()) throw_syntax_error();
    const bool is_negated = option.starts_with("not-");
    const Bytes name = Bytes(option).substr(is_negated ? 4 : 0);
    if (option == "skipme") {
      skips_caller_ = c.args.take("yes");
      if (!skips_caller_ && !c.args.take("no")) throw_syntax_error();
    } else if (option == "maxage" || option == "idle") {
      tests_.emplace_back(test_for_time(name, c.args.next()), true);
    } else {
      tests_.emplace_back(name == "id" ? take_ids() : test_for(name, c.args.next(), is_negated), !is_negated);
    }
  }
}

ClientFilter::Test ClientFilter::take_ids() {
  std::set<uint64_t> ids;
  do {
    ids.insert(static_cast<uint64_t>(c_.args.next_integer_in(1, INT64_MAX, "ERR client-id should be greater than 0")));
  } while (!c_.args.empty() && parse_integer(c_.args.peek()));
  return [ids = std::move(ids)](const Session& session) { return ids.contains(session.id); };
}

ClientFilter::Test ClientFilter::test_for(Bytes name, Bytes value, bool is_negated) const {
  if (name == "type") return [kind = to_kind(value)](const Session& session) { return session.kind == kind; };
  if (name == "addr") return [value](const Session& session) { return session.link_report().address == value; };
  if (name == "laddr") return [value](const Session& session) { return session.link_report().local_address == value; };
  if (name == "ip") {
    return [value](const Session& session) { return without_port(session.link_report().address) == value; };
  }
  // A client that has given no name or library matches none.
  if (name == "name") return [value](const Session& session) { return !value.empty() && session.name == value; };
  if (name == "lib-name") {
    return [value](const Session& session) { return !value.empty() && session.library_name == value; };
  }
  if (name == "lib-ver") {
    return [value](const Session& session) { return !value.empty() && session.library_version == value; };
  }
  if (name == "flags" || name == "capa") return test_for_letters(name, value, is_negated);
  if (name == "user") {
    const std::shared_ptr<const acl::User> user = c_.clients.users.find(value);
    if (!user) throw CommandError(fmt::format("ERR No such user '{}'", value));
    return [user](const Session& session) { return !session.replays && session.user == user; };
  }
  if (name != "db") throw_syntax_error();
  const Bytes label = is_negated ? "NOT-DB" : "DB";
  const int64_t database = to_integer(value, fmt::format("ERR {} is not an integer or out of range", label).c_str());
  if (const int64_t count = c_.settings().databases; database < 0 || database >= count) {
    throw CommandError(fmt::format("ERR {} number should be between 0 and {}", label, count - 1));
  }
  return [database](const Session& session) { return std::cmp_equal(session.database, database); };
}

ClientFilter::Test ClientFilter::test_for_time(Bytes name, Bytes value) const {
  const int64_t seconds = to_integer(value, fmt::format("ERR {} is not an integer or out of range", name).c_str());
  if (seconds <= 0) throw CommandError(fmt::format("ERR {} should be greater than 0", name));
  const auto since = name == "idle" ? &Session::active_ms : &Session::created_ms;
  return [=, now_ms = c_.now_ms()](const Session& session) { return (now_ms - session.*since) / 1000 >= seconds; };
}

ClientFilter::Test ClientFilter::test_for_letters(Bytes name, Bytes value, bool is_negated) const {
  const bool is_flags = name == "flags";
  if (value.find_first_not_of(is_flags ? "OSMPxbtRBdcuAUreTIiEN" : "r") != Bytes::npos) {
    const std::string place = is_negated ? "NOT-" + uppercase(name) : "provided";
    throw CommandError(fmt::format("ERR Unknown {} found in the {} filter: {}", name, place, quotable(value)));
  }
  return [=, &notifier = c_.clients.notifier](const Session& session) {
    const Bytes capabilities = session.follows_redirects ? "r" : "";
    const std::string own = is_flags ? flag_letters(notifier, session) : std::string(capabilities);
    return value.find_first_not_of(own) == Bytes::npos;
  };
}

bool ClientFilter::matches(const Session& session) const {
  if (!is_connected(session) || (skips_caller_ && &session == &c_.session)) return false;
  return std::ranges::all_of(tests_, [&](const auto& test) { return test.first(session) == test.second; });
}

}  // namespace sardine
