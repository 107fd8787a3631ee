#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/buffer.h"

namespace sardine {

// One nameless temporary file for all the buffers that have outgrown memory, so that they take one descriptor between
// them. Each has an extent of it, mapped into memory, of which only the pages in use are resident.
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

  // Maps room for at least this much, which takes no disk until it is claimed. Returns nothing if that fails.
  std::optional<Extent> map(size_t size);
  // Claims the disk blocks for part of an extent. Touching others on a full disk would raise SIGBUS.
  bool claim(const Extent& extent, size_t start, size_t end) const;
  void unmap(const Extent& extent);

 private:
  int descriptor_ = -1;  // Open while any extent is mapped.
  size_t mapped_extents_ = 0;
  uint64_t end_ = 0;
  std::map<size_t, std::vector<uint64_t>> free_offsets_;  // By capacity.
};

// Gives back the memory that touching a spilled buffer has taken, if the address lies in one. The contents stay.
void drop_resident_pages_near(const char* address);

// Call after reading all of a text at once.
inline void drop_resident_pages_if_long(Bytes text) {
  if (text.size() >= Buffer::kWindowBytes) drop_resident_pages_near(text.data());
}

// Code that works through text of any length calls this for each piece. If the text lies in a spilled buffer, little of
// it is then resident at a time.
inline void note_touched(Bytes piece) {
  // Tiny pieces lie among framing that is touched too.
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
