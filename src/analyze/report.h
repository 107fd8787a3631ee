// Holds the result of an analysis, and formats it as a table, as JSON or as HTML. A report's texts are printable UTF-8,
// and hold no value from the data.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"

namespace sardine::analyze {

// Holds the figures for one pattern of keys, or for all keys together.
struct Line {
  double share_with_deadline() const { return keys == 0 ? 0 : keys_with_deadline / static_cast<double>(keys); }

  std::string pattern;
  std::string type;
  size_t keys = 0;
  double keys_with_deadline = 0;
  // These are the memory that the keys take today, would take in sardine-server, and would take through the gateway.
  double redis_bytes = 0;
  double sardine_bytes = 0;
  double gateway_bytes = 0;
  // If the client compresses the values, this is what they would take in sardine-server if it did not.
  std::optional<double> sardine_bytes_uncompressed;
};

// Describes one cause of wasted memory, and its remedy.
struct Finding {
  Bytes kind;  // A fixed identifier for the JSON output, such as "giant_key".
  // This is the key, pattern, type or server that the finding is about.
  std::string subject;
  std::string problem;
  std::string fix;
};

// Says whether the application could switch as it is, and to what.
struct Verdict {
  // Holds what stands in the way of one kind of switch.
  struct Way {
    bool is_open() const { return obstacles.empty(); }

    std::vector<std::string> obstacles;                // Each is a sentence.
    std::map<std::string, uint64_t> lacking_commands;  // With their calls.
  };

  Way server;
  Way gateway;
  // This is true if the source has keys or commands that a gateway serves only by passing them through.
  bool gateway_needs_pack = false;
  bool knows_commands = false;  // It is false if all the sources are dumps.
  std::map<std::string, uint64_t> foreign_keys;
  // These describe a machine for sardine-server.
  double memory_bytes = 0;
  double disk_bytes = 0;
  int cores = 0;
  int primaries = 0;  // The command threads that the load needs.
};

// Holds all that an analysis prints.
struct Report {
  std::vector<Line> patterns;
  Line total;
  std::vector<Finding> findings;
  Verdict verdict;
};

inline constexpr Bytes kMethodNote =
    "The packed figures come from running Sardine's store and codec on a sample. The gateway packs strings and small "
    "hashes; other keys are counted as they are today. Without --show-keys, a * may also hide a name.";

// Returns the key for display, with escapes for whatever could mislead a terminal or a reader. A long key is cut short.
std::string key_text(Bytes key);
// Returns a size in decimal units, such as "1.5 MB".
std::string size_text(double bytes);
// Returns a number with its digits in groups, such as "12,345".
std::string count_text(size_t count);
// Returns a comparison of two sizes, such as "9.1x smaller" or "about the same".
std::string gain_text(double before, double after);

// Returns the verdict in words. Each paragraph is a conclusion, and then its reasons.
std::vector<std::vector<std::string>> verdict_text(const Report& report);

std::string as_table(const Report& report);
std::string as_json(const Report& report);
std::string as_html(const Report& report);

}  // namespace sardine::analyze
