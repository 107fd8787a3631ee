#pragma once

#include <iconv.h>
#include <zlib.h>

#include <memory>
#include <optional>
#include <string>

#include "base/buffer.h"

namespace sardine::ingest {

// Reads a file's bytes, expanded if it is compressed with gzip, and converted to UTF-8 if an encoding is named.
class TextStream {
 public:
  // Opens the file, or standard input if the path is "-". Throws std::runtime_error if that fails, or if the encoding
  // is not empty and is unknown.
  TextStream(const std::string& path, const std::string& encoding);

  const std::string& name() const { return name_; }
  // Appends more of the text. Returns false at the end, or where the rest cannot be read.
  bool read_more(Buffer& text);
  // Returns why the text has ended early, or an empty string.
  const std::string& fault() const { return fault_; }
  // Returns how much has been read, from 0 to 1, or nothing if the size of the file is not known.
  std::optional<double> progress() const;

 private:
  bool read_bytes(Buffer& into);

  std::string name_;
  std::string encoding_;
  uint64_t size_ = 0;  // It is 0 if it is not known.
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_{nullptr, gzclose};
  std::unique_ptr<void, int (*)(iconv_t)> converter_{nullptr, iconv_close};
  Buffer unconverted_;
  std::string fault_;
};

}  // namespace sardine::ingest
