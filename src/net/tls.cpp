#include "net/tls.h"

#include <arpa/inet.h>
#include <dlfcn.h>
#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <sstream>
#include <system_error>

#include "base/ascii.h"

namespace sardine::net {
namespace {

constexpr int kRecordBytes = 16 * 1024;

void* find_symbol(const char* name) {
  static void* const library = dlopen("libssl.so.3", RTLD_NOW | RTLD_LOCAL);
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) throw Error("TLS needs OpenSSL 3, and libssl.so.3 cannot be loaded");
  return symbol;
}

// Stands for one of OpenSSL's functions, which is looked up on first use.
#define OPENSSL(name)                                                                \
  [] {                                                                               \
    static const auto found = reinterpret_cast<decltype(&name)>(find_symbol(#name)); \
    return found;                                                                    \
  }()

[[noreturn]] void fail(Bytes action) {
  const unsigned long code = OPENSSL(ERR_get_error)();
  const char* reason = OPENSSL(ERR_reason_error_string)(code);
  OPENSSL(ERR_clear_error)();
  if (ERR_SYSTEM_ERROR(code)) {
    throw Error(fmt::format("{}: {}", action, std::generic_category().message(ERR_GET_REASON(code))));
  }
  throw Error(fmt::format("{}: {}", action, reason != nullptr ? reason : "no reason is given"));
}

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

// Versions before 1.2 are broken, and stay off even if they are asked for.
void set_protocols(SSL_CTX* context, const std::string& protocols) {
  bool has_12 = protocols.empty();
  bool has_13 = protocols.empty();
  std::istringstream words(lowercase(protocols));
  for (std::string word; words >> word;) {
    has_12 = has_12 || word == "tlsv1.2";
    has_13 = has_13 || word == "tlsv1.3";
    if (word != "tlsv1" && word != "tlsv1.1" && word != "tlsv1.2" && word != "tlsv1.3") has_12 = has_13 = false;
  }
  if (!has_12 && !has_13) throw Error("tls-protocols must name TLSv1.2, TLSv1.3 or both");
  OPENSSL(SSL_CTX_ctrl)(context, SSL_CTRL_SET_MIN_PROTO_VERSION, has_12 ? TLS1_2_VERSION : TLS1_3_VERSION, nullptr);
  OPENSSL(SSL_CTX_ctrl)(context, SSL_CTRL_SET_MAX_PROTO_VERSION, has_13 ? TLS1_3_VERSION : TLS1_2_VERSION, nullptr);
}

void set_identity(SSL_CTX* context, const TlsOptions& options) {
  if (OPENSSL(SSL_CTX_use_certificate_chain_file)(context, options.certificate_file.c_str()) != 1) {
    fail("cannot use the certificate " + options.certificate_file);
  }
  // Given a password, even an empty one, OpenSSL does not ask on the terminal.
  std::string password = options.key_password;
  OPENSSL(SSL_CTX_set_default_passwd_cb_userdata)(context, password.data());
  const int loaded = OPENSSL(SSL_CTX_use_PrivateKey_file)(context, options.key_file.c_str(), SSL_FILETYPE_PEM);
  OPENSSL(SSL_CTX_set_default_passwd_cb_userdata)(context, nullptr);
  if (loaded != 1 || OPENSSL(SSL_CTX_check_private_key)(context) != 1) fail("cannot use the key " + options.key_file);
}

void set_trust(SSL_CTX* context, bool is_client, const TlsOptions& options) {
  using enum TlsOptions::ClientCertificates;
  if (!options.authority_file.empty() || !options.authority_folder.empty()) {
    if (OPENSSL(SSL_CTX_load_verify_locations)(context, or_null(options.authority_file),
                                               or_null(options.authority_folder)) != 1) {
      fail("cannot use the authorities in " + options.authority_file + options.authority_folder);
    }
  } else if (is_client) {
    OPENSSL(SSL_CTX_set_default_verify_paths)(context);
  } else if (options.client_certificates != kIgnored) {
    throw Error("tls-auth-clients needs tls-ca-cert-file or tls-ca-cert-dir");
  }
  int mode = SSL_VERIFY_NONE;
  if (is_client || options.client_certificates == kOptional) {
    mode = SSL_VERIFY_PEER;
  } else if (options.client_certificates == kRequired) {
    mode = SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
  }
  OPENSSL(SSL_CTX_set_verify)(context, mode, nullptr);
}

}  // namespace

TlsContext::TlsContext(Side side, const TlsOptions& options)
    : side_(side), context_(OPENSSL(SSL_CTX_new)(OPENSSL(TLS_method)()), OPENSSL(SSL_CTX_free)) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) fail("cannot start TLS");
  OPENSSL(SSL_CTX_set_options)
  (context, SSL_OP_NO_RENEGOTIATION | (options.prefers_server_ciphers ? SSL_OP_CIPHER_SERVER_PREFERENCE : 0));
  OPENSSL(SSL_CTX_ctrl)(context, SSL_CTRL_MODE, SSL_MODE_RELEASE_BUFFERS, nullptr);
  // Without a session id context, a client with a certificate could not resume its session.
  OPENSSL(SSL_CTX_set_session_id_context)(context, reinterpret_cast<const unsigned char*>("sardine"), 7);
  set_protocols(context, options.protocols);
  if (!options.ciphers.empty() && OPENSSL(SSL_CTX_set_cipher_list)(context, options.ciphers.c_str()) != 1) {
    fail("cannot use tls-ciphers");
  }
  if (!options.cipher_suites.empty() &&
      OPENSSL(SSL_CTX_set_ciphersuites)(context, options.cipher_suites.c_str()) != 1) {
    fail("cannot use tls-ciphersuites");
  }
  if (!options.certificate_file.empty()) {
    set_identity(context, options);
  } else if (side == Side::kServer) {
    throw Error("TLS needs tls-cert-file and tls-key-file");
  }
  set_trust(context, side == Side::kClient, options);
}

bool is_ip_address(const std::string& host) {
  in6_addr address{};
  return inet_pton(AF_INET, host.c_str(), &address) == 1 || inet_pton(AF_INET6, host.c_str(), &address) == 1;
}

TlsSession::TlsSession(const TlsContext& context, const std::string& host, bool checks_host)
    : session_(OPENSSL(SSL_new)(context.context_.get()), OPENSSL(SSL_free)) {
  SSL* session = session_.get();
  if (session == nullptr) fail("cannot start TLS");
  const auto memory = [] { return OPENSSL(BIO_new)(OPENSSL(BIO_s_mem)()); };
  OPENSSL(SSL_set_bio)(session, memory(), memory());
  if (context.side_ == TlsContext::Side::kServer) {
    OPENSSL(SSL_set_accept_state)(session);
    return;
  }
  OPENSSL(SSL_set_connect_state)(session);
  if (host.empty()) return;
  if (checks_host && OPENSSL(SSL_set1_host)(session, host.c_str()) != 1) fail("cannot check certificates for " + host);
  std::string name = host;
  if (!is_ip_address(host)) {
    OPENSSL(SSL_ctrl)(session, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
  }
}

bool TlsSession::is_ready() const { return OPENSSL(SSL_is_init_finished)(session_.get()) != 0; }

bool TlsSession::decrypt(Bytes received, Buffer& plain, Buffer& wire) {
  SSL* session = session_.get();
  OPENSSL(BIO_write)(OPENSSL(SSL_get_rbio)(session), received.data(), static_cast<int>(received.size()));
  int count = 0;
  while (true) {
    count = OPENSSL(SSL_read)(session, plain.room(kRecordBytes), kRecordBytes);
    if (count <= 0) break;
    plain.extend(static_cast<size_t>(count));
  }
  const int state = OPENSSL(SSL_get_error)(session, count);
  drain(wire);
  if (state == SSL_ERROR_WANT_READ || state == SSL_ERROR_ZERO_RETURN) return state == SSL_ERROR_WANT_READ;
  const long verify_result = OPENSSL(SSL_get_verify_result)(session);
  fail(verify_result == X509_V_OK ? "TLS"
                                  : fmt::format("TLS ({})", OPENSSL(X509_verify_cert_error_string)(verify_result)));
}

void TlsSession::encrypt(Bytes plain, Buffer& wire) {
  for (size_t done = 0; done < plain.size(); done += kRecordBytes) {
    const Bytes record = plain.substr(done, kRecordBytes);
    if (OPENSSL(SSL_write)(session_.get(), record.data(), static_cast<int>(record.size())) <= 0) fail("TLS");
    drain(wire);
  }
}

void TlsSession::close(Buffer& wire) {
  OPENSSL(SSL_shutdown)(session_.get());
  OPENSSL(ERR_clear_error)();
  drain(wire);
}

void TlsSession::drain(Buffer& wire) {
  BIO* written = OPENSSL(SSL_get_wbio)(session_.get());
  if (const size_t size = OPENSSL(BIO_ctrl_pending)(written); size > 0) {
    OPENSSL(BIO_read)(written, wire.extend(size), static_cast<int>(size));
  }
}

}  // namespace sardine::net
