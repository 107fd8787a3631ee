#pragma once

#include "bus/environment.h"
#include "bus/topology.h"
#include "config/settings.h"
#include "persist/file_system.h"

namespace sardine::cluster {

// Holds this server's claim on nodes.conf, and reads and replaces that file.
class ConfigFile {
 public:
  // Throws std::runtime_error if another server is using the file.
  ConfigFile(const Settings& settings, FileSystem& files);

  // Returns the saved topology, or that of a new node if there is none. Throws std::runtime_error, with the line, if
  // the file is damaged.
  bus::Topology load(bool uses_tls, Random& random) const;
  // Returns whether it worked, and logs the reason if not.
  bool save(Bytes text, bus::Durability durability);
  // Returns why the last save failed, or an empty string.
  const std::string& error() const { return error_; }

 private:
  FileSystem& files_;
  std::string path_;
  std::string folder_;
  std::unique_ptr<File> claim_;
  std::string error_;
};

}  // namespace sardine::cluster
