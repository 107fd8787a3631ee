#include "analyze/analyze.h"

#include <fmt/os.h>

#include <filesystem>

#include "analyze/carried_config.h"
#include "analyze/findings.h"
#include "analyze/server_estimate.h"
#include "analyze/sources.h"
#include "analyze/verdict.h"
#include "base/progress_bar.h"
#include "pack/layout.h"
#include "transfer/dump_file.h"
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

Report report_on(Survey& survey, const Options& options) {
  const auto patterns = survey.take_patterns(options.pattern_count, options.shows_keys);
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
  find_in_server(survey, corrected, options.shows_keys, report);
  DataSize size;
  const double shared_bytes_each =
      GatewayEstimate::shared_bytes(leaf_entries, survey.model()) / std::max(1.0, leaf_entries);
  for (size_t i = 0; i < patterns.size(); ++i) {
    const Tally& tally = *patterns[i].totals;
    Line& line = report.patterns[i];
    line.redis_bytes = corrected * tally.scaled(tally.redis_bytes);
    line.gateway_bytes = corrected * tally.scaled(tally.unpackable_bytes) + gateways[i].bytes +
                         gateways[i].leaf_entries * shared_bytes_each;
    find_in_pattern(tally, gateways[i], line, report);
    if (const auto compression = find_client_compression(tally, survey.source().now_ms)) {
      line.sardine_bytes_uncompressed = compression->bytes_without;
      note_client_compression(*compression, line, report);
    }
    size.plain_bytes += tally.scaled(tally.weight);
    size.collections += tally.scaled(tally.collections);
    report.total.keys += line.keys;
    report.total.keys_with_deadline += line.keys_with_deadline;
    report.total.redis_bytes += line.redis_bytes;
    report.total.sardine_bytes += line.sardine_bytes;
    report.total.gateway_bytes += line.gateway_bytes;
  }
  size.sardine_bytes = report.total.sardine_bytes;
  report.verdict = judge(survey.usage, size, options.skipped_types);
  return report;
}

void check_paths(const Options& options) {
  std::error_code ignored;
  for (auto source = options.sources.begin(); source != options.sources.end(); ++source) {
    const auto is_source = [&](const std::string& other) {
      return other == *source || std::filesystem::equivalent(*source, other, ignored);
    };
    if (is_source(options.html_path)) throw std::runtime_error("--html names the dump itself");
    if (std::any_of(options.sources.begin(), source, is_source)) throw std::runtime_error(*source + " is given twice");
  }
  if (options.config_path.empty()) return;
  if (std::ranges::none_of(options.sources, transfer::is_address)) {
    throw std::runtime_error("--config needs a running server, since a dump holds no settings or users");
  }
  check_config_path(options.config_path);
}

}  // namespace

void run(const Options& options) {
  check_paths(options);
  std::unique_ptr<Survey> survey;
  for (const std::string& source : options.sources) {
    if (transfer::is_address(source)) {
      survey_server(source, options, survey);
    } else {
      survey_dump(source, options, survey);
    }
  }
  if (!options.config_path.empty()) {
    client::Client::Options address = pack::client_options(options.login);
    address.url = *std::ranges::find_if(options.sources, transfer::is_address);
    client::Client server(address);
    write_config(server, options.skipped_types, options.config_path);
  }
  const Report report = report_on(*survey, options);
  fmt::print("{}", options.as_json ? as_json(report) : as_table(report));
  if (options.html_path.empty()) return;
  auto page = fmt::output_file(options.html_path);
  page.print("{}", as_html(report));
  page.close();
}

}  // namespace sardine::analyze
