#pragma once

#include "gateway/front_desk.h"
#include "gateway/job.h"

namespace sardine::gateway {

// Runs INFO. The memory and its policy are the backend's, added up over its primaries. The rest is the gateway's own.
void reply_info(const Job& job, FrontDesk& front_desk, Words words, resp::Writer& out);

}  // namespace sardine::gateway
