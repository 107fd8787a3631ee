#include "gateway/round.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/version.h"
#include "gateway/shortcuts.h"

namespace sardine::gateway {
namespace {

// On a Cluster each change of slot costs a pipeline a trip to the backend, for which all clients wait.
constexpr size_t kMaxSlotChanges = 32;

bool is_one_of(Bytes name, std::initializer_list<Bytes> names) { return std::ranges::count(names, name) > 0; }

std::string unsupported(Bytes name) {
  return fmt::format(
      "ERR unknown command '{}': it is not supported by the gateway, which has the string, hash, key and "
      "expiry commands and SCAN",
      name.substr(0, 64));
}

std::string info_text(Engine& engine) {
  return fmt::format(
      "# Server\r\nredis_version:{}\r\nsardine_gateway:{}\r\nredis_mode:standalone\r\nprocess_id:{}\r\n\r\n"
      "# Clients\r\nconnected_clients:{}\r\n\r\n# Persistence\r\nloading:0\r\n\r\n"
      "# Replication\r\nrole:master\r\n\r\n# Cluster\r\ncluster_enabled:0\r\n",
      kRedisVersion, sardine_version(), getpid(), engine.sessions().size());
}

}  // namespace

Round::Round(pack::Layout& layout, Workbench& workbench, bool keeps_order)
    : layout_(layout),
      workbench_(workbench),
      keeps_order_(keeps_order),
      executor_(layout, workbench, replies_, keeps_order),
      wide_(layout, workbench, replies_) {
  for (const ListedCommand& listed : workbench.engine().commands().all())
    handlings_.push_back(handling_of(listed.group, *listed.command));
}

Round::Handling Round::handling_of(Bytes group, const Command& command) {
  const Bytes name = command.name;
  if (WideCommands::has(name)) return Handling::kWide;
  if (is_one_of(name, {"mget", "mset", "del", "unlink", "exists", "touch"})) return Handling::kEachKey;
  if (name == "info") return Handling::kInfo;
  if (name.starts_with("command") ||
      is_one_of(name, {"ping", "echo", "hello", "auth", "select", "quit", "reset", "time", "client|id",
                       "client|getname", "client|setname", "client|setinfo", "client|info", "client|list"})) {
    return Handling::kLocal;
  }
  if (command.keys[0].first != 1 || name == "move") return Handling::kUnsupported;
  return group == "hash" ? Handling::kOneHash : Handling::kOneKey;
}

void Round::refuse(Session& session, Bytes error) {
  requests_.push_back({.session = &session, .reply = replies_.add_error(error)});
}

bool Round::add(Session& session, Words words) {
  if (requests_.empty() || requests_.back().session != &session) slot_changes_ = 0;
  Engine& engine = workbench_.engine();
  const Command* command = engine.commands().resolve(words);
  const Handling handling = command == nullptr ? Handling::kUnsupported : handlings_[engine.commands().id_of(*command)];
  try {
    if (handling == Handling::kUnsupported)
      throw CommandError(unsupported(command != nullptr ? command->name : words[0]));
    if (handling != Handling::kLocal) engine.admit(session, command, words);
    if (command->name == "mset" && words.size() % 2 == 0) throw_wrong_arity(command->name);
    // A long one is run in pieces on a large row, and must not fail after the first.
    if (words.size() % 2 == 1 && is_one_of(command->name, {"hset", "hmset"})) throw_wrong_arity(command->name);
  } catch (const CommandError& error) {
    refuse(session, error.what());
    return true;
  }

  Request& request = requests_.emplace_back(
      Request{.session = &session, .resp3 = session.reply.resp3(), .first_operation = operations_.size()});
  switch (handling) {
    case Handling::kLocal:
      workbench_.read_clock();
      engine.run(session, {&words, 1}, SIZE_MAX);
      request.reply = replies_.take_from(session.reply);
      return !session.closing;
    case Handling::kInfo:
      request.reply = replies_.add(request.resp3, [&](resp::Writer& out) { out.verbatim(info_text(engine)); });
      return true;
    case Handling::kWide:
      request.wide_command = command;
      request.words = words;
      return false;
    case Handling::kEachKey: add_for_each_key(request, *command, words); return has_steps_left(request);
    default:
      Operation& operation = add_operation(request, *command, words);
      operation.is_for_hashes = handling == Handling::kOneHash;
      choose_shortcut(operation);
      return has_steps_left(request);
  }
}

bool Round::has_steps_left(const Request& request) {
  const Operation& operation = operations_[request.first_operation];
  if (keeps_order_ && operation.writes() && operation.slot != written_slot_) {
    written_slot_ = operation.slot;
    ++slot_changes_;
  }
  return slot_changes_ < kMaxSlotChanges;
}

Operation& Round::add_operation(Request& request, const Command& command, Words words) {
  ++request.operation_count;
  return operations_.emplace_back(Operation{.command = &command,
                                            .words = words,
                                            .slot = layout_.slot_of(words[1]),
                                            .continues_request = request.operation_count > 1,
                                            .resp3 = request.resp3});
}

void Round::add_for_each_key(Request& request, const Command& command, Words words) {
  using enum Operation::Shortcut;
  const bool gets = command.name == "mget";
  const bool sets = command.name == "mset";
  const Command& each = gets || sets ? *workbench_.engine().commands().find(command.name.substr(1)) : command;
  request.merge = gets ? Merge::kArray : sets ? Merge::kOk : Merge::kSum;
  for (size_t at = 1; at < words.size(); at += sets ? 2 : 1) {
    const auto& made = made_words_.emplace_back(std::array{each.name, words[at], sets ? words[at + 1] : Bytes()});
    add_operation(request, each, Words(made).first(sets ? 3 : 2)).shortcut = gets ? kGetIfString : sets ? kSet : kNone;
  }
}

void Round::finish() {
  size_t start = 0;
  size_t count = 0;
  for (size_t i = 0; i < requests_.size(); ++i) {
    count += requests_[i].operation_count;
    if (i + 1 < requests_.size() && requests_[i + 1].session == requests_[i].session) continue;
    executor_.add(std::span(operations_).subspan(start, count));
    start += count;
    count = 0;
  }
  executor_.run();
  for (Request& request : requests_) {
    if (request.wide_command != nullptr) request.reply = wide_.run(*request.wide_command, request.words, request.resp3);
    write_reply(request);
  }
  requests_.clear();
  operations_.clear();
  made_words_.clear();
  replies_.clear();
}

void Round::write_reply(const Request& request) {
  resp::Writer& out = request.session->reply;
  const auto operations = std::span(operations_).subspan(request.first_operation, request.operation_count);
  if (request.merge == Merge::kNone)
    return out.buffer().append(replies_[operations.empty() ? request.reply : operations[0].reply]);
  int64_t sum = 0;
  for (const Operation& operation : operations) {
    const Bytes reply = replies_[operation.reply];
    if (reply.starts_with('-')) return out.buffer().append(reply);
    if (request.merge == Merge::kSum) sum += resp::Reply(reply).integer();
  }
  if (request.merge != Merge::kArray) return request.merge == Merge::kOk ? out.ok() : out.integer(sum);
  out.array(operations.size());
  for (const Operation& operation : operations) out.buffer().append(replies_[operation.reply]);
}

}  // namespace sardine::gateway
