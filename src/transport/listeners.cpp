#include "transport/listeners.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "base/log.h"
#include "transport/address.h"

namespace sardine {
namespace {

void close_and_free(uv_any_handle* socket) {
  uv_close(&socket->handle, [](uv_handle_t* handle) { delete reinterpret_cast<uv_any_handle*>(handle); });
}

[[noreturn]] void fail(Bytes place, int error) {
  throw std::runtime_error(fmt::format("cannot listen on {}: {}", place, uv_strerror(error)));
}

bool means_no_such_address(int error) {
  return error == UV_EADDRNOTAVAIL || error == UV_EAFNOSUPPORT || error == UV_EPROTONOSUPPORT || error == UV_EAI_NONAME;
}

// A socket's file outlives a server that was killed. Any other kind of file is someone's data.
void remove_stale_socket(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode)) unlink(path.c_str());
}

}  // namespace

void Listeners::open_tls(const Settings& settings) { open(tls_, settings.tls_port, settings); }

bool Listeners::is_for_tls(const uv_stream_t& listener) const {
  return std::ranges::any_of(tls_, [&](const uv_any_handle* socket) { return &socket->stream == &listener; });
}

void Listeners::open(Sockets& sockets, int64_t port, const Settings& settings) {
  close(sockets);
  if (port == 0) return;
  for (const std::string& entry : settings.bind) {
    const bool optional = entry.starts_with('-');
    const std::string host = entry.substr(optional ? 1 : 0);
    const std::string place = fmt::format("{} port {}", host, port);
    const int error = listen_on(sockets, host, port, settings);
    if (error != 0 && !(optional && means_no_such_address(error))) fail(place, error);
    log::notice(error == 0 ? "Listening on " + place : fmt::format("Skipping {}: {}", place, uv_strerror(error)));
  }
}

int Listeners::listen_on(Sockets& sockets, const std::string& host, int64_t port, const Settings& settings) {
  const std::optional<Address> address = Address::resolve(host, port);
  if (!address) return UV_EAI_NONAME;
  auto* socket = new uv_any_handle{};
  uv_tcp_init(&loop_, &socket->tcp);
  int error = uv_tcp_bind(&socket->tcp, address->raw(), address->is_ipv6() ? UV_TCP_IPV6ONLY : 0);
  if (error == 0) error = uv_listen(&socket->stream, static_cast<int>(settings.tcp_backlog), on_client_);
  if (error == 0) {
    sockets.push_back(socket);
  } else {
    close_and_free(socket);
  }
  return error;
}

void Listeners::open_unix(const Settings& settings) {
  const std::string& path = settings.unixsocket;
  if (path.empty()) return;
  // libuv would cut a long path short.
  if (path.size() >= sizeof(sockaddr_un::sun_path)) fail(path, UV_ENAMETOOLONG);
  remove_stale_socket(path);

  uv_any_handle* socket = unix_.emplace_back(new uv_any_handle{});
  uv_pipe_init(&loop_, &socket->pipe, 0);
  int error = uv_pipe_bind(&socket->pipe, path.c_str());
  // Nobody can connect before listen(), so there is no moment with looser permissions.
  const auto mode = static_cast<mode_t>(settings.unixsocketperm);
  if (error == 0 && mode != 0 && chmod(path.c_str(), mode) != 0) error = uv_translate_sys_error(errno);
  if (error == 0) error = uv_listen(&socket->stream, static_cast<int>(settings.tcp_backlog), on_client_);
  if (error != 0) fail(path, error);
  log::notice("Listening on " + path);
}

void Listeners::close() {
  close(tcp_);
  close(tls_);
  close(unix_);
}

void Listeners::close(Sockets& sockets) {
  for (uv_any_handle* socket : sockets) close_and_free(socket);
  sockets.clear();
}

}  // namespace sardine
