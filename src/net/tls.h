// TLS over buffers, so that it suits any way of moving bytes. OpenSSL is loaded when the first context is made, since
// it would keep 2 MB resident in every server that does not use it.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "base/buffer.h"

struct ssl_st;
struct ssl_ctx_st;

namespace sardine::net {

class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct TlsOptions {
  enum class ClientCertificates : uint8_t { kIgnored, kOptional, kRequired };

  std::string certificate_file;
  std::string key_file;
  std::string key_password;
  // With neither, a client trusts the system's authorities.
  std::string authority_file;
  std::string authority_folder;
  std::string protocols;  // As in tls-protocols.
  std::string ciphers;
  std::string cipher_suites;
  bool prefers_server_ciphers = false;
  ClientCertificates client_certificates = ClientCertificates::kIgnored;
};

class TlsContext {
 public:
  enum class Side : uint8_t { kClient, kServer };

  // Throws Error.
  TlsContext(Side side, const TlsOptions& options);

 private:
  friend class TlsSession;

  Side side_;
  std::shared_ptr<ssl_ctx_st> context_;
};

// One connection's state. The calls append what must be sent to `wire`, and throw Error.
class TlsSession {
 public:
  // A client that gives a host accepts only a certificate for it.
  explicit TlsSession(const TlsContext& context, const std::string& host = {}, bool checks_host = false);

  // Also moves the handshake on, so a client starts by calling it with nothing. Returns false once the peer has closed.
  bool decrypt(Bytes received, Buffer& plain, Buffer& wire);
  // The handshake must be over.
  void encrypt(Bytes plain, Buffer& wire);
  // Tells the peer that nothing was cut off.
  void close(Buffer& wire);
  bool is_ready() const;

 private:
  void drain(Buffer& wire);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace sardine::net
