#include "store/hashed_key.h"

namespace sardine {

HashedKey::HashedKey(Bytes key, const HashSecret& secret) : text(key), place(key) {
  hash = sip_hash(secret, key, place.flips_to_run());
}

}  // namespace sardine
