#pragma once

#include "gateway/agenda.h"
#include "gateway/client_state.h"
#include "gateway/key_rules.h"

namespace sardine::gateway {

// Decides how each of one client's requests is to be run, and puts it on the agenda.
class Planner {
 public:
  Planner(Shared& shared, ClientState& client, Agenda& agenda) : shared_(shared), client_(client), agenda_(agenda) {}

  // Adds a request, whose words must last until it is answered. Returns false if no more may be added until then.
  bool add(Words words);
  // Adds an error in place of a request.
  void add_error(Bytes error);

 private:
  // Returns the error for a request that may not run, or nothing. It also fills in the census, where there is one.
  std::string refusal_of(const Request& request, const Command* command, KeyCensus& census);
  void refuse(Request& request, Bytes error);
  void answer(Request& request, Bytes raw_reply) { agenda_.answer(request, agenda_.replies().add_raw(raw_reply)); }

  // These return what add() does.
  bool add_admitted(Request& request, const KeyCensus& census);
  bool add_local(Request& request);
  bool add_exec(Request& request);
  bool add_on_keys(Request& request, const KeyCensus& census);

  void queue(Request& request);
  Operation& add_packed_operation(Backend& backend, const CommandPlan& plan, Words words);
  void add_plain_operation(const CommandPlan& plan, Words words, Slot slot);
  // Splits a request such as MGET or MSET into an operation for each key.
  void add_for_each_key(Request& request);
  // Returns whether a lane can run the transaction, as one operation for each command.
  bool suits_lane(Backend& backend, const Task& transaction) const;

  Shared& shared_;
  ClientState& client_;
  Agenda& agenda_;
};

}  // namespace sardine::gateway
