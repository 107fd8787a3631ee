// These handlers are the subcommands of CLIENT for client-side caching. Their command table is in client.cpp.
#pragma once

namespace sardine {

struct Call;

void client_tracking(Call& c);
void client_caching(Call& c);
void client_getredir(Call& c);
void client_trackinginfo(Call& c);

}  // namespace sardine
