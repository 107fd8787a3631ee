#include "ingest/source.h"

#include <stdexcept>

#include "base/ascii.h"

namespace sardine::ingest {

std::unique_ptr<Source> open_source(const SourceOptions& options) {
  std::string location = lowercase(options.location);
  const bool has_csv_options =
      options.dialect != Dialect::kUnstated || options.totals != Totals::kRefuse || !options.nulls.empty();
  if (const size_t scheme_end = location.find("://"); scheme_end != std::string::npos) {
    const std::string scheme = location.substr(0, scheme_end);
    if (options.table.empty() == options.query.empty()) {
      throw std::runtime_error("a database needs either --table or --query");
    }
    if (has_csv_options || !options.encoding.empty()) {
      throw std::runtime_error("--dialect, --totals, --null and --encoding are for files");
    }
    if (scheme == "postgres" || scheme == "postgresql") return open_postgresql(options);
    if (scheme == "mysql" || scheme == "mariadb") return open_mysql(options);
    throw std::runtime_error("a database's address must start with postgresql://, mysql:// or mariadb://");
  }
  if (!options.query.empty()) throw std::runtime_error("--query is for databases");
  constexpr Bytes kGzipEnding = ".gz";
  if (location.ends_with(kGzipEnding)) location.resize(location.size() - kGzipEnding.size());
  const bool looks_like_json =
      location.ends_with(".jsonl") || location.ends_with(".ndjson") || location.ends_with(".json");
  if (options.format.empty() ? !looks_like_json : options.format == "csv") return open_csv(options);
  if (has_csv_options || !options.table.empty()) {
    throw std::runtime_error("--table, --dialect, --totals and --null are not for JSON");
  }
  return open_json(options);
}

std::string query_for(const SourceOptions& options, char quote) {
  if (!options.query.empty()) return options.query;
  std::string query = "SELECT * FROM ";
  query += quote;
  for (const char c : options.table) {
    if (c == '.') {
      query += {quote, '.', quote};
    } else {
      query.append(c == quote ? 2 : 1, c);
    }
  }
  return query + quote;
}

Bytes trimmed(Bytes text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

bool is_same_column(Bytes one, Bytes other) { return equals_ignoring_case(trimmed(one), trimmed(other)); }

}  // namespace sardine::ingest
