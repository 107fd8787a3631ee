#include "server/bus_network.h"

#include "base/log.h"
#include "config/tls_options.h"

namespace sardine {

void BusNetwork::apply_settings() {
  if (!settings_.tls_cluster) {
    accepting_tls_.reset();
    connecting_tls_.reset();
  } else if (!accepting_tls_ || tls_directives_set_ != settings_.tls_directives_set) {
    using enum net::TlsContext::Side;
    // The bus has no other authentication, so a node must show a certificate whatever tls-auth-clients says.
    net::TlsOptions options = config::tls_options(settings_, kServer);
    options.client_certificates = net::TlsOptions::ClientCertificates::kRequired;
    connecting_tls_ = net::TlsContext(kClient, config::tls_options(settings_, kClient));
    accepting_tls_ = net::TlsContext(kServer, options);
    tls_directives_set_ = settings_.tls_directives_set;
  }
  const std::pair wanted(settings_.bind, bus::bus_port(settings_));
  if (wanted == listened_at_) return;
  if (wanted.second > UINT16_MAX) {
    throw std::runtime_error(
        "the Cluster bus listens 10,000 ports above the clients: use a port up to 55535, or set cluster-port");
  }
  listened_at_ = {};
  listeners_.open_tcp(settings_, wanted.second);
  listened_at_ = wanted;
}

BusNetwork::Peer& BusNetwork::add_peer() {
  ++last_link_;
  return peers_.try_emplace(last_link_, *this, last_link_).first->second;
}

void BusNetwork::accept(uv_stream_t& listener) {
  Peer& peer = add_peer();
  if (!peer.socket.accept(listener, peer, 2 * settings_.cluster_node_timeout / 1000)) return peer.close();
  if (accepting_tls_) peer.socket.use_tls(*accepting_tls_);
  peer.socket.set_reading(true);
  member_->bus().on_accepted(peer.id, peer.socket.ends().peer.ip(), peer.socket.ends().self.ip());
}

bus::LinkId BusNetwork::connect(const bus::NodeAddress& address) {
  Peer& peer = add_peer();
  peer.is_waiting = true;
  if (connecting_tls_) peer.socket.use_tls(*connecting_tls_, address.ip, config::checks_host_name(settings_));
  const std::string& source_host = settings_.bind_source_addr;
  const std::optional<Address> source = source_host.empty() ? std::nullopt : Address::resolve(source_host, 0);
  if (!peer.socket.connect(loop_, Address::resolve(address.ip, address.bus_port), source, peer)) peer.close();
  return peer.id;
}

void BusNetwork::send(bus::LinkId link, const bus::EncodedMessage& message) {
  Peer& peer = peers_.at(link);
  if (peer.unsent.empty()) to_flush_.insert(link);
  peer.unsent.push_back(message);
  peer.unsent_bytes += message->size();
}

void BusNetwork::flush() {
  for (const bus::LinkId link : to_flush_) peers_.at(link).write_some();
  to_flush_.clear();
}

void BusNetwork::close(bus::LinkId link) { peers_.at(link).close(); }

void BusNetwork::close_all() {
  listeners_.close();
  flush();
  for (auto& [id, peer] : peers_) peer.close();
}

// Small messages are gathered, so that a burst of them costs one system call.
void BusNetwork::Peer::write_some() {
  constexpr size_t kGatheredBytes = size_t{64} * 1024;
  while (!unsent.empty() && !is_waiting && !is_closing) {
    if (unsent.size() > 1 && sent_of_first == 0 && unsent[0]->size() + unsent[1]->size() <= kGatheredBytes) {
      std::string gathered;
      for (; !unsent.empty() && gathered.size() + unsent.front()->size() <= kGatheredBytes; unsent.pop_front()) {
        gathered += *unsent.front();
      }
      unsent.push_front(std::make_shared<const std::string>(std::move(gathered)));
    }
    const ClientSocket::Sent sent =
        socket.send(Bytes(*unsent.front()).substr(sent_of_first), ClientSocket::IfFull::kWait);
    is_waiting = sent.is_waiting;
    unsent_bytes -= sent.bytes;
    sent_of_first += sent.bytes;
    if (sent_of_first < unsent.front()->size()) continue;
    unsent.pop_front();
    sent_of_first = 0;
  }
}

void BusNetwork::Peer::close() {
  if (is_closing) return;
  is_closing = true;
  socket.close();
}

void BusNetwork::Peer::on_received(size_t /*bytes*/) {
  if (!is_closing) network.member_->bus().on_received(id, network.input_.view());
  network.input_.clear();
  network.member_->reconcile();
}

void BusNetwork::Peer::on_tls_failure(Bytes reason) {
  log::verbose(fmt::format("Closing a bus link: {}", reason));
  close();
}

void BusNetwork::Peer::on_written(bool has_failed) {
  if (has_failed) return close();
  is_waiting = false;
  write_some();
}

void BusNetwork::Peer::on_closed() {
  network.member_->bus().on_closed(id);
  network.to_flush_.erase(id);
  network.peers_.erase(bus::LinkId{id});
}

}  // namespace sardine
