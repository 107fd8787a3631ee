#include <fmt/core.h>
#include <mysql.h>

#include "client/url.h"
#include "ingest/source.h"

namespace sardine::ingest {
namespace {

class Mysql final : public Source {
 public:
  explicit Mysql(const SourceOptions& options) {
    connect(client::Url::parse(options.location));
    // The server must wait while the backend is slow to take rows.
    for (const char* statement : {"SET SESSION net_write_timeout = 3600", "START TRANSACTION READ ONLY"}) {
      if (mysql_query(connection_.get(), statement) != 0) fail(mysql_error(connection_.get()));
    }
    // The rows of a prepared statement come in binary. As text, a FLOAT would have only six digits.
    const std::string query = query_for(options, '`');
    statement_.reset(mysql_stmt_init(connection_.get()));
    check(mysql_stmt_prepare(statement_.get(), query.data(), query.size()));
    check(mysql_stmt_execute(statement_.get()));
    description_.reset(mysql_stmt_result_metadata(statement_.get()));
    if (!description_) fail("the query gives no rows");
    cells_.resize(mysql_num_fields(description_.get()));
    binds_.resize(cells_.size());
    bind();
  }
  Mysql(const Mysql&) = delete;
  Mysql& operator=(const Mysql&) = delete;
  // The query is cancelled, because closing it would first read the rest of the table.
  ~Mysql() override { mariadb_cancel(connection_.get()); }

  bool next(std::vector<ColumnValue>& row) override {
    const int status = mysql_stmt_fetch(statement_.get());
    if (status == MYSQL_NO_DATA) return false;
    if (status == MYSQL_DATA_TRUNCATED) {
      fetch_long_cells();
    } else {
      check(status);
    }
    ++row_number_;
    const MYSQL_FIELD* columns = mysql_fetch_fields(description_.get());
    row.clear();
    for (size_t i = 0; i < cells_.size(); ++i) {
      Cell& cell = cells_[i];
      if (binds_[i].buffer_type == MYSQL_TYPE_FLOAT) {
        cell.size = fmt::format_to_n(cell.text.data(), cell.text.size(), "{}", cell.number).size;
      }
      row.push_back({{columns[i].name, columns[i].name_length},
                     cell.is_null != 0 ? std::nullopt : std::optional(Bytes(cell.text.data(), cell.size))});
    }
    return true;
  }

  std::string place() const override { return fmt::format("row {}", row_number_); }

 private:
  // Receives one column's value.
  struct Cell {
    // There is room for any number, even a DOUBLE with fixed decimals, which the library would cut without saying so.
    std::string text = std::string(512, '\0');
    unsigned long size = 0;
    my_bool is_null = 0;
    float number = 0;
  };

  // The library prints every type as the server would, but a FLOAT without fixed decimals is printed here.
  void bind() {
    constexpr unsigned kDecimalsNotFixed = 31;
    const MYSQL_FIELD* columns = mysql_fetch_fields(description_.get());
    for (size_t i = 0; i < cells_.size(); ++i) {
      Cell& cell = cells_[i];
      const bool is_float = columns[i].type == MYSQL_TYPE_FLOAT && columns[i].decimals >= kDecimalsNotFixed;
      binds_[i] = {.length = &cell.size,
                   .is_null = &cell.is_null,
                   .buffer = is_float ? static_cast<void*>(&cell.number) : cell.text.data(),
                   .buffer_length = is_float ? sizeof cell.number : cell.text.size(),
                   .buffer_type = is_float ? MYSQL_TYPE_FLOAT : MYSQL_TYPE_STRING};
    }
    check(mysql_stmt_bind_result(statement_.get(), binds_.data()));
  }

  void fetch_long_cells() {
    for (unsigned i = 0; i < cells_.size(); ++i) {
      Cell& cell = cells_[i];
      if (cell.is_null != 0 || cell.size <= cell.text.size()) continue;
      cell.text.resize(cell.size);
      binds_[i].buffer = cell.text.data();
      binds_[i].buffer_length = cell.size;
      check(mysql_stmt_fetch_column(statement_.get(), &binds_[i], i, 0));
    }
    bind();
  }

  void connect(client::Url url) {
    MYSQL* connection = connection_.get();
    const unsigned timeout_seconds = 10;
    const unsigned off = 0;
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &timeout_seconds);
    mysql_options(connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    // With LOCAL INFILE on, the server could ask for any of this machine's files.
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &off);
    if (const auto authority = url.parameters.extract("ssl-ca")) {
      const my_bool on = 1;
      mysql_options(connection, MYSQL_OPT_SSL_CA, authority.mapped().c_str());
      mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &on);
      mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &on);
    }
    const auto socket = url.parameters.extract("socket");
    // For "localhost", the library would otherwise use its default socket, whatever the port.
    if (url.endpoint.port != 0 && !socket) {
      const unsigned protocol = MYSQL_PROTOCOL_TCP;
      mysql_options(connection, MYSQL_OPT_PROTOCOL, &protocol);
    }
    if (!url.parameters.empty()) throw std::runtime_error("a MySQL address takes only socket= and ssl-ca= after ?");
    const char* password = url.password ? url.password->c_str() : std::getenv("MYSQL_PWD");
    if (mysql_real_connect(connection, url.endpoint.host.c_str(), url.user.c_str(), password, url.path.c_str(),
                           static_cast<unsigned>(url.endpoint.port), socket ? socket.mapped().c_str() : nullptr,
                           0) == nullptr) {
      fail(mysql_error(connection));
    }
  }

  void check(int status) const {
    if (status != 0) fail(mysql_stmt_error(statement_.get()));
  }
  [[noreturn]] static void fail(Bytes message) { throw std::runtime_error(fmt::format("MySQL: {}", message)); }

  std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_{mysql_init(nullptr), mysql_close};
  std::unique_ptr<MYSQL_STMT, my_bool (*)(MYSQL_STMT*)> statement_{nullptr, mysql_stmt_close};
  std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> description_{nullptr, mysql_free_result};
  std::vector<Cell> cells_;
  std::vector<MYSQL_BIND> binds_;
  uint64_t row_number_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_mysql(const SourceOptions& options) { return std::make_unique<Mysql>(options); }

}  // namespace sardine::ingest
