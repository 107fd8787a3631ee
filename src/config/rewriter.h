#pragma once

#include "config/directive.h"

namespace sardine::config {

// Returns a text's words as a config file has them, in quotes where they need them.
std::string as_words(Bytes text);
// Returns the line of a config file that gives a directive this value, without a line ending.
std::string as_line(const Directive& directive, Bytes value);

// Changes the config file so that it gives these settings, and the users that these `user` lines describe. Comments,
// and lines that are already right, stay as they are. Throws Error, and then leaves the file as it was.
void rewrite(const Settings& settings, const std::vector<std::string>& user_lines);

}  // namespace sardine::config
