// Any bytes must be decoded or refused without a fault, and what is decoded must be encoded to the same effect.
#include <cstdlib>

#include "../unit/sample_bus_message.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sardine;
  using namespace sardine::bus;
  if (size == 0) return 0;
  const Bytes input(reinterpret_cast<const char*>(data), size);
  std::string bytes(input);
  // Random bytes would seldom get past the header. So most inputs are edits to a real message, of an offset and a byte
  // each. The offsets skip the slots, which are most of it and can have any value.
  if (const size_t type = data[0] % 16; type < kMessageNames.size()) {
    constexpr size_t kSlotsOffset = 80;
    bytes = encode(sample_message(static_cast<MessageType>(type)), false);
    for (size_t at = 1; at + 3 <= size; at += 3) {
      const size_t offset = load<uint16_t>(&input[at]) % (bytes.size() - SlotSet::kBytes);
      bytes[offset < kSlotsOffset ? offset : offset + SlotSet::kBytes] = input[at + 2];
    }
  }
  std::optional<Message> message;
  try {
    const std::optional<size_t> whole = message_size(bytes, 1000);
    if (whole && *whole <= bytes.size()) message = decode(Bytes(bytes).substr(0, *whole), false);
  } catch (const MalformedMessage&) {
    return 0;
  }
  if (!message) return 0;
  if (message->extensions == Extensions()) message->extensions.reset();
  const std::string again = encode(*message, false);
  if (decode(again, false) != message) std::abort();
  return 0;
}
