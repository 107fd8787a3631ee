#pragma once

#include <string>

namespace sardine {

class Engine;
struct Session;

// A line of CLIENT LIST, without its end.
std::string describe_client(Engine& engine, const Session& session);

// The `flags` of that line.
std::string flag_letters(Engine& engine, const Session& session);

}  // namespace sardine
