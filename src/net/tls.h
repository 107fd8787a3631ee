// Provides TLS over buffers, so that it suits any way of moving bytes. OpenSSL is loaded only when the first context is
// made, since it would keep 2 MB resident in every server that does not use it.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>

#include "base/buffer.h"

struct ssl_st;
struct ssl_ctx_st;

namespace sardine::net {

// Is thrown when a connection or TLS fails.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

bool is_ip_address(const std::string& host);

// Says which certificates, protocols and ciphers a TlsContext uses.
struct TlsOptions {
  enum class ClientCertificates : uint8_t { kIgnored, kOptional, kRequired };

  std::string certificate_file;
  std::string key_file;
  std::string key_password;
  // If both of these are empty, a client trusts the system's authorities.
  std::string authority_file;
  std::string authority_folder;
  std::string protocols;  // The versions to allow, written as for tls-protocols.
  std::string ciphers;
  std::string cipher_suites;
  bool prefers_server_ciphers = false;
  ClientCertificates client_certificates = ClientCertificates::kIgnored;
};

// Holds the certificates and settings that the TLS sessions of a client or a server share.
class TlsContext {
 public:
  enum class Side : uint8_t { kClient, kServer };

  // Throws Error if OpenSSL cannot be loaded, or the options or the files that they name are bad.
  TlsContext(Side side, const TlsOptions& options);

 private:
  friend class TlsSession;

  Side side_;
  std::shared_ptr<ssl_ctx_st> context_;
};

// Holds one connection's TLS state. Its functions append the bytes that must be sent to `wire`, and throw Error on
// failure.
class TlsSession {
 public:
  // A client gives the `host` that it connects to. With `checks_host`, it accepts only a certificate for that host.
  explicit TlsSession(const TlsContext& context, const std::string& host = {}, bool checks_host = false);

  // Decrypts `received`, and appends the result to `plain`. It also advances the handshake, so a client starts by
  // calling it with no bytes. Returns false once the peer has closed. `received` may lie in the room past the end of
  // `plain`.
  bool decrypt(Bytes received, Buffer& plain, Buffer& wire);
  // Encrypts `plain`. The handshake must be over.
  void encrypt(Bytes plain, Buffer& wire);
  // Tells the peer that the stream ends here, and has not been cut off.
  void close(Buffer& wire);
  // Returns whether the handshake is over.
  bool is_ready() const;

 private:
  // Appends to `wire` the bytes that OpenSSL has ready to send.
  void drain(Buffer& wire);

  std::unique_ptr<ssl_st, void (*)(ssl_st*)> session_;
};

}  // namespace sardine::net
