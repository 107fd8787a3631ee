#pragma once

#include "gateway/databases.h"
#include "gateway/front_desk.h"
#include "gateway/script_library.h"
#include "gateway/subscriptions.h"
#include "gateway/turnstiles.h"
#include "gateway/watches.h"

namespace sardine::gateway {

// Holds what all of a gateway's clients share.
struct Shared {
  // Throws what open_layout() does.
  Shared(const Options& options, Fibers& all_fibers)
      : keeps_order(options.keeps_order),
        fibers(all_fibers),
        turnstiles(fibers),
        databases(options, fibers, scratch_engine),
        scripts(scratch_engine, databases.first()),
        front_desk(options.password, databases.has_others()) {}

  bool keeps_order;
  Fibers& fibers;
  Turnstiles turnstiles;
  ScratchEngine scratch_engine;
  Databases databases;
  ScriptLibrary scripts;
  FrontDesk front_desk;
};

// Holds what the gateway remembers of one client from request to request.
struct ClientState {
  ClientState(Fibers& fibers, Subscriptions::Listener& listener) : subscriptions(fibers, listener) {}

  Session session;
  std::unique_ptr<Task> transaction;  // It is null unless the client has sent MULTI.
  Watches watches;
  Subscriptions subscriptions;
  // This is true once the client has gone, or will send no more.
  bool is_abandoned = false;
};

}  // namespace sardine::gateway
