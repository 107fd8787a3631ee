#include "analyze/report.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/json.h"

namespace sardine::analyze {
namespace {

constexpr size_t kMaxKeyTextBytes = 200;
constexpr long kBarWidth = 20;
// From these values on, a size would be rounded to 1000, so the next unit is used.
constexpr double kWholeRoundsToThousand = 999.5;
constexpr double kTenthsRoundToThousand = 999.95;
// Sizes that differ by no more than this fraction are reported as about the same.
constexpr double kNegligibleChange = 0.05;

// Draws a pattern's size as a bar. The part that stays is solid, and the part that is saved is shaded.
std::string bar(const Line& line, double full_bytes) {
  const auto width_of = [&](double bytes) {
    return std::min(kBarWidth, std::lround(std::ceil(bytes / full_bytes * kBarWidth)));
  };
  std::string text;
  for (long at = 0; at < kBarWidth; ++at) {
    if (at < width_of(line.sardine_bytes)) {
      text += "█";
    } else if (at < width_of(line.redis_bytes)) {
      text += "░";
    } else {
      text += " ";
    }
  }
  return text;
}

std::string json_string(Bytes text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

std::string json_figures(const Line& line) {
  std::string json = fmt::format(
      R"("keys": {}, "ttl_share": {:.4f}, "redis_bytes": {:.0f}, "sardine_bytes": {:.0f}, "gateway_bytes": {:.0f})",
      line.keys, line.share_with_deadline(), line.redis_bytes, line.sardine_bytes, line.gateway_bytes);
  if (line.sardine_bytes_uncompressed) {
    json += fmt::format(R"(, "sardine_bytes_uncompressed": {:.0f})", *line.sardine_bytes_uncompressed);
  }
  return json;
}

std::string json_counts(const std::map<std::string, uint64_t>& counts) {
  std::vector<std::string> members;
  members.reserve(counts.size());
  for (const auto& [name, count] : counts) members.push_back(fmt::format("{}: {}", json_string(name), count));
  return fmt::format("{{{}}}", fmt::join(members, ", "));
}

std::string json_way(const Verdict::Way& way) {
  std::vector<std::string> obstacles(way.obstacles.size());
  std::ranges::transform(way.obstacles, obstacles.begin(), json_string);
  return fmt::format(R"({{"fits": {}, "lacking_commands": {}, "obstacles": [{}]}})", way.is_open(),
                     json_counts(way.lacking_commands), fmt::join(obstacles, ", "));
}

std::string json_verdict(const Verdict& verdict) {
  return fmt::format(R"({{
    "server": {},
    "gateway": {},
    "gateway_needs_pack": {},
    "knows_commands": {},
    "foreign_types": {},
    "machine": {{"memory_bytes": {:.0f}, "disk_bytes": {:.0f}, "cores": {}, "primaries": {}}}
  }})",
                     json_way(verdict.server), json_way(verdict.gateway), verdict.gateway_needs_pack,
                     verdict.knows_commands, json_counts(verdict.foreign_keys), verdict.memory_bytes,
                     verdict.disk_bytes, verdict.cores, verdict.primaries);
}

}  // namespace

std::string key_text(Bytes key) {
  const std::string escaped = fmt::format("{:?}", key.substr(0, kMaxKeyTextBytes));
  return absl::StrReplaceAll(escaped.substr(1, escaped.size() - 2), {{R"(\\)", R"(\\)"}, {R"(\")", "\""}}) +
         (key.size() > kMaxKeyTextBytes ? "…" : "");
}

std::string size_text(double bytes) {
  if (bytes < kWholeRoundsToThousand) return fmt::format("{:.0f} B", bytes);
  Bytes prefixes = "kMGTP";
  for (bytes /= 1000; bytes >= kTenthsRoundToThousand && prefixes.size() > 1; bytes /= 1000) prefixes.remove_prefix(1);
  return fmt::format("{:.1f} {}B", bytes, prefixes[0]);
}

std::string count_text(size_t count) { return fmt::to_string(fmt::group_digits(count)); }

std::string gain_text(double before, double after) {
  if (std::abs(before - after) <= kNegligibleChange * before || before <= 0 || after <= 0) return "about the same";
  return after < before ? fmt::format("{:.1f}x smaller", before / after)
                        : fmt::format("{:.1f}x larger", after / before);
}

std::vector<std::vector<std::string>> verdict_text(const Report& report) {
  const Verdict& verdict = report.verdict;
  const auto paragraph = [&](Bytes name, const Verdict::Way& way, double bytes) {
    std::vector<std::string> lines = way.obstacles;
    lines.insert(lines.begin(), way.is_open() ? fmt::format("{} can serve this data, {}.", name,
                                                            gain_text(report.total.redis_bytes, bytes))
                                              : fmt::format("{} cannot stand in for this source as it is.", name));
    return lines;
  };
  std::vector paragraphs = {paragraph("sardine-server", verdict.server, report.total.sardine_bytes),
                            paragraph(verdict.gateway_needs_pack ? "The gateway, with --pack," : "The gateway",
                                      verdict.gateway, report.total.gateway_bytes)};
  paragraphs.push_back(
      {fmt::format("sardine-server needs a machine with {:g} GiB of RAM, {} cores and {} of disk.",
                   std::ldexp(verdict.memory_bytes, -30), verdict.cores, size_text(verdict.disk_bytes))});
  if (verdict.primaries > 1) {
    paragraphs.back().push_back(
        fmt::format("The source's load calls for a Cluster of {} primaries.", verdict.primaries));
  }
  if (!verdict.knows_commands) {
    paragraphs.push_back({"A dump does not say which commands are used. To check them, analyse the running server."});
  }
  return paragraphs;
}

std::string as_table(const Report& report) {
  constexpr Bytes kRow = "{:>13}  {:<6} {:>4} {:>9} {:>9} {:>9}  {:<20}  {}\n";
  double largest = 1;
  for (const Line& line : report.patterns) largest = std::max(largest, line.redis_bytes);
  const auto row = [&](const Line& line, Bytes picture) {
    return fmt::format(kRow, count_text(line.keys), line.type, fmt::format("{:.0f}%", 100 * line.share_with_deadline()),
                       size_text(line.redis_bytes), size_text(line.sardine_bytes), size_text(line.gateway_bytes),
                       picture, line.pattern);
  };
  std::string text =
      fmt::format(kRow, "Keys", "Type", "TTL", "Today", "Sardine", "Gateway", "█ Sardine  ░ saved", "Pattern");
  for (const Line& line : report.patterns) text += row(line, bar(line, largest));
  const Line& total = report.total;
  text += row(total, "");
  text += fmt::format("\n{}\n", kMethodNote);
  if (!report.findings.empty()) text += "\nWhat wastes memory today\n";
  for (const Finding& finding : report.findings) {
    text += fmt::format("\n  {}\n    {}\n    {}\n", finding.subject, finding.problem, finding.fix);
  }
  text += "\nVerdict\n";
  for (const auto& paragraph : verdict_text(report)) text += fmt::format("\n  {}\n", fmt::join(paragraph, "\n    "));
  return text;
}

std::string as_json(const Report& report) {
  std::vector<std::string> patterns;
  patterns.reserve(report.patterns.size());
  for (const Line& line : report.patterns) {
    patterns.push_back(fmt::format(R"({}{{"pattern": {}, "type": {}, {}}})", "\n    ", json_string(line.pattern),
                                   json_string(line.type), json_figures(line)));
  }
  std::vector<std::string> findings;
  findings.reserve(report.findings.size());
  for (const Finding& each : report.findings) {
    findings.push_back(fmt::format(R"({}{{"kind": {}, "subject": {}, "problem": {}, "fix": {}}})", "\n    ",
                                   json_string(each.kind), json_string(each.subject), json_string(each.problem),
                                   json_string(each.fix)));
  }
  return fmt::format(
      "{{\n  \"patterns\": [{}\n  ],\n  \"total\": {{{}}},\n  \"findings\": [{}\n  ],\n  \"verdict\": {}\n}}\n",
      fmt::join(patterns, ","), json_figures(report.total), fmt::join(findings, ","), json_verdict(report.verdict));
}

}  // namespace sardine::analyze
