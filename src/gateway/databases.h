#pragma once

#include <map>

#include "gateway/backend.h"

namespace sardine::gateway {

// Holds a Backend for each database that clients have selected. A database other than the first is opened when it is
// first selected, and has a namespace of its own with the same patterns.
class Databases {
 public:
  // Opens the database that the URL names, which clients know as number 0. Throws what open_layout() does.
  Databases(const Options& options, Fibers& fibers, ScratchEngine& scratch_engine);

  Backend& first() { return *first_; }
  // Returns whether clients can select other databases.
  bool has_others() const;
  // The database must be open.
  Backend& at(size_t number) { return number == 0 ? *first_ : *open_.at(number); }
  const std::map<size_t, std::unique_ptr<Backend>>& all() const { return open_; }
  // Opens a database unless it is open. Throws what open_layout() does.
  void open(size_t number);

 private:
  Options options_;
  Fibers& fibers_;
  ScratchEngine& scratch_engine_;
  std::map<size_t, std::unique_ptr<Backend>> open_;
  Backend* first_;
};

}  // namespace sardine::gateway
