#include "base/progress_bar.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/clock.h"

namespace sardine {
namespace {

constexpr size_t kWidth = 30;
constexpr double kSecondsBetweenLines = 5;
constexpr double kSecondsBetweenBars = 0.1;
constexpr Bytes kClearLine = "\r\x1b[K";

}  // namespace

ProgressBar::ProgressBar(Bytes unit)
    : unit_(unit),
      is_terminal_(isatty(STDERR_FILENO) != 0),
      started_us_(SystemClock().steady_us()),
      next_seconds_(is_terminal_ ? 0 : kSecondsBetweenLines) {}

ProgressBar::~ProgressBar() {
  if (is_terminal_) std::fputs(kClearLine.data(), stderr);
}

double ProgressBar::seconds() const { return static_cast<double>(SystemClock().steady_us() - started_us_ + 1) / 1e6; }

void ProgressBar::update(uint64_t count, std::optional<double> share) {
  const double elapsed = seconds();
  if (elapsed < next_seconds_) return;
  next_seconds_ = elapsed + (is_terminal_ ? kSecondsBetweenBars : kSecondsBetweenLines);
  std::string line = fmt::format("{} {}, {:.0f} a second", count, unit_, static_cast<double>(count) / elapsed);
  if (share) {
    const double done = std::clamp(*share, 0.0, 1.0);
    line = fmt::format("[{:-<{}}] {:3.0f}%  {}", std::string(static_cast<size_t>(done * kWidth), '#'), kWidth,
                       100 * done, line);
  }
  const Bytes before = is_terminal_ ? kClearLine : "";
  const Bytes after = is_terminal_ ? "" : "\n";
  std::fputs(fmt::format("{}{}{}", before, line, after).c_str(), stderr);
}

}  // namespace sardine
