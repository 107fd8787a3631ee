#include "ingest/repeat_counter.h"

#include <sodium.h>

#include <algorithm>
#include <array>
#include <system_error>

namespace sardine::ingest {
namespace {

[[noreturn]] void throw_file_error() {
  throw std::system_error(errno, std::generic_category(), "cannot use a temporary file");
}

}  // namespace

void RepeatCounter::add(Bytes key) {
  constexpr std::array<uint8_t, crypto_shorthash_siphashx24_KEYBYTES> kSecret{};
  Digest digest;
  crypto_shorthash_siphashx24(reinterpret_cast<uint8_t*>(&digest), reinterpret_cast<const uint8_t*>(key.data()),
                              key.size(), kSecret.data());
  add(digest);
}

void RepeatCounter::add(const Digest& digest) {
  digests_.push_back(digest);
  if (digests_.size() == most_in_memory_) spill();
}

void RepeatCounter::drop_repeats() {
  std::ranges::sort(digests_);
  const auto repeats = std::ranges::unique(digests_);
  repeats_ += repeats.size();
  digests_.erase(repeats.begin(), repeats.end());
}

// Moves the hashes from memory to the files. Repeats are dropped first, so that a share that holds one key many times
// still shrinks.
void RepeatCounter::spill() {
  drop_repeats();
  while (shares_.size() < kShares) {
    shares_.emplace_back(std::tmpfile(), std::fclose);
    if (!shares_.back()) throw_file_error();
  }
  for (const Digest& digest : digests_) {
    if (std::fwrite(&digest, sizeof digest, 1, shares_[(digest.first >> (6 * level_)) % kShares].get()) != 1) {
      throw_file_error();
    }
  }
  digests_.clear();
}

uint64_t RepeatCounter::count() {
  if (shares_.empty()) {
    drop_repeats();
  } else {
    spill();
  }
  digests_ = std::vector<Digest>();
  for (auto& share : shares_) {
    RepeatCounter within(most_in_memory_, (level_ + 1) % 10);
    if (std::fseek(share.get(), 0, SEEK_SET) != 0) throw_file_error();
    for (Digest digest; std::fread(&digest, sizeof digest, 1, share.get()) == 1;) within.add(digest);
    share.reset();
    repeats_ += within.count();
  }
  return repeats_;
}

}  // namespace sardine::ingest
