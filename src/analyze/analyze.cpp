#include "analyze/analyze.h"

#include <fmt/os.h>

#include <filesystem>

#include "analyze/findings.h"
#include "analyze/server_estimate.h"
#include "analyze/sources.h"
#include "base/progress_bar.h"
#include "types/any.h"

namespace sardine::analyze {
namespace {

// Returns the factor by which modelled sizes are corrected. The server's own count reflects its allocator and its
// version, but may include much that is not data. So the count corrects the model only where the two are near.
double correction(double modelled_bytes, int64_t counted_bytes) {
  constexpr double kNear = 1.4;
  constexpr double kLeastBytes = 5e6;
  const double ratio = static_cast<double>(counted_bytes) / std::max(1.0, modelled_bytes);
  return modelled_bytes >= kLeastBytes && ratio < kNear && ratio > 1 / kNear ? ratio : 1;
}

// Returns the name of the type that all the pattern's keys have, "mixed" if they differ, or "other" if none was read.
Bytes type_text(const Tally& tally) {
  if (tally.types.empty()) return "other";
  if (tally.types.size() > 1) return "mixed";
  return type_name(*tally.types.begin());
}

Report report_on(Survey& survey, size_t pattern_count) {
  const auto patterns = survey.take_patterns(pattern_count);
  Report report = {.total = {"(total)"}};
  std::vector<GatewayEstimate> gateways;
  double modelled_bytes = 0;
  double leaf_entries = 0;
  ProgressBar progress("patterns packed");
  for (const auto& [pattern, tally] : patterns) {
    progress.update(gateways.size(), static_cast<double>(gateways.size()) / static_cast<double>(patterns.size()));
    leaf_entries += gateways.emplace_back(*tally, survey.model()).leaf_entries;
    modelled_bytes += tally->scaled(tally->redis_bytes);
    report.patterns.push_back({.pattern = key_text(pattern),
                               .type = std::string(type_text(*tally)),
                               .keys = tally->keys,
                               .keys_with_deadline = tally->scaled(tally->keys_with_deadline),
                               .sardine_bytes = bytes_in_server(*tally, survey.source().now_ms)});
  }

  const double corrected = correction(modelled_bytes, survey.source().data_bytes);
  find_in_server(survey, corrected, report);
  const double shared_bytes_each =
      GatewayEstimate::shared_bytes(leaf_entries, survey.model()) / std::max(1.0, leaf_entries);
  for (size_t i = 0; i < patterns.size(); ++i) {
    const Tally& tally = *patterns[i].totals;
    Line& line = report.patterns[i];
    line.redis_bytes = corrected * tally.scaled(tally.redis_bytes);
    line.gateway_bytes = corrected * tally.scaled(tally.unpackable_bytes) + gateways[i].bytes +
                         gateways[i].leaf_entries * shared_bytes_each;
    find_in_pattern(tally, gateways[i], line, report);
    report.total.keys += line.keys;
    report.total.keys_with_deadline += line.keys_with_deadline;
    report.total.redis_bytes += line.redis_bytes;
    report.total.sardine_bytes += line.sardine_bytes;
    report.total.gateway_bytes += line.gateway_bytes;
  }
  return report;
}

}  // namespace

void run(const Options& options) {
  const std::string& source = options.source.url;
  if (std::error_code ignored; std::filesystem::equivalent(source, options.html_path, ignored)) {
    throw std::runtime_error("--html names the dump itself");
  }
  const auto survey = source.find("://") != std::string::npos ? survey_server(options) : survey_dump(options);
  const Report report = report_on(*survey, options.pattern_count);
  fmt::print("{}", options.as_json ? as_json(report) : as_table(report));
  if (options.html_path.empty()) return;
  auto page = fmt::output_file(options.html_path);
  page.print("{}", as_html(report));
  page.close();
}

}  // namespace sardine::analyze
