#pragma once

#include <string>

#include "config/settings.h"

namespace sardine {

// Gives the paths at which the settings put the files. Temporary names are fixed, so that crashes cannot pile up files.
struct Paths {
  explicit Paths(const Settings& settings)
      : folder(settings.dir),
        dump(folder + "/" + settings.dbfilename),
        temporary_dump(folder + "/temp-" + settings.dbfilename),
        single_file_log(folder + "/" + settings.appendfilename),
        log_folder(folder + "/" + settings.appenddirname),
        manifest(in_log_folder(settings.appendfilename + ".manifest")),
        dump_record(in_log_folder("last-" + settings.dbfilename + ".txt")),
        temporary_manifest(in_log_folder("temp-" + settings.appendfilename + ".manifest")),
        temporary_base(in_log_folder("temp-" + settings.appendfilename + ".base.rdb")) {}

  // Returns the name by which FileSystem::claim() knows a file. The path must start with `folder`.
  std::string relative(const std::string& path) const { return path.substr(folder.size()); }
  std::string in_log_folder(const std::string& name) const { return log_folder + "/" + name; }

  std::string folder;
  std::string dump;
  std::string temporary_dump;
  std::string single_file_log;  // The log in the form that Redis wrote before 7.0.
  std::string log_folder;
  std::string manifest;
  std::string dump_record;
  std::string temporary_manifest;
  std::string temporary_base;
};

}  // namespace sardine
