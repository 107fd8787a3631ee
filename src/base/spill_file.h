#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/buffer.h"

namespace sardine {

// Keeps all the spilled buffers, which are those that have outgrown memory, in one nameless temporary file, so that
// they take one descriptor between them. Each buffer has an extent of the file, mapped into memory, of which only the
// pages in use are resident.
class SpillFile {
 public:
  struct Extent {
    char* data = nullptr;
    uint64_t offset = 0;
    size_t capacity = 0;
  };

  SpillFile() = default;
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;

  // Maps an extent of at least `size` bytes, which takes no disk space until it is claimed. Returns nothing on failure.
  std::optional<Extent> map(size_t size);
  // Allocates the disk blocks for part of an extent, and returns whether that worked. Touching an unclaimed part while
  // the disk is full would raise SIGBUS.
  bool claim(const Extent& extent, size_t start, size_t end) const;
  // Unmaps the extent and discards its contents.
  void unmap(const Extent& extent);

 private:
  int descriptor_ = -1;  // Open while any extent is mapped.
  size_t mapped_extents_ = 0;
  // This is the offset in the file at which the next new extent will start.
  uint64_t end_ = 0;
  std::map<size_t, std::vector<uint64_t>> free_offsets_;  // The offsets of unused extents, by capacity.
};

// If the address lies in a buffer that this thread has spilled, gives back the memory that touching the buffer has
// taken. The contents are kept.
void drop_resident_pages_near(const char* address);
// Does the same for bytes that are known to lie at the start of an extent. Any thread may call it.
void drop_resident_pages_of(Bytes spilled);

// Drops the resident pages of a long text that lies in a spilled buffer. Call it after reading the whole text at once.
inline void drop_resident_pages_if_long(Bytes text) {
  if (text.size() >= Buffer::kWindowBytes) drop_resident_pages_near(text.data());
}

// Counts the piece as read, and drops resident pages once a window, which is Buffer::kWindowBytes, has been counted.
// Code that works through text of any length calls this for each piece, so that little of a spilled buffer is resident
// at a time.
inline void note_touched(Bytes piece) {
  // A tiny piece counts for more than its size, because the framing around it is touched too.
  constexpr size_t kLeastBytes = 64;
  thread_local size_t touched_bytes = 0;
  touched_bytes += std::max(piece.size(), kLeastBytes);
  if (touched_bytes < Buffer::kWindowBytes) return;
  touched_bytes = 0;
  drop_resident_pages_near(piece.data());
}

// Calls `visit` for each window of the text, in order, and notes each as touched.
template <class Visitor>
void for_each_window(Bytes text, Visitor visit) {
  for (size_t offset = 0; offset < text.size(); offset += Buffer::kWindowBytes) {
    const Bytes window = text.substr(offset, Buffer::kWindowBytes);
    visit(window);
    note_touched(window);
  }
}

}  // namespace sardine
