#include "base/log.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <ctime>
#include <system_error>

#include "base/ascii.h"

namespace sardine::log {
namespace {

std::string file_path;
Level least_level = Level::kNotice;

// The file is opened for each line, so that it can be rotated without telling the server.
bool append(const std::string& path, Bytes text) {
  if (path.empty()) return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0;
  std::FILE* file = std::fopen(path.c_str(), "a");
  if (file == nullptr) return false;
  std::fwrite(text.data(), 1, text.size(), file);
  return std::fclose(file) == 0;
}

std::string timestamp() {
  timespec now{};
  clock_gettime(CLOCK_REALTIME, &now);
  tm local{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%d %b %Y %H:%M:%S", localtime_r(&now.tv_sec, &local));
  return fmt::format("{}.{:03}", text.data(), now.tv_nsec / 1'000'000);
}

}  // namespace

void send_to(const std::string& path) {
  if (!append(path, "")) throw std::system_error(errno, std::generic_category(), "cannot write the log file " + path);
  file_path = path;
}

void set_level(Bytes name) {
  constexpr std::array<Bytes, 4> kNames = {"debug", "verbose", "notice", "warning"};
  least_level = static_cast<Level>(std::ranges::find(kNames, name) - kNames.begin());
}

bool shows(Level level) { return level >= least_level; }

// The line has Redis's layout, which log collectors already parse.
void write(Level level, Bytes text) {
  if (!shows(level)) return;
  const char mark = ".-*#"[static_cast<size_t>(level)];
  append(file_path, fmt::format("{}:M {} {} {}\n", getpid(), timestamp(), mark, printable(text)));
}

bool is_printable(Bytes text) { return std::ranges::none_of(text, is_control); }

std::string printable(Bytes text) {
  std::string result;
  for (const char c : text) {
    if (is_control(c)) {
      result += fmt::format("\\x{:02x}", static_cast<uint8_t>(c));
    } else {
      result += c;
    }
  }
  return result;
}

}  // namespace sardine::log
