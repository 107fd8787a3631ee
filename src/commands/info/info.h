#pragma once

#include <fmt/format.h>

#include "engine/call.h"

namespace sardine {

// Builds the text of an INFO reply.
class InfoText {
 public:
  // Starts a section with a "# title" line.
  void section(Bytes title);

  // Adds a "name:value" line.
  template <class Value>
  void field(Bytes name, const Value& value) {
    const size_t start = text_.size();
    text_.append(name).push_back(':');
    if constexpr (std::is_integral_v<Value> && sizeof(Value) > 1) {
      const fmt::format_int digits(value);
      text_.append(digits.data(), digits.size());
    } else {
      fmt::format_to(std::back_inserter(text_), "{}", value);
    }
    end_line(start);
  }

  // Returns the text so far. The view is good until more is added.
  Bytes view() const { return text_; }

 private:
  // Ends the line that starts at this offset.
  void end_line(size_t start);

  std::string text_;
};

// Each of these writes the fields of one section of INFO, except that the event loop's fields are only a part of Stats.
void write_command_stats(const Call& c, InfoText& out);
void write_latency_stats(const Call& c, InfoText& out);
void write_event_loop_stats(const Call& c, InfoText& out);
void write_debug_info(const Call& c, InfoText& out);
void write_compression_info(const Call& c, InfoText& out);
void write_persistence_info(const Call& c, InfoText& out);
void write_replication_info(const Call& c, InfoText& out);
// Writes the fields about scripts and functions in the Memory section.
void write_scripting_info(const Call& c, InfoText& out);

}  // namespace sardine
