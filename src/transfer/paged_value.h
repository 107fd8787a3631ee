#pragma once

#include "client/batch.h"
#include "rdb/value_reader.h"
#include "types/object.h"

namespace sardine::transfer {

// Fetches a value from a server a page at a time. A page here is the reply to one request.
class PagedValue {
 public:
  // Returns a reader for the key, or nothing if `type_name`, the server's reply to TYPE, is not one of Sardine's types.
  // `key` must outlive the result.
  static std::optional<PagedValue> of(Bytes key, Bytes type_name);

  Type type() const { return type_; }
  // Makes a hash's fields come with their deadlines, at the cost of a second request for each page.
  void want_field_deadlines() { wants_field_deadlines_ = true; }

  // Adds the request for the next page to the batch.
  void ask(client::Batch& batch) const;
  // Gives the contents of the reply to ask() to the sink, and returns how much work the page was, in elements. A
  // WRONGTYPE error ends the value, and any other error reply throws std::runtime_error. Of a stream, only the entries
  // are read.
  size_t take(resp::Reply page, rdb::ValueSink& sink);
  bool is_done() const { return is_done_ && held_names_.empty(); }

 private:
  PagedValue(Bytes key, Type type) : key_(key), type_(type), cursor_(type == Type::kStream ? "-" : "0") {}

  // These give the sink a reply to LRANGE or XRANGE, and to one of the SCAN commands. They return its count of
  // elements.
  size_t take_range(std::span<const resp::Reply> elements, rdb::ValueSink& sink);
  size_t take_scan(std::span<const resp::Reply> page, rdb::ValueSink& sink);
  // Gives the sink the fields that were held back, with the deadlines in a reply to HPEXPIRETIME.
  void take_deadlines(std::span<const resp::Reply> deadlines, rdb::ValueSink& sink);
  // Gives the sink one stream entry, and moves the cursor past it.
  void take_entry(std::span<const resp::Reply> entry, rdb::ValueSink& sink);

  Bytes key_;
  Type type_;
  // These say where the next page starts: the cursor for a scan or a stream, and the offset for a string or a list.
  std::string cursor_;
  size_t offset_ = 0;
  // The first page is small, because the size of the elements is not yet known.
  size_t page_elements_ = 16;
  bool is_done_ = false;
  bool wants_field_deadlines_ = false;
  // These are the fields of the last page, until their deadlines are known.
  std::vector<std::string> held_names_;
  std::vector<std::string> held_values_;
};

}  // namespace sardine::transfer
