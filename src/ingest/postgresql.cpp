#include <fmt/core.h>
#include <libpq-fe.h>

#include <array>

#include "ingest/source.h"

namespace sardine::ingest {
namespace {

constexpr Oid kBytea = 17;

// Returns whether the library could take part of a password for a host, a port or a database, which its messages show.
// `place` is an address without its scheme. The library ends the login at the first @, unless a / comes before it.
bool may_show_password(Bytes place) {
  const size_t at = place.find('@');
  const size_t slash = place.find('/');
  if (at == Bytes::npos) return false;
  if (at < slash && place.find('=', place.find('?')) < at) return true;
  const Bytes after_login = at < slash ? place.substr(at + 1) : place;
  return after_login.find('@') < after_login.find('?');
}

class Postgresql final : public Source {
 public:
  explicit Postgresql(const SourceOptions& options) {
    connect(options.location);
    result_.reset(PQexec(connection_.get(), "BEGIN READ ONLY; SET LOCAL bytea_output = hex"));
    // The query has no parameters, but is sent as if it had, because that limits it to one statement.
    if (PQresultStatus(result_.get()) != PGRES_COMMAND_OK ||
        PQsendQueryParams(connection_.get(), query_for(options, '"').c_str(), 0, nullptr, nullptr, nullptr, nullptr,
                          0) == 0 ||
        PQsetSingleRowMode(connection_.get()) == 0) {
      fail();
    }
  }

  bool next(std::vector<ColumnValue>& row) override {
    result_.reset(PQgetResult(connection_.get()));
    const PGresult* result = result_.get();
    if (PQresultStatus(result) == PGRES_TUPLES_OK) return false;
    if (PQresultStatus(result) != PGRES_SINGLE_TUPLE) fail();
    ++row_number_;
    row.clear();
    binaries_.clear();
    for (int i = 0; i < PQnfields(result); ++i) {
      row.push_back({PQfname(result, i), PQgetisnull(result, 0, i) != 0 ? std::nullopt : std::optional(text_of(i))});
    }
    return true;
  }

  std::string place() const override { return fmt::format("row {}", row_number_); }

 private:
  // The library's message about an address that it cannot read would quote it, password and all.
  void connect(const std::string& location) {
    const std::string address = "postgresql" + location.substr(location.find("://"));
    if (may_show_password(Bytes(location).substr(location.find("://") + 3))) {
      throw std::runtime_error(
          "in a PostgreSQL address, write a password's or a name's @ as %40, / as %2F and ? as %3F");
    }
    PQconninfoOption* parsed = PQconninfoParse(address.c_str(), nullptr);
    if (parsed == nullptr) throw std::runtime_error("the PostgreSQL address is not valid");
    PQconninfoFree(parsed);
    const std::array<const char*, 4> names = {"connect_timeout", "client_encoding", "dbname", nullptr};
    const std::array<const char*, 4> values = {"10", "UTF8", address.c_str(), nullptr};
    connection_.reset(PQconnectdbParams(names.data(), values.data(), /*expand_dbname=*/1));
    if (PQstatus(connection_.get()) != CONNECTION_OK) fail();
  }

  Bytes text_of(int column) {
    const char* text = PQgetvalue(result_.get(), 0, column);
    auto size = static_cast<size_t>(PQgetlength(result_.get(), 0, column));
    if (PQftype(result_.get(), column) != kBytea) return {text, size};
    const auto& bytes =
        binaries_.emplace_back(PQunescapeBytea(reinterpret_cast<const unsigned char*>(text), &size), PQfreemem);
    if (!bytes) throw std::bad_alloc();
    return {reinterpret_cast<const char*>(bytes.get()), size};
  }

  [[noreturn]] void fail() const {
    const Bytes message = PQerrorMessage(connection_.get());
    throw std::runtime_error(fmt::format(
        "PostgreSQL: {}", message.empty() ? "the query gives no rows" : message.substr(0, message.find('\n'))));
  }

  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_{nullptr, PQfinish};
  std::unique_ptr<PGresult, void (*)(PGresult*)> result_{nullptr, PQclear};
  std::vector<std::unique_ptr<unsigned char, void (*)(void*)>> binaries_;
  uint64_t row_number_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_postgresql(const SourceOptions& options) { return std::make_unique<Postgresql>(options); }

}  // namespace sardine::ingest
