#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/bytes.h"

namespace sardine::resp {

// Finds where replies end in a stream, in linear time however the stream is split.
class ReplyScanner {
 public:
  // Returns the size of the reply at the start of `input`, once all of it is there. Until then it returns nothing, and
  // must be called again with the same input, extended. Throws std::runtime_error if the input is not RESP2 or RESP3.
  std::optional<size_t> scan(Bytes input);

 private:
  size_t scanned_ = 0;        // This many bytes of the current reply have been checked.
  uint64_t values_left_ = 1;  // This counts the values, nested ones included, that are known to be still to come.
};

// Gives a view of one whole reply that ReplyScanner has accepted. The reply's bytes must outlive it and the views that
// it returns. A default Reply is a null.
class Reply {
 public:
  Reply() = default;
  explicit Reply(Bytes raw) : raw_(raw) {}

  // Returns the size of the whole reply in bytes.
  size_t size() const { return raw_.size(); }
  Bytes raw() const { return raw_; }
  // Returns the reply's first byte, such as '$' or '*'.
  char type() const { return raw_[0]; }
  bool is_error() const { return type() == '-'; }
  bool is_error(Bytes code) const { return is_error() && raw_.substr(1).starts_with(code); }
  bool is_null() const { return ((type() == '$' || type() == '*') && raw_[1] == '-') || type() == '_'; }

  // Returns the text of a string, a status, an error or an integer. For an array or a null, the result is empty.
  Bytes text() const;
  // Returns the text as an integer, or 0 if it is not one.
  int64_t integer() const;
  // Returns the elements of an array or a push. Any other reply has none.
  std::vector<Reply> elements() const;
  // For an array of names and values in turn, returns the value with this name, or a null if there is none.
  Reply field(Bytes name) const;

 private:
  Bytes raw_ = "$-1\r\n";
};

// Returns the value of a field in INFO's text, as a view into `info`. The result is empty if there is no such field.
Bytes info_field(Bytes info, Bytes name);
// Returns a field of INFO's text as a number, which is 0 if there is no such field.
int64_t info_number(Bytes info, Bytes name);
// These return whether the section "keyspace" of INFO's text counts any key with a TTL, or any hash with TTLs on its
// fields. They return nothing if it does not say.
std::optional<bool> info_has_deadlines(Bytes info);
std::optional<bool> info_has_field_deadlines(Bytes info);
// Returns the number of keys in each database that INFO's text lists.
std::map<int, uint64_t> info_key_counts(Bytes info);

}  // namespace sardine::resp
