// The bytes here are what Sardine 0.1.0 writes. Gateways of that version share backends with later ones, so they must
// never change.
#include <gtest/gtest.h>

#include "base/random.h"
#include "hex.h"
#include "pack/format_v1/payload.h"
#include "pack/format_v1/skeleton.h"

namespace sardine::pack {
namespace {

// It covers every coding and every placeholder that format 1 has.
RowModel model_of_every_coding() {
  std::vector<Column::Coding> templates;
  for (const Bytes example :
       {"id-12345", "12.50", "2024-02-03", "04:05:06", "2024-02-03T04:05:06Z", "00123", "deadbeef01", "DEADBEEF01",
        "123e4567-e89b-12d3-a456-426614174000", "123E4567-E89B-12D3-A456-426614174000", "aB3dE5gH7jK9mN1p-_",
        "aB3dE5gH7jK9mN1p+/", "7 of 9"}) {
    Scratch skeleton;
    infer_skeleton(example, skeleton);
    templates.push_back({Column::Coding::kTemplate, std::string(skeleton.view()), 2, 3});
  }
  const std::vector<Token> tokens = {Token("the "), Token("quick "), Token("brown fox"), Token(" jumps over the "),
                                     Token("og")};
  const std::vector<Bytes> items(50, "the quick brown fox jumps over the lazy dog");
  std::vector<Column> columns;
  columns.emplace_back("state", std::vector<std::string>{"open", "", "closed"}, std::vector<Column::Coding>{}, nullptr);
  columns.emplace_back("typed", std::vector<std::string>{}, std::move(templates), nullptr);
  columns.emplace_back("", std::vector<std::string>{},
                       std::vector<Column::Coding>{{Column::Coding::kTokens, "", 4, 8}, {Column::Coding::kRaw}},
                       std::make_unique<HuffmanTokens>(TokenModel(tokens), items));
  return RowModel(std::move(columns));
}

std::string bytes_of(const RowModel& model) {
  Buffer bytes;
  model.write(bytes);
  return std::string(bytes.view());
}

// Returns the payload after the model's name, once it has checked that the payload reads back.
std::string payload_of(const Item& item, Form expected_form) {
  const std::string bytes = bytes_of(model_of_every_coding());
  const StoredModel stored = {model_name_of(bytes), bytes, RowModel::read(bytes)};
  Buffer payload;
  EXPECT_EQ(encode_payload(item, &stored, payload), expected_form);
  Item read;
  decode_payload(
      {.form = expected_form, .payload = payload.view()}, [&](ModelName) -> const StoredModel& { return stored; },
      read);
  EXPECT_EQ(read.bytes, item.bytes);
  return hex(payload.view().substr(expected_form == Form::kInteger ? 0 : sizeof(ModelName)));
}

Item row_of(std::initializer_list<std::pair<Bytes, Bytes>> fields) {
  Item row = {.kind = Item::Kind::kRow};
  for (const auto& [name, value] : fields) row.add_field(name, value);
  return row;
}

TEST(ModelFormat, AModelIsWrittenAsReleased) {
  const std::string bytes = bytes_of(model_of_every_coding());
  EXPECT_EQ(bytes.size(), 2498U);
  EXPECT_EQ(model_name_of(bytes), 0x1b95984dU);
  EXPECT_EQ(bytes_of(*RowModel::read(bytes)), bytes);
}

TEST(ModelFormat, EveryPlaceholderIsWrittenAsReleased) {
  const std::pair<Bytes, Bytes> cases[] = {
      {"id-987654321", "03b168de3a"},
      {"99.99", "050f27"},
      {"1999-12-31", "09972b"},
      {"23:59:58", "0e7e5101"},
      {"2031-07-08T09:10:11Z", "137328db75"},
      {"00007", "140107"},
      {"0123456789", "18050123456789"},
      {"abcdef0123", "1805abcdef0123"},
      {"ABCDEF0123", "1c05abcdef0123"},
      {"00112233-4455-6677-8899-aabbccddeeff", "201000112233445566778899aabbccddeeff"},
      {"00112233-4455-6677-8899-AABBCCDDEEFF", "241000112233445566778899aabbccddeeff"},
      {"zZ0-_zZ0-_zZ0-_zZ0", "280e7346fbff9cd1fe3f67b4ffcf190d"},
      {"zZ0+/zZ0+/zZ0+/zZ0", "2c0e7346fbff9cd1fe3f67b4ffcf190d"},
      {"300 of 70000", "3005ac02701101"},
      {"fits none", "ff0966697473206e6f6e65"},
  };
  for (const auto& [text, expected] : cases) {
    EXPECT_EQ(payload_of(row_of({{"state", "closed"}, {"typed", text}}), Form::kModelledRow),
              "02" + std::string(expected));
  }
}

TEST(ModelFormat, OddRowsTokensAndIntegersAreWrittenAsReleased) {
  EXPECT_EQ(payload_of(row_of({{"typed", "id-1"}, {"other", "x"}, {"state", "open"}}), Form::kModelledRow),
            "fd01000101fe056f74686572ff0178fd0001");
  Item text = {.kind = Item::Kind::kString};
  text.bytes = "the lazy dog jumps over the quick brown fox!";
  EXPECT_EQ(payload_of(text, Form::kModelledText), "fd0204b4265074f138af");
  text.bytes = "-300";
  text.deadline = 5;
  EXPECT_EQ(payload_of(text, Form::kInteger), "5702");
}

TEST(ModelFormat, AnUnknownVersionIsAnError) {
  const std::string bytes = bytes_of(model_of_every_coding());
  for (const std::string& unknown : {'\0' + bytes, '\x65' + bytes.substr(1), bytes + '\0', bytes.substr(0, 2000)}) {
    EXPECT_THROW(RowModel::read(unknown), Error);
  }
  for (int flags = 248; flags < 256; ++flags) {
    const std::string record = static_cast<char>(flags) + std::string(20, 'x');
    EXPECT_FALSE(Record::is_large_row(record));
    EXPECT_THROW(Record::parse(record, false), Error);
  }
}

TEST(ModelFormat, AChangedModelIsRefusedOrSafeToUse) {
  const std::string bytes = bytes_of(model_of_every_coding());
  Random random(1);
  size_t refused = 0;
  for (int attempt = 0; attempt < 3000; ++attempt) {
    std::string changed = bytes;
    changed[random.below(changed.size())] = static_cast<char>(random.next());
    try {
      const StoredModel stored = {0, changed, RowModel::read(changed)};
      Buffer payload;
      payload.append_zeros(sizeof(ModelName));
      payload.append("\xfd");
      payload.append_byte(static_cast<uint8_t>(random.below(3)));
      payload.append_byte(static_cast<uint8_t>(random.below(50)));
      for (size_t left = random.below(6); left > 0; --left) payload.append_byte(static_cast<uint8_t>(random.below(5)));
      Item read;
      decode_payload(
          {.form = Form::kModelledRow, .payload = payload.view()},
          [&](ModelName) -> const StoredModel& { return stored; }, read);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_TRUE(refused > 0 && refused < 3000);
}

}  // namespace
}  // namespace sardine::pack
