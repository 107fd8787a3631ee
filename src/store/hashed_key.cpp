#include "store/hashed_key.h"

#include <sodium/crypto_shorthash_siphash24.h>

namespace sardine {

HashedKey::HashedKey(Bytes key, const HashSecret& secret) : text(key), place(key) {
  std::array<char, RunPlace::kMaxKeyBytes> first_member;
  if (place.has_neighbours()) {
    copy_bytes(first_member.data(), key);
    place.rewrite(first_member.data(), 0);
    key = {first_member.data(), key.size()};
  }
  crypto_shorthash_siphash24(reinterpret_cast<uint8_t*>(&hash), reinterpret_cast<const uint8_t*>(key.data()),
                             key.size(), secret.data());
}

}  // namespace sardine
