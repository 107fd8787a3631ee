// Reads and writes the files that people edit: the config file and the ACL file.
#pragma once

#include <cstdio>

#include "config/syntax.h"

namespace sardine::config {

// Each of these returns a whole file. It throws Error if the file cannot be read or holds a zero byte. `name` is used
// only in the error's message.
std::string read_text(std::FILE* file, Bytes name);
std::string read_text(const std::string& path);

// Returns the lines as views into `text`, without a byte order mark and without their endings (LF, CRLF or CR).
std::vector<Bytes> split_lines(Bytes text);
bool is_blank_or_comment(Bytes line);

// Replaces the file's contents atomically, so that after a crash it is wholly old or wholly new. The file keeps its
// mode and, where permitted, its owner, and a symbolic link to it stays a link. Throws Error on failure.
void replace_text(const std::string& path, Bytes text);

}  // namespace sardine::config
