#pragma once

#include <memory>

#include "rdb/reader.h"

namespace sardine::transfer {

// Reads a dump from a file, or from standard input if its path is "-".
class DumpFile final : rdb::Input::Source {
 public:
  // Opens the file and reads its header. Failures here and in the other functions throw std::runtime_error, with the
  // path and the offset.
  explicit DumpFile(std::string path);

  const rdb::Reader& reader() const { return *reader_; }
  // Returns the part of the file that has been read, from 0 to 1, if its size is known.
  std::optional<double> progress() const;

  // See rdb::Reader.
  const rdb::Reader::Key* next_key();
  void read_value(rdb::ValueSink& sink);
  // Checks the key's value, and passes its bytes to `copy` as they are in the dump.
  void copy_value(FunctionRef<void(Bytes piece)> copy);

  // Makes error messages leave out the name of the key that was being read.
  void hide_keys() { shows_keys_ = false; }

 private:
  size_t read(std::span<char> into) override;
  // Calls `action`, and adds the place in the file to any error.
  void with_place(FunctionRef<void()> action);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  uint64_t size_ = 0;
  bool shows_keys_ = true;
  rdb::Input input_{*this};
  std::optional<rdb::Reader> reader_;
};

// Returns whether a source that the user has named is a server's address rather than a dump's path. Throws
// std::runtime_error with a hint if it looks like an address that lacks its scheme.
bool is_address(const std::string& location);

}  // namespace sardine::transfer
