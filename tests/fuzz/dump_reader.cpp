// Any bytes must be refused or make values, and a value must be written and read back the same.
#include <cstdlib>

#include "persist/value_builder.h"
#include "persist/value_writer.h"
#include "rdb/reader.h"

namespace sardine {
namespace {

constexpr auto kNoPause = [](Bytes /*cell*/) {};

size_t written_size(Storage& storage, Bytes key, const Cell& cell, bool read_back) {
  rdb::Output out(/*compresses=*/read_back);
  ValueWriter writer(storage, cell.view(), key, rdb::kFieldDeadlineVersion);
  writer.write_rest(out);
  if (!read_back) return out.buffer().size();
  ValueBuilder builder(storage, kNoPause);
  builder.start(key);
  rdb::Input input(out.buffer().view());
  try {
    rdb::ValueReader(input, rdb::kFieldDeadlineVersion).read(writer.type(), builder);
  } catch (const rdb::Error&) {
    std::abort();
  }
  const Cell copy = builder.take();
  const size_t size = written_size(storage, key, copy, false);
  Any(storage, copy.view(), {}).discard();
  return input.at_end() ? size : 0;
}

}  // namespace
}  // namespace sardine

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace sardine;
  static Storage storage({.stress = true});
  if (size == 0) return 0;
  // The first byte chooses the header, which would take long to guess.
  const std::string file = (data[0] % 2 == 0 ? "REDIS0014" : "VALKEY080") + std::string(data + 1, data + size);
  rdb::Input input(file);
  try {
    rdb::Reader reader(input, {"AAAAAAAAA"});
    ValueBuilder builder(storage, kNoPause);
    while (const rdb::Reader::Key* key = reader.next_key()) {
      builder.start(key->name);
      reader.read_value(builder);
      const Cell value = builder.take();
      if (!value.empty() &&
          written_size(storage, key->name, value, true) != written_size(storage, key->name, value, false))
        std::abort();
      Any(storage, value.view(), {}).discard();
    }
  } catch (const rdb::Error&) {
    return 0;
  }
  return 0;
}
