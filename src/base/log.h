// The process's log. Only the thread that runs commands writes to it.
#pragma once

#include <string>

#include "base/bytes.h"

namespace sardine::log {

enum class Level : uint8_t { kDebug, kVerbose, kNotice, kWarning, kNothing };

// An empty path means standard output, where the log starts. Throws std::system_error if the file cannot be written.
void send_to(const std::string& path);
// The least level that is written, by its name in redis.conf.
void set_level(Bytes name);
bool shows(Level level);

// Writes one line. Control characters are escaped, so text from a client cannot forge another.
void write(Level level, Bytes text);
inline void verbose(Bytes text) { write(Level::kVerbose, text); }
inline void notice(Bytes text) { write(Level::kNotice, text); }
inline void warning(Bytes text) { write(Level::kWarning, text); }

// The text with each control character spelled as \xNN.
std::string printable(Bytes text);

}  // namespace sardine::log
