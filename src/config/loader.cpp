#include "config/loader.h"

#include <fmt/core.h>
#include <glob.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <utility>

#include "base/ascii.h"
#include "base/split_words.h"
#include "config/directive.h"
#include "config/text_file.h"

namespace sardine::config {
namespace {

constexpr int kMaxIncludeDepth = 16;
constexpr Bytes kCommandLine = "command line";

using Line = std::vector<std::string>;

// Is thrown for an error whose message already names the file and line.
class PlacedError : public Error {
 public:
  using Error::Error;
};

// Returns the paths that a glob pattern matches, which may be none. A plain path is returned even if it does not exist,
// so that reading it fails.
std::vector<std::string> expand(const std::string& pattern) {
  if (pattern.find_first_of("*?[") == std::string::npos) return {pattern};
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

Line split_line(Bytes text, Bytes place) {
  std::optional<Line> line = split_words(text);
  if (!line) throw PlacedError(fmt::format("{}: unbalanced quotes", place));
  return std::move(*line);
}

// Turns command-line options into lines such as a config file has. An option's first value may itself start with "--".
// The exception is a bare --save, which means no save points.
std::vector<Line> group_options(std::span<const Bytes> arguments) {
  std::vector<Line> lines;
  const auto is_bare_save = [](const Line& line) { return line.size() == 1 && equals_ignoring_case(line[0], "save"); };
  for (const Bytes argument : arguments) {
    const bool awaits_value = !lines.empty() && lines.back().size() == 1 && !is_bare_save(lines.back());
    if (argument.starts_with("--") && !awaits_value) {
      lines.push_back(split_line(argument.substr(2), kCommandLine));
      if (lines.back().empty()) throw Error("command line: an option has no name");
    } else if (lines.empty()) {
      throw Error("command line: only options, such as --port 6379, may follow the config file");
    } else {
      lines.back().emplace_back(argument);
    }
  }
  for (Line& line : lines) {
    if (is_bare_save(line)) line.emplace_back();
  }
  return lines;
}

// Applies directives to the settings one line at a time, and follows `include` lines.
class Loader {
 public:
  explicit Loader(Settings defaults) : settings_(std::move(defaults)) {
    settings_.defaults = std::make_shared<const Settings>(settings_);
    settings_.dir = std::filesystem::current_path();
  }

  void read_file(const std::string& path) { read_lines(read_text(path), path); }

  void read_lines(Bytes text, Bytes source) {
    ConfigLine where = {.source = std::string(source)};
    for (const Bytes line : split_lines(text)) {
      ++where.number;
      if (!is_blank_or_comment(line)) apply(split_line(line, where.place()), where);
    }
  }

  void apply(Line line, const ConfigLine& where) {
    const std::string name = line[0];
    line.erase(line.begin());
    const std::string context = fmt::format("{}: '{}'", where.place(), name);
    try {
      if (equals_ignoring_case(name, "include")) {
        include(line);
      } else if (equals_ignoring_case(name, "user")) {
        if (line.empty()) throw Error("wrong number of arguments");
        settings_.users.push_back({line, where.source, where.number});
        if (depth_ > 0) settings_.included.emplace("user");
      } else if (equals_ignoring_case(name, "rename-command")) {
        if (line.size() != 2) throw Error("wrong number of arguments");
        settings_.renamed_commands.push_back({line, where.source, where.number});
      } else {
        set(name, line, context);
      }
    } catch (const PlacedError&) {
      throw;
    } catch (const Error& error) {
      throw PlacedError(fmt::format("{}: {}", context, error.what()));
    }
  }

  Settings finish() {
    if (!refusals_.empty()) throw Error(refusals_.front().second);
    return std::move(settings_);
  }

 private:
  void include(const Line& values) {
    if (values.size() != 1) throw Error("wrong number of arguments");
    ++depth_;
    if (depth_ > kMaxIncludeDepth) throw Error("files are nested too deeply; does one include itself?");
    for (const std::string& path : expand(values[0])) read_file(path);
    --depth_;
  }

  void set(Bytes name, const Line& values, Bytes context) {
    const Directive* directive = find_directive(name);
    if (directive == nullptr) throw Error("unknown directive");
    if (values.empty() || (values.size() > 1 && !directive->syntax.takes_many_words())) {
      throw Error("wrong number of arguments");
    }
    if (depth_ > 0) settings_.included.emplace(directive->name());
    if (directive->name() == "appendonly") settings_.appendonly_was_given = true;
    const bool is_dir = directive->name() == "dir";
    std::erase_if(refusals_, [&](const auto& refusal) { return refusal.first == directive; });
    try {
      if (directive->name() == "save") {
        add_save_points(*directive, values);
      } else {
        directive->set(settings_, join(values));
      }
      if (is_dir) enter(settings_.dir);
    } catch (const Unsupported& error) {
      refusals_.emplace_back(directive,
                             fmt::format("{}: {}. To run without, {}.", context, error.what(), remedy(*directive)));
    } catch (const Error& error) {
      if (!is_dir) throw;
      refusals_.emplace_back(directive, fmt::format("{}: {}", context, error.what()));
    }
  }

  // The first `save` line replaces the default, an empty one clears the list, and any other adds to it.
  void add_save_points(const Directive& save, const Line& values) {
    const std::string given = join(values);
    const bool adds = has_save_line_ && !given.empty();
    has_save_line_ = true;
    save.set(settings_, adds ? save.get(settings_) + " " + given : given);
  }

  static void enter(const std::string& folder) {
    std::error_code error;
    std::filesystem::current_path(folder, error);
    if (error) throw Error(error.message());
  }

  static std::string remedy(const Directive& directive) {
    if (directive.access == Access::kFileOnly) return "remove it";
    return fmt::format("remove it or add --{} \"{}\"", directive.name(), directive.initial);
  }

  Settings settings_;
  // These errors are reported only at the end, so that `--rdma-port 0` or `--dir` can overrule a file.
  std::vector<std::pair<const Directive*, std::string>> refusals_;
  int depth_ = 0;
  bool has_save_line_ = false;
};

void fit_to_cluster(Settings& settings) {
  if (!settings.replicaof.empty()) throw Error("replicaof is not allowed in cluster mode: use CLUSTER REPLICATE");
  if (settings.cluster_databases > 1) throw Error("cluster-databases must be 1: a Cluster of Sardine has one database");
  if ((settings.tls_cluster ? settings.tls_port : settings.port) == 0) {
    throw Error(settings.tls_cluster ? "tls-cluster needs a tls-port" : "cluster mode needs a port, or tls-cluster");
  }
  settings.databases = 1;
}

}  // namespace

Settings load(std::span<const Bytes> arguments, Settings defaults) {
  Loader loader(std::move(defaults));
  std::string config_file;
  if (!arguments.empty() && !arguments.front().starts_with('-')) {
    const std::string path(arguments.front());
    if (!path.empty()) config_file = std::filesystem::absolute(path).lexically_normal();
    loader.read_file(path);
    arguments = arguments.subspan(1);
  }
  if (!arguments.empty() && (arguments.front() == "-" || arguments.back() == "-")) {
    loader.read_lines(read_text(stdin, "standard input"), "standard input");
    arguments = arguments.front() == "-" ? arguments.subspan(1) : arguments.first(arguments.size() - 1);
  }
  for (Line& line : group_options(arguments)) loader.apply(std::move(line), {.source = std::string(kCommandLine)});

  Settings settings = loader.finish();
  settings.config_file = config_file;
  if (settings.cluster_enabled) fit_to_cluster(settings);
  return settings;
}

}  // namespace sardine::config
