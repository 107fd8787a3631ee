#include <fmt/core.h>
#include <link.h>
#include <malloc.h>
#include <sys/mman.h>

#include <csignal>

#include "base/version.h"
#include "config/loader.h"
#include "server/process.h"
#include "server/server.h"

namespace sardine {
namespace {

constexpr Bytes kUsage = R"(Usage: sardine-server [redis.conf] [--name value...]... [-]
       sardine-server --version | --help

Any directive of redis.conf can be given as an option, and overrules the file.
With "-", directives are also read from standard input.

Examples:
  sardine-server                              serve 127.0.0.1 and ::1 on port 6379
  sardine-server --port 7000 --requirepass secret
  sardine-server /etc/redis/redis.conf --loglevel verbose
  echo 'maxclients 100' | sardine-server -
)";

// Left alone, glibc raises its threshold to the largest block ever freed, and from then on keeps such blocks.
constexpr int kMmapThresholdBytes = 256 * 1024;

// The first segment of each program and library holds the tables that the dynamic linker reads. They are not needed
// once everything is bound, and would count against maxmemory. The kernel reads them in again if they are.
void drop_linker_tables() {
  const auto drop = [](dl_phdr_info* object, size_t /*size*/, void* /*data*/) {
    for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (segment.p_type != PT_LOAD || segment.p_offset != 0 || segment.p_flags != PF_R) continue;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): The linker gives addresses as integers.
      madvise(reinterpret_cast<void*>(object->dlpi_addr + segment.p_vaddr), segment.p_memsz, MADV_DONTNEED);
    }
    return 0;
  };
  dl_iterate_phdr(drop, nullptr);
}

void start_log(const Settings& settings) {
  // Absolute, since CONFIG SET can change the working directory.
  if (!settings.logfile.empty()) log::send_to(std::filesystem::absolute(settings.logfile));
  log::set_level(settings.loglevel);
  log::notice(fmt::format("Sardine {} is starting, PID: {}", sardine_version(), getpid()));
}

void serve(Bytes program, const Settings& settings) {
  start_log(settings);
  if (settings.set_proc_title) set_process_title(program, settings);
  Server server(settings);
  // Before the fork, so that a port in use is reported to whoever started the server.
  server.listen();
  drop_linker_tables();
  if (settings.daemonize && !is_supervised(settings)) server.daemonize();
  {
    const PidFile pid_file(settings.pidfile);
    try {
      server.load();
    } catch (const std::runtime_error& error) {
      if (!settings.logfile.empty()) log::warning(error.what());
      throw;
    }
    server.run();
  }
  log::notice("Sardine has stopped");
#ifdef NDEBUG
  // The kernel frees a large data set far sooner than destructors would. Checked builds run them, to show up leaks.
  std::_Exit(EXIT_SUCCESS);
#endif
}

void run(Bytes program, std::span<const Bytes> arguments) {
  const Bytes first = arguments.empty() ? "" : arguments[0];
  if (first == "--help" || first == "-h") {
    fmt::print("{}", kUsage);
  } else if (first == "--version" || first == "-v") {
    fmt::print("Sardine server v={} redis_version={}\n", sardine_version(), kRedisVersion);
  } else {
    Settings defaults;
    defaults.maxmemory = default_maxmemory();
    defaults.io_threads = default_io_threads();
    serve(program, config::load(arguments, std::move(defaults)));
  }
}

}  // namespace
}  // namespace sardine

int main(int argc, char** argv) {
  mallopt(M_MMAP_THRESHOLD, sardine::kMmapThresholdBytes);
  // A heap for each training thread would keep memory that malloc_trim() cannot reach.
  mallopt(M_ARENA_MAX, 1);
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGHUP, SIG_IGN);
  argv = uv_setup_args(argc, argv);
  try {
    sardine::run(argv[0], std::vector<sardine::Bytes>(argv + 1, argv + argc));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "sardine-server: %s\n", sardine::log::printable(error.what()).c_str());
    return EXIT_FAILURE;
  }
}
