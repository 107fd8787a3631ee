#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "analyze/report.h"

namespace sardine::analyze {
namespace {

constexpr Bytes kHead = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>Sardine: what you would save</title>
<style>
  :root { color-scheme: light dark; --rule: #8884; --faint: #767676; }
  body { font: 15px/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem; }
  h1 { font-size: 1.7rem; margin-bottom: .2rem; }
  h2 { font-size: 1.15rem; margin-top: 2.2rem; }
  code { overflow-wrap: anywhere; unicode-bidi: isolate; }
  .note, th { color: var(--faint); font-weight: normal; }
  .chart { display: grid; grid-template-columns: max-content 1fr max-content; gap: .5rem 1rem; align-items: center; }
  .bar { height: 6px; min-width: 2px; margin: 2px 0; border-radius: 2px; print-color-adjust: exact; }
  .chart .bar { height: 28px; }
  .today { background: #9aa0a6; } .sardine { background: #0b7fc2; } .gateway { background: #e69f00; }
  .wide { overflow-x: auto; }
  table { border-collapse: collapse; width: 100%; min-width: 44rem; font-variant-numeric: tabular-nums; }
  td, th { padding: .4rem .6rem; border-bottom: 1px solid var(--rule); text-align: right; white-space: nowrap; }
  :is(td, th):nth-child(-n+2) { text-align: left; white-space: normal; }
  td:last-child { width: 24%; }
  li { margin-bottom: .8rem; }
</style>
)";

std::string escaped(Bytes text) {
  return absl::StrReplaceAll(std::string(text), {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

double largest_of(const Line& line) {
  return std::max({1.0, line.redis_bytes, line.sardine_bytes, line.gateway_bytes});
}

std::string bar(Bytes kind, double bytes, double full_bytes) {
  return fmt::format(R"(<div class="bar {}" style="width: {:.1f}%"></div>)", kind, 100 * bytes / full_bytes);
}

std::string chart(const Line& total, bool has_gateway) {
  const auto row = [&](Bytes label, Bytes kind, double bytes) {
    return fmt::format("<div>{}</div><div>{}</div><div><b>{}</b>{}</div>\n", label, bar(kind, bytes, largest_of(total)),
                       size_text(bytes), kind == "today" ? "" : ", " + gain_text(total.redis_bytes, bytes));
  };
  return "<div class=\"chart\">\n" + row("Today", "today", total.redis_bytes) +
         row("sardine-server", "sardine", total.sardine_bytes) +
         (has_gateway ? row("Gateway", "gateway", total.gateway_bytes) : "") + "</div>\n";
}

std::string table(const std::vector<Line>& lines) {
  double largest = 1;
  for (const Line& line : lines) largest = std::max(largest, largest_of(line));
  std::string html =
      "<div class=\"wide\"><table>\n<tr><th>Pattern<th>Type<th>Keys<th>With a "
      "TTL<th>Today<th>sardine-server<th>Gateway<th>\n";
  for (const Line& line : lines) {
    html += fmt::format("<tr><td><code>{}</code><td>{}<td>{}<td>{:.0f}%<td>{}<td>{}<td>{}<td>{}{}{}\n",
                        escaped(line.pattern), line.type, count_text(line.keys), 100 * line.share_with_deadline(),
                        size_text(line.redis_bytes), size_text(line.sardine_bytes), size_text(line.gateway_bytes),
                        bar("today", line.redis_bytes, largest), bar("sardine", line.sardine_bytes, largest),
                        bar("gateway", line.gateway_bytes, largest));
  }
  return html + "</table></div>\n";
}

}  // namespace

std::string as_html(const Report& report) {
  std::string html = fmt::format("{}<h1>What {} keys take</h1>\n<p class=\"note\">{}</p>\n{}<h2>By pattern</h2>\n{}",
                                 kHead, count_text(report.total.keys), kMethodNote,
                                 chart(report.total, report.verdict.gateway.is_open()), table(report.patterns));
  if (!report.findings.empty()) html += "<h2>What wastes memory today</h2>\n";
  html += "<ul>\n";
  for (const Finding& finding : report.findings) {
    html += fmt::format("<li><code>{}</code><br>{}<br>{}\n", escaped(finding.subject), escaped(finding.problem),
                        escaped(finding.fix));
  }
  html += "</ul>\n<h2>Verdict</h2>\n<ul>\n";
  for (const auto& paragraph : verdict_text(report)) {
    html += fmt::format("<li><b>{}</b>", escaped(paragraph[0]));
    for (const std::string& reason : std::span(paragraph).subspan(1)) html += "<br>" + escaped(reason);
    html += '\n';
  }
  return html + "</ul>\n";
}

}  // namespace sardine::analyze
