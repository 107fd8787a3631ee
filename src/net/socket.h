#pragma once

#include <optional>

#include "net/tls.h"

namespace sardine::net {

// Holds the address of a server.
struct Endpoint {
  std::string host;
  int port = 6379;

  // Returns the address in the form "127.0.0.1:6379" or "[::1]:6379".
  std::string text() const;
  auto operator<=>(const Endpoint&) const = default;
};

// Holds an outgoing connection, with or without TLS. Failures and timeouts throw Error.
class Socket {
 public:
  struct Options {
    int timeout_ms = 10'000;          // The limit on each separate wait.
    const TlsContext* tls = nullptr;  // It is null for plain TCP.
    bool checks_host_name = true;
    std::string tls_host;     // If this is set, the certificate must be for this host in place of the peer's.
    std::string source_host;  // If this is set, the connection comes from that local address where it can.
  };

  // Connects, and waits until any TLS handshake is over.
  Socket(const Endpoint& peer, const Options& options);
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;
  ~Socket();

  // Neither of these waits. send() keeps the bytes that the socket does not take, and flush() tries them again.
  void send(Bytes bytes);
  void flush();
  bool has_unsent() const { return !unsent_.empty(); }
  // Appends the bytes that have arrived, without waiting, and returns whether there were any. Throws Error if the peer
  // has closed the connection.
  bool receive(Buffer& into);

  // Waits until some bytes have been appended, and flushes meanwhile.
  void receive_more(Buffer& into);

  // Waits until everything has been sent, and appends what arrives meanwhile.
  void finish_sending(Buffer& into);

  void set_timeout(int timeout_ms) { timeout_ms_ = timeout_ms; }
  int descriptor() const { return descriptor_; }

 private:
  void connect(const Endpoint& peer, const std::string& source_host);
  // Waits for one of these poll() events. Throws Error on a timeout.
  void wait(short events) const;
  // Sends without waiting, and returns how many bytes the socket took.
  size_t send_some(Bytes bytes) const;

  int descriptor_ = -1;
  int timeout_ms_;
  std::optional<TlsSession> tls_;
  Buffer unsent_;
  size_t sent_ = 0;   // This many bytes at the front of `unsent_` have been sent.
  Buffer encrypted_;  // Received bytes lie here until they are decrypted.
};

}  // namespace sardine::net
