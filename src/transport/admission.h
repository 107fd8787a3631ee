// Decides how many clients there is room for, and which new ones are turned away.
#pragma once

#include <optional>

#include "base/bytes.h"
#include "config/settings.h"

namespace sardine {

// Raises the limit on open files as far towards `wanted` clients as it can. Returns how many clients then fit.
int64_t make_room_for_clients(int64_t wanted);

inline constexpr Bytes kProtectedModeError =
    "DENIED Sardine is running in protected mode: it has no password, so it serves only clients on its own "
    "machine. Set one with 'requirepass', or if the network is trusted, set 'protected-mode no'. Both work in "
    "the config file, on the command line, and with CONFIG SET from the server's machine.";

// Returns the error that a new client gets in place of service, or nothing if it may stay. `is_open_to_all` means that
// the program asks for no password.
std::optional<Bytes> reason_to_refuse(const Settings& settings, bool is_open_to_all, size_t other_clients,
                                      bool from_this_machine, Bytes protected_mode_error = kProtectedModeError);

}  // namespace sardine
