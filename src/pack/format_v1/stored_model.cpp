#include "pack/format_v1/stored_model.h"

#include <sha1.h>

namespace sardine::pack {

ModelName model_name_of(Bytes bytes) {
  SHA1_CTX context;
  std::array<uint8_t, SHA1_DIGEST_LENGTH> digest{};
  SHA1Init(&context);
  SHA1Update(&context, reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  SHA1Final(digest.data(), &context);
  return load<ModelName>(reinterpret_cast<const char*>(digest.data()));
}

}  // namespace sardine::pack
