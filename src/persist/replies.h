#pragma once

#include "engine/session.h"

namespace sardine {

// If `logged` is false, turns the replies to the session's writes into errors, so that no write is acknowledged and
// then lost. Call it before the replies are sent, with what Persistence::commit() returned.
void settle_unlogged_replies(Session& session, bool logged);

}  // namespace sardine
