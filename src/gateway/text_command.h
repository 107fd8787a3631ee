#pragma once

#include "gateway/job.h"

namespace sardine::gateway {

// Runs a command on a part of a long text, which `access` has just read, and fetches only the pieces that it needs. If
// it changes any, `words` gets the names and values to set in the text's hash, and the item gets the new size. Returns
// false, having done nothing, if the command needs the whole text or the text has gone.
bool run_on_long_text(const Job& job, const Step& step, pack::Access& access, std::vector<std::string>& words,
                      resp::Writer& out);

}  // namespace sardine::gateway
