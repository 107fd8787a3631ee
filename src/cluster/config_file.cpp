#include "cluster/config_file.h"

#include <fmt/core.h>

#include <filesystem>

#include "base/log.h"
#include "bus/nodes_file.h"
#include "config/text_file.h"

namespace sardine::cluster {

ConfigFile::ConfigFile(const Settings& settings, FileSystem& files) : files_(files) {
  const std::filesystem::path path = std::filesystem::path(settings.dir) / settings.cluster_config_file;
  path_ = path;
  folder_ = path.parent_path();
  claim_ = files.claim(folder_, path.filename().string());
  if (!claim_) {
    throw std::runtime_error(
        fmt::format("another server is using {}. Give each node its own `dir` or cluster-config-file", path_));
  }
}

bus::Topology ConfigFile::load(bool uses_tls, Random& random) const try {
  if (files_.status(path_)) {
    if (auto saved = bus::parse_nodes_file(config::read_text(path_), uses_tls)) return std::move(*saved);
  }
  return {bus::random_id(random), bus::random_id(random)};
} catch (const bus::BadNodesFile& error) {
  throw std::runtime_error(fmt::format("{}, line {}: {}", path_, error.line, error.what()));
}

bool ConfigFile::save(Bytes text, bus::Durability durability) try {
  const bool syncs = durability == bus::Durability::kSynced;
  const std::string draft_path = path_ + ".tmp";
  const std::unique_ptr<File> draft = files_.open(draft_path, FileSystem::Mode::kReplace);
  draft->append(text);
  if (syncs) draft->sync();
  files_.rename(draft_path, path_);
  if (syncs) files_.sync_folder(folder_);
  error_.clear();
  return true;
} catch (const std::system_error& error) {
  if (error_.empty())
    log::warning(fmt::format("This node can neither vote nor be elected until {} is saved: {}", path_, error.what()));
  error_ = error.what();
  return false;
}

}  // namespace sardine::cluster
