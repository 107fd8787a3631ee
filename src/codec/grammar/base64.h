#pragma once

#include "base/buffer.h"

namespace sardine::grammar {

// Describes one of the four common spellings of base64.
struct Base64 {
  // Appends the bytes that the text stands for. Returns false, perhaps after appending some, unless print() would give
  // exactly this text back.
  bool parse(Bytes text, Buffer& out) const;
  // Prints the base64 of bytes that are padded with zeros, and returns its end. It may overwrite 16 bytes after that.
  char* print(Bytes bytes, char* to) const;

  bool is_url_safe = false;       // The last two digits are - and _, not + and /.
  bool has_equals_signs = false;  // They fill the last group of four.
};

}  // namespace sardine::grammar
