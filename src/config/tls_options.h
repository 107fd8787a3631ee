#pragma once

#include "config/settings.h"
#include "net/tls.h"

namespace sardine::config {

// Returns what tls-auth-clients asks of a client's certificate.
inline net::TlsOptions::ClientCertificates client_certificate_policy(const Settings& settings) {
  using enum net::TlsOptions::ClientCertificates;
  if (settings.tls_auth_clients == "yes") return kRequired;
  return settings.tls_auth_clients == "no" ? kIgnored : kOptional;
}

// Returns the TLS options for accepting connections or for making them. The client side uses tls-client-cert-file if
// that is set, and otherwise the server's certificate.
inline net::TlsOptions tls_options(const Settings& settings, net::TlsContext::Side side) {
  const bool has_own = side == net::TlsContext::Side::kClient && !settings.tls_client_cert_file.empty();
  return {.certificate_file = has_own ? settings.tls_client_cert_file : settings.tls_cert_file,
          .key_file = has_own ? settings.tls_client_key_file : settings.tls_key_file,
          .key_password = has_own ? settings.tls_client_key_file_pass : settings.tls_key_file_pass,
          .authority_file = settings.tls_ca_cert_file,
          .authority_folder = settings.tls_ca_cert_dir,
          .protocols = settings.tls_protocols,
          .ciphers = settings.tls_ciphers,
          .cipher_suites = settings.tls_ciphersuites,
          .prefers_server_ciphers = settings.tls_prefer_server_ciphers,
          .client_certificates = client_certificate_policy(settings)};
}

// Returns whether a peer's certificate must match its host name. As in Redis, the signature of a private authority is
// enough. A public authority signs for anybody, so then the name must match.
inline bool checks_host_name(const Settings& settings) {
  return settings.tls_ca_cert_file.empty() && settings.tls_ca_cert_dir.empty();
}

}  // namespace sardine::config
