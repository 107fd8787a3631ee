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
    for (const std::string& statement : {std::string("SET SESSION net_write_timeout = 3600"),
                                         std::string("START TRANSACTION READ ONLY"), query_for(options, '`')}) {
      if (mysql_real_query(connection_.get(), statement.data(), statement.size()) != 0) fail();
    }
    result_.reset(mysql_use_result(connection_.get()));
    if (!result_) fail();
  }
  Mysql(const Mysql&) = delete;
  Mysql& operator=(const Mysql&) = delete;
  // The query is cancelled, because freeing its result would first read the rest of the table.
  ~Mysql() override { mariadb_cancel(connection_.get()); }

  bool next(std::vector<ColumnValue>& row) override {
    char** cells = mysql_fetch_row(result_.get());
    if (cells == nullptr && mysql_errno(connection_.get()) != 0) fail();
    if (cells == nullptr) return false;
    ++row_number_;
    const MYSQL_FIELD* columns = mysql_fetch_fields(result_.get());
    const unsigned long* sizes = mysql_fetch_lengths(result_.get());
    row.clear();
    for (size_t i = 0; i < mysql_num_fields(result_.get()); ++i) {
      row.push_back({{columns[i].name, columns[i].name_length},
                     cells[i] == nullptr ? std::nullopt : std::optional(Bytes(cells[i], sizes[i]))});
    }
    return true;
  }

  std::string place() const override { return fmt::format("row {}", row_number_); }

 private:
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
    if (!url.parameters.empty()) throw std::runtime_error("a MySQL address takes only socket= and ssl-ca= after ?");
    const char* password = url.password ? url.password->c_str() : std::getenv("MYSQL_PWD");
    if (mysql_real_connect(connection, url.endpoint.host.c_str(), url.user.c_str(), password, url.path.c_str(),
                           static_cast<unsigned>(url.endpoint.port), socket ? socket.mapped().c_str() : nullptr,
                           0) == nullptr) {
      fail();
    }
  }

  [[noreturn]] void fail() const {
    const Bytes message = mysql_error(connection_.get());
    throw std::runtime_error(fmt::format("MySQL: {}", message.empty() ? "the query gives no rows" : message));
  }

  std::unique_ptr<MYSQL, void (*)(MYSQL*)> connection_{mysql_init(nullptr), mysql_close};
  std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result_{nullptr, mysql_free_result};
  uint64_t row_number_ = 0;
};

}  // namespace

std::unique_ptr<Source> open_mysql(const SourceOptions& options) { return std::make_unique<Mysql>(options); }

}  // namespace sardine::ingest
