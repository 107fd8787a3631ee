#include "commands/string/string_condition.h"

#include <fmt/core.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

namespace sardine {
namespace {

constexpr size_t kDigestChars = 16;

// Calls `visit` with each offset and part in turn, so that a long string is never in memory whole.
template <class Visitor>
void for_each_part(const String& value, Visitor visit) {
  Scratch scratch;
  if (!value.is_long()) return visit(0, value.read(scratch));
  for (size_t offset = 0; offset < value.size(); offset += Buffer::kWindowBytes) {
    visit(offset, value.read(offset, Buffer::kWindowBytes, scratch));
  }
}

bool equals(const String& value, Bytes text) {
  bool is_equal = value.size() == text.size();
  if (is_equal) {
    for_each_part(value,
                  [&](size_t offset, Bytes part) { is_equal = is_equal && text.substr(offset, part.size()) == part; });
  }
  return is_equal;
}

std::string digest_of(const String& value) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  for_each_part(value, [&](size_t, Bytes part) { XXH3_64bits_update(&state, part.data(), part.size()); });
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

void delete_if(Call& c, Edit<Any>& value, bool is_wanted) {
  c.reply.flag(is_wanted);
  if (!is_wanted) return;
  value->discard();
  value.changed(event::kDel);
  c.effect({"DEL", value.key()});
}

}  // namespace

bool StringCondition::take(Args& args) {
  for (const Bytes keyword : {"ifeq", "ifne", "ifdeq", "ifdne"}) {
    if (!args.take(keyword, 1)) continue;
    if (*this && keyword_ != keyword) throw_syntax_error();
    keyword_ = keyword;
    operand_ = args.next();
    return true;
  }
  return false;
}

bool StringCondition::holds_for(const String& value) const {
  const bool wants_equal = keyword_.ends_with("eq");
  if (!value) return !wants_equal;
  if (!keyword_.starts_with("ifd")) return equals(value, operand_) == wants_equal;
  if (operand_.size() != kDigestChars) throw CommandError("ERR must be exactly 16 hexadecimal characters");
  return equals_ignoring_case(operand_, digest_of(value)) == wants_equal;
}

void digest(Call& c) {
  const auto value = c.db.find<String>(c.args.next());
  if (!value) return c.reply.null();
  c.reply.bulk(digest_of(value));
}

void delex(Call& c) {
  if (c.args.size() != 1 && c.args.size() != 3) return c.fail(wrong_arity_message(c.command.name));
  auto value = c.db.edit<Any>(c.args.next());
  if (!value || c.args.empty()) return delete_if(c, value, static_cast<bool>(value));
  if (value->type() != Type::kString) {
    return c.fail("ERR Key should be of string type if conditions are specified");
  }
  StringCondition condition;
  if (!condition.take(c.args)) return c.fail("ERR Invalid condition. Use IFEQ, IFNE, IFDEQ, or IFDNE");
  delete_if(c, value, condition.holds_for(String(c.keyspace.storage, value->cell(), value.key())));
}

void delifeq(Call& c) {
  auto value = c.db.edit<Any>(c.args.next());
  if (value && value->type() != Type::kString) return c.fail(kWrongType);
  delete_if(c, value, value && equals(String(c.keyspace.storage, value->cell(), value.key()), c.args.next()));
}

}  // namespace sardine
