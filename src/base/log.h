// These functions write the process's log. Only the thread that runs commands may call them.
#pragma once

#include <string>

#include "base/bytes.h"

namespace sardine::log {

enum class Level : uint8_t { kDebug, kVerbose, kNotice, kWarning, kNothing };

// Sends later lines to the file. An empty path means standard output, which is the default. Throws std::system_error if
// the file cannot be written.
void send_to(const std::string& path);
// Sets the lowest level that is written, by its name in redis.conf. Any other name turns the log off.
void set_level(Bytes name);
// Returns whether lines of this level are written.
bool shows(Level level);

// Writes one line. Control characters are escaped, so text from a client cannot forge another line.
void write(Level level, Bytes text);
inline void verbose(Bytes text) { write(Level::kVerbose, text); }
inline void notice(Bytes text) { write(Level::kNotice, text); }
inline void warning(Bytes text) { write(Level::kWarning, text); }

// Returns the text with each control character spelled as \xNN.
std::string printable(Bytes text);
// Returns whether printable() would leave the text as it is.
bool is_printable(Bytes text);

}  // namespace sardine::log
