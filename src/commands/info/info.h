#pragma once

#include <fmt/core.h>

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
    line(fmt::format("{}:{}", name, value));
  }

  // Returns the text so far. The view is good until more is added.
  Bytes view() const { return text_; }

 private:
  void line(Bytes text);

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
