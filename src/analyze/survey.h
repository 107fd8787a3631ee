#pragma once

#include "analyze/tally.h"
#include "analyze/usage.h"
#include "analyze/value_meter.h"
#include "codec/templates/pattern_census.h"

namespace sardine::analyze {

// Goes over the keys once, and holds a tally and a sample for each pattern, in bounded memory. A pattern is a template
// that describes the names of similar keys.
class Survey {
 public:
  // Describes a key that is large enough to be reported on its own.
  struct Giant {
    std::string name;
    Type type;
    size_t redis_bytes;
  };
  // Holds the memory figures that one server reports.
  struct Node {
    std::string name;
    int64_t used_bytes;
    int64_t resident_bytes;
  };
  // Holds what the dump or the server says about itself.
  struct Source {
    std::string redis_version;
    std::string valkey_version;
    int64_t now_ms = 0;
    // This is the memory that the source counted for its data, or 0 if that is not known.
    int64_t data_bytes = 0;
    std::vector<Node> nodes;
  };

  // `sample_bytes` limits the size of all the samples together.
  Survey(Source source, size_t sample_bytes);
  Survey(const Survey&) = delete;
  Survey& operator=(const Survey&) = delete;
  // Makes the survey if it is null, and otherwise adds the source's figures. The first source's version and time count.
  static void add_source(std::unique_ptr<Survey>& survey, const Source& source, size_t sample_bytes);

  // Counts a key, and returns whether the sample wants its value.
  bool count(Bytes key);
  // Adds a key's value to its pattern's tally, and to the sample if that wants it. The key must have been counted,
  // whatever count() returned. `read` must give the value to the sink that it is called with.
  void measure(Bytes key, int64_t deadline, Encoding encoding, FunctionRef<void(rdb::ValueSink&)> read);
  // Records that a key, which has been counted, has a type that Sardine does not have. The figures leave it out.
  void note_foreign(Bytes key, Bytes type_name);

  const Source& source() const { return source_; }
  const RedisModel& model() const { return model_; }
  // Returns the few largest of the giant keys, with the largest first.
  const std::vector<Giant>& giants() const { return giants_; }
  // Returns up to `count` patterns, those that take the most memory first. If there are more, the last line sums all
  // the rest. Call it only once, since it merges tallies. The lines point into this survey. Unless `shows_keys` is
  // true, the patterns are masked, and those that then look alike are one.
  std::vector<PatternCensus<Tally>::Line> take_patterns(size_t count, bool shows_keys);

  Usage usage;

 private:
  // Records what the findings need of the value just measured: a string's hash code, a hash that is just past a
  // listpack limit, or a giant key.
  void note_waste(Tally& tally, Bytes key, bool has_deadline, Encoding encoding, size_t redis_bytes);
  // Shrinks the samples to below their limit, the largest first.
  void thin_samples();

  Source source_;
  RedisModel model_;
  ValueMeter meter_;
  size_t most_sample_bytes_;
  size_t sample_bytes_ = 0;
  // This sorts the keys into patterns, and holds each pattern's tally.
  PatternCensus<Tally> census_;
  std::vector<Giant> giants_;
};

}  // namespace sardine::analyze
