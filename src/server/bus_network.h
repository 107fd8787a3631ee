#pragma once

#include <deque>
#include <set>

#include "cluster/member.h"
#include "transport/client_socket.h"
#include "transport/listeners.h"

namespace sardine {

// Carries the Cluster bus over TCP or TLS, on the command thread's event loop. It must outlive that loop's handles.
class BusNetwork final : public bus::Network {
 public:
  // `on_peer` is called when a listening socket has a connection, and must pass it to accept().
  BusNetwork(uv_loop_t& loop, const Settings& settings, uv_connection_cb on_peer)
      : loop_(loop), settings_(settings), listeners_(loop, on_peer) {}

  // Reports what arrives to this member from now on.
  void serve(cluster::Member& member) { member_ = &member; }
  // Listens where `bind` says, and reads the certificates, as far as the settings have changed since the last call.
  // Throws std::runtime_error.
  void apply_settings();
  void accept(uv_stream_t& listener);
  // Writes what has been sent since the last call. Call it at the end of each turn of the loop.
  void flush();
  void close_all();

  bus::LinkId connect(const bus::NodeAddress& address) override;
  void send(bus::LinkId link, const bus::EncodedMessage& message) override;
  void close(bus::LinkId link) override;
  size_t unsent_bytes(bus::LinkId link) const override { return peers_.at(link).unsent_bytes; }

 private:
  // Holds one link's socket, until the loop has closed it.
  struct Peer final : ClientSocket::Listener {
    Peer(BusNetwork& owner, bus::LinkId link) : network(owner), id(link) {}

    void write_some();
    void close();

    ClientSocket::InputSpace input_space() override { return {network.input_, ClientSocket::kMaxReadBytes}; }
    void on_received(size_t bytes) override;
    void on_input_ended(bool /*was_reset*/) override { close(); }
    void on_tls_failure(Bytes reason) override;
    void on_written(bool has_failed) override;
    void on_detached() override {}
    void on_closed() override;

    BusNetwork& network;
    bus::LinkId id;
    ClientSocket socket;
    std::deque<bus::EncodedMessage> unsent;
    size_t sent_of_first = 0;
    size_t unsent_bytes = 0;
    bool is_waiting = false;  // The socket is connecting, or full.
    bool is_closing = false;
  };

  Peer& add_peer();

  uv_loop_t& loop_;
  const Settings& settings_;
  Listeners listeners_;
  cluster::Member* member_ = nullptr;
  std::optional<net::TlsContext> accepting_tls_;
  std::optional<net::TlsContext> connecting_tls_;
  // These are the settings that were last acted on.
  std::pair<std::vector<std::string>, int64_t> listened_at_;
  std::optional<size_t> tls_directives_set_;

  std::map<bus::LinkId, Peer> peers_;
  bus::LinkId last_link_ = 0;
  std::set<bus::LinkId> to_flush_;
  Buffer input_;
};

}  // namespace sardine
