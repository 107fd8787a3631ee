#include "replication/handshake.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include "base/numbers.h"
#include "base/split_words.h"
#include "net/request.h"
#include "net/snapshot_download.h"

namespace sardine {
namespace {

constexpr int kConnectTimeoutMs = 3000;
constexpr size_t kMaxLineBytes = size_t{16} * 1024;
constexpr size_t kIdBytes = 40;

}  // namespace

Handshake::Handshake(FileSystem& files, Request request)
    : files_(files), request_(std::move(request)), result_(std::async(std::launch::async, [this] { return run(); })) {}

void Handshake::cancel() {
  const std::lock_guard lock(mutex_);
  cancelled_ = true;
  if (descriptor_ >= 0) shutdown(descriptor_, SHUT_RDWR);
}

void Handshake::set_descriptor(int descriptor) {
  const std::lock_guard lock(mutex_);
  if (cancelled_ && descriptor >= 0) throw net::Error("it was cancelled");
  descriptor_ = descriptor;
}

Handshake::Result Handshake::run() {
  Result result;
  const net::Socket::Options options = {.timeout_ms = kConnectTimeoutMs,
                                        .tls = request_.tls ? &*request_.tls : nullptr,
                                        .checks_host_name = request_.checks_host_name,
                                        .source_host = request_.source_host};
  result.socket = std::make_unique<net::Socket>(request_.primary, options);
  result.socket->set_timeout(request_.timeout_ms);
  {
    set_descriptor(result.socket->descriptor());
    const absl::Cleanup forget = [&] { set_descriptor(-1); };
    talk(*result.socket, result);
  }
  result.stream_start = input_.view();
  return result;
}

void Handshake::talk(net::Socket& socket, Result& result) {
  if (!request_.password.empty()) {
    const std::string reply = request_.user.empty() ? ask(socket, {"AUTH", request_.password})
                                                    : ask(socket, {"AUTH", request_.user, request_.password});
    // An error for an unknown command would quote the password.
    if (reply.starts_with('-')) {
      throw net::Error("the primary refused masterauth: " + reply.substr(1, reply.find(' ') - 1));
    }
  }
  // An older primary knows only some of these, which is no reason to stop.
  for (const auto& [option, value] : request_.introductions) ask(socket, {"REPLCONF", option, value});

  const std::string reply = ask(socket, request_.psync);
  const auto words = split_words(reply).value_or(std::vector<std::string>());
  const bool has_id = words.size() > 1 && words[1].size() == kIdBytes;
  if (has_id) result.history_id = words[1];
  if (reply.starts_with("+CONTINUE")) return;
  const int64_t offset =
      has_id && words.size() > 2 && words[0] == "+FULLRESYNC" ? parse_integer(words[2]).value_or(-1) : -1;
  if (offset < 0) throw net::Error("the primary refused PSYNC: " + reply.substr(1));
  result.snapshot_offset = offset;
  absl::Cleanup remove_part = [&] { files_.remove(request_.snapshot_path); };
  download(socket);
  std::move(remove_part).Cancel();
}

// Sends a command and returns the reply without its line ending. Each reply in a handshake is one line.
std::string Handshake::ask(net::Socket& socket, const std::vector<std::string>& words) {
  const std::string reply = net::request(socket, std::vector<Bytes>(words.begin(), words.end()), input_, kMaxLineBytes);
  return reply.substr(0, reply.find('\r'));
}

void Handshake::download(net::Socket& socket) {
  downloading_ = true;
  const auto file = files_.open(request_.snapshot_path, FileSystem::Mode::kReplace);
  net::download_snapshot(socket, input_, [&](Bytes piece) {
    file->append(piece);
    downloaded_bytes_ += piece.size();
  });
}

}  // namespace sardine
