// Defines the command line of `sardine`. CLI11 is slow to compile, so it stays in this one file.
#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <uv.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "analyze/analyze.h"
#include "base/log.h"
#include "base/version.h"
#include "gateway/gateway.h"
#include "ingest/load.h"
#include "transfer/ledger.h"
#include "transfer/migrate.h"
#include "transfer/verify.h"

namespace sardine {
namespace {

constexpr const char* kPasswords =
    "Passwords can stay off the command line: SARDINE_PASSWORD or REDISCLI_AUTH for Redis, PGPASSWORD for PostgreSQL,\n"
    "MYSQL_PWD for MySQL, and SARDINE_REQUIREPASS for the gateway's own. SARDINE_FROM_PASSWORD and "
    "SARDINE_TO_PASSWORD\n"
    "are for one end of migrate and verify, and SARDINE_SENTINEL_PASSWORD for Sentinels.";

std::optional<std::string> from_environment(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return std::nullopt;
}

void add_tls_options(CLI::App& command, pack::Options& options) {
  options.password = from_environment({"SARDINE_PASSWORD", "REDISCLI_AUTH"});
  options.sentinel_password = from_environment({"SARDINE_SENTINEL_PASSWORD"});
  command.add_option("--cacert", options.tls_authority_file,
                     "For rediss://: the authorities to trust, in place of the system's");
  command.add_option("--cert", options.tls_certificate_file, "For rediss://: a client certificate");
  command.add_option("--cert-key", options.tls_key_file, "Its private key");
}

void add_layout_options(CLI::App& command, pack::Options& options) {
  command.add_option("--namespace", options.name_space, "What the default layout's keys start with")
      ->capture_default_str();
  command.add_option("--layout", options.layout, "default, segment:100 or crc32:N")->capture_default_str();
  command.add_option("--codec", options.codec, "For segment and crc32: none or snappy")->capture_default_str();
  add_tls_options(command, options);
}

template <class Choice>
void add_choice(CLI::App& command, const std::string& name, Choice& choice, std::map<std::string, Choice> choices,
                const std::string& help) {
  const auto choose = [&choice, choices](const std::string& word) { choice = choices.at(word); };
  command.add_option_function<std::string>(name, choose, help)->check(CLI::IsMember(std::move(choices)));
}

void add_analyze(CLI::App& app) {
  const auto options = std::make_shared<analyze::Options>();
  CLI::App& command =
      *app.add_subcommand("analyze", "Say what a Redis's data takes today, and what it would take packed");
  command
      .add_option("SOURCE", options->sources,
                  "Dumps, - for standard input, or redis://HOST:PORT of a server or any node of a Cluster")
      ->required();
  command.add_flag("--json", options->as_json, "Print JSON in place of the table");
  command.add_option("--html", options->html_path, "Also write a page with a chart to this file");
  command.add_option("--config", options->config_path,
                     "Also write a sardine.conf with the server's settings and users");
  command.add_flag("--show-keys", options->shows_keys, "Show keys' names as they are, even if they are private");
  command.add_option("--patterns", options->pattern_count, "The most lines; the last takes all other keys")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  command.add_option("--sample-mb", options->sample_mb, "How much data to pack for the estimates")
      ->check(CLI::Range(1, 2048))
      ->capture_default_str();
  command
      .add_option("--rate", options->most_per_second, "For a server: the most requests, names and elements a second")
      ->check(CLI::Range(1, 1'000'000'000))
      ->capture_default_str();
  command
      .add_option("--load-skip", options->skipped_types,
                  "A foreign type or command that may be left behind; may be repeated")
      ->allow_extra_args(false);
  add_tls_options(command, options->login);
  command.callback([options] { analyze::run(*options); });
}

void add_gateway(CLI::App& app) {
  const auto options = std::make_shared<gateway::Options>();
  options->password = from_environment({"SARDINE_REQUIREPASS"}).value_or("");
  CLI::App& command =
      *app.add_subcommand("gateway", "Serve Redis's protocol, and keep the data packed in a stock Redis or Valkey");
  command
      .add_option("--backend", options->backend.url,
                  "redis://[USER][:PASSWORD@]HOST:PORT, rediss:// for TLS, or redis+sentinel://HOST,HOST/NAME")
      ->required();
  command
      .add_option("--pack", options->patterns,
                  "Pack only the keys that match, and pass all else through to the backend; may be repeated")
      ->allow_extra_args(false);
  command.add_flag("--adopt", options->adopts, "Pack the backend's plain strings and hashes that match, while serving");
  command.add_flag("--change-patterns", options->changes_patterns, "Let --pack replace the namespace's patterns");
  command.add_flag("--upgrade", options->upgrades, "Give the namespace format 2, which older programs refuse");
  command.add_option("--bind", options->bind, "Addresses to listen on; loopback by default");
  command.add_option("--port", options->port, "The port to listen on")
      ->check(CLI::Range(1, 65535))
      ->capture_default_str();
  command.add_option("--requirepass", options->password, "The password that clients must give");
  command.add_flag_callback(
      "--no-protected-mode", [options] { options->protected_mode = false; }, "Serve other machines without a password");
  command.add_flag_callback(
      "--unordered", [options] { options->keeps_order = false; },
      "Let a pipeline's commands on different keys overtake each other, which is faster on a Cluster");
  add_layout_options(command, options->backend);
  command.add_option_function<std::string>(
      "--key-prefix", [options](const std::string& prefix) { options->backend.key_prefix = prefix; },
      "For segment and crc32: check N only against the keys that start so, such as device:");
  command.callback([options, &command] {
    options->has_named_namespace = command.count("--namespace") > 0;
    gateway::serve(*options);
  });
}

void add_load(CLI::App& app) {
  const auto options = std::make_shared<ingest::Options>();
  CLI::App& command =
      *app.add_subcommand("load", "Copy a table into a sardine-server, or pack it into a stock Redis or Valkey");
  command
      .add_option("SOURCE", options->source.location,
                  "A CSV or JSON file, - for standard input, postgresql://... or mysql://...")
      ->required();
  command.add_option("--to", options->target.url, "redis://[USER][:PASSWORD@]HOST:PORT, or rediss:// for TLS")
      ->required();
  command.add_option("--key", options->key, "Each row's key, with columns in braces: 'device:{id}'")->required();
  command.add_option("--table", options->source.table,
                     "For a database: TABLE or SCHEMA.TABLE. For a CSV file with several: 1, 2... or all");
  command.add_option("--query", options->source.query, "For a database: a SELECT, in place of --table");
  command.add_option("--format", options->source.format, "For a file whose ending does not say")
      ->check(CLI::IsMember({"csv", "json", "jsonl"}));
  command.add_option("--encoding", options->source.encoding, "For a file that is not UTF-8: a name that iconv knows");
  using enum ingest::Dialect;
  add_choice(command, "--dialect", options->source.dialect,
             {{"quoted", kQuoted}, {"plain", kPlain}, {"escaped", kEscaped}},
             "For a CSV file: whether cells use quotes, nothing, or backslashes as in PostgreSQL's COPY");
  add_choice(command, "--totals", options->source.totals,
             {{"skip", ingest::Totals::kSkip}, {"keep", ingest::Totals::kKeep}},
             "For a CSV file: what becomes of rows that look like totals");
  command.add_option("--null", options->source.nulls, "For a CSV file: a text that stands for NULL; may be repeated")
      ->allow_extra_args(false);
  command.add_flag("--dry-run", options->is_dry_run, "Read and check the whole table, and write nothing");
  CLI::Option* prune = command.add_flag("--prune", options->prunes, "Remove the keys of rows that have left the table");
  command.add_flag("--force", options->is_forced, "Let --prune remove more than half of the keys")->needs(prune);
  command.add_option("--columns", options->columns, "The columns to keep, as a,b,c; all by default")
      ->delimiter(',')
      ->allow_extra_args(false);
  command.add_option("--map", options->maps, "Replace a column's values, as os=ios:1,android:2; may be repeated")
      ->allow_extra_args(false);
  command.add_option("--ttl", options->ttl_seconds, "Seconds until each row expires")
      ->check(CLI::Range(int64_t{1}, int64_t{1} << 40));
  command.add_option("--rows", options->expected_rows,
                     "With --layout crc32: the rows to expect, from which N is worked out");
  add_layout_options(command, options->target);
  command.callback([options] { ingest::run(*options); });
}

void add_end_options(CLI::App& command, transfer::EndOptions& options) {
  command
      .add_option("--from", options.sources,
                  "A dump, or redis://HOST:PORT of a server or any node of a Cluster; may be repeated")
      ->required()
      ->allow_extra_args(false)
      ->expected(1, transfer::Ledger::kMostSources);
  command.add_option("--to", options.target, "redis://HOST:PORT. Either end may have ?namespace=NAME, for packed data")
      ->required();
  command.add_option("--match", options.pattern, "Only the keys that match this pattern, as for SCAN");
  command.add_option("--rate", options.most_per_second, "The most keys and kilobytes to read in a second")
      ->check(CLI::Range(1, 1'000'000'000))
      ->capture_default_str();
  add_tls_options(command, options.source_login);
}

// The two ends share the TLS files, and each may have a password of its own.
void complete_logins(transfer::EndOptions& options) {
  options.target_login = options.source_login;
  if (auto password = from_environment({"SARDINE_FROM_PASSWORD"})) options.source_login.password = std::move(password);
  if (auto password = from_environment({"SARDINE_TO_PASSWORD"})) options.target_login.password = std::move(password);
}

void add_migrate(CLI::App& app) {
  const auto options = std::make_shared<transfer::MigrateOptions>();
  CLI::App& command = *app.add_subcommand("migrate", "Copy keys between servers, Clusters, dumps and namespaces");
  add_end_options(command, options->ends);
  command.add_flag("--follow", options->follows, "Keep the target current until Ctrl-C");
  command.add_flag("--replace", options->replaces, "Overwrite keys that the target already has");
  command.add_option("--state", options->state_path,
                     "The file that records what was copied; in ~/.local/state by default");
  command.callback([options] {
    complete_logins(options->ends);
    transfer::migrate(*options);
  });
}

void add_verify(CLI::App& app) {
  const auto options = std::make_shared<transfer::EndOptions>();
  CLI::App& command = *app.add_subcommand("verify", "Compare contents and TTLs, and name the keys that differ");
  add_end_options(command, *options);
  command.callback([options] {
    complete_logins(*options);
    transfer::verify(*options);
  });
}

// Returns the message with passwords masked. A message may quote an argument, and an argument may be an address with a
// password.
std::string without_secrets(std::string message, const std::vector<std::string>& arguments) {
  for (const Bytes argument : arguments) {
    const size_t start = argument.find("://") == Bytes::npos ? argument.find(':') : argument.find("://") + 3;
    if (const size_t end = argument.rfind('@'); end != Bytes::npos && start < end) {
      absl::StrReplaceAll({{std::string(argument.substr(start, end + 1 - start)), "***@"}}, &message);
    }
    if (const size_t at = argument.find("password="); at != Bytes::npos) {
      absl::StrReplaceAll({{std::string(argument.substr(at)), "password=***"}}, &message);
    }
  }
  return message;
}

int run(const std::vector<std::string>& arguments) {
  CLI::App app("Tools that keep Redis's data in a fraction of the memory", "sardine");
  app.require_subcommand(1);
  add_analyze(app);
  add_gateway(app);
  add_load(app);
  add_migrate(app);
  add_verify(app);
  const std::string version = fmt::format("sardine {}", sardine_version());
  app.set_version_flag("--version", version)->description("Print the version and exit");
  for (CLI::App* command : app.get_subcommands({})) {
    command->set_version_flag("--version", version)->description("Print the version and exit");
    command->footer(kPasswords);
  }
  // The title is replaced because the arguments, which `ps` shows, may hold a password.
  uv_set_process_title(fmt::format("sardine {}", arguments.empty() ? "" : arguments[0]).c_str());
  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
    return EXIT_SUCCESS;
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ExtrasError&) {
    // CLI11's own message would list the extra arguments, and one may be the value of a misspelt --requirepass.
    const std::vector<std::string> extras = app.remaining(true);
    const auto option = std::ranges::find_if(extras, [](const std::string& extra) { return extra.starts_with("--"); });
    fmt::print(stderr, "sardine: {}. See --help\n",
               option == extras.end() ? "too many arguments"
                                      : "unknown option " + log::printable(option->substr(0, option->find('='))));
  } catch (const std::exception& error) {
    const bool is_usage = dynamic_cast<const CLI::Error*>(&error) != nullptr;
    fmt::print(stderr, "sardine: {}{}\n", log::printable(without_secrets(error.what(), arguments)),
               is_usage ? ". See --help" : "");
  }
  return EXIT_FAILURE;
}

}  // namespace
}  // namespace sardine

int main(int argc, char** argv) {
  std::signal(SIGPIPE, SIG_IGN);
  argv = uv_setup_args(argc, argv);
  return sardine::run(std::vector<std::string>(argv + 1, argv + argc));
}
