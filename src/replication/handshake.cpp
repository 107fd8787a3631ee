#include "replication/handshake.h"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include "base/numbers.h"
#include "base/split_words.h"
#include "net/request.h"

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
  result.socket = std::make_unique<net::Socket>(
      request_.primary,
      net::Socket::Options{kConnectTimeoutMs, request_.tls ? &*request_.tls : nullptr, request_.checks_host_name});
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

std::string Handshake::next_line(net::Socket& socket) {
  net::skip_newlines(socket, input_);
  while (input_.view().find('\n') == Bytes::npos) {
    if (input_.size() > kMaxLineBytes) throw net::Error("the primary does not speak Redis's protocol");
    socket.receive_more(input_);
  }
  const size_t end = input_.view().find('\n');
  std::string line(input_.view().substr(0, end - 1));
  input_.splice(0, end + 1, {});
  return line;
}

// The snapshot follows its size. If the primary sends it without using a disk, it follows a random mark instead, which
// comes again at its end.
void Handshake::download(net::Socket& socket) {
  downloading_ = true;
  const std::string header = next_line(socket);
  const std::string mark = header.starts_with("$EOF:") ? header.substr(5) : "";
  int64_t size = -1;
  if (mark.size() == kIdBytes) {
    size = INT64_MAX;
  } else if (header.starts_with('$')) {
    size = parse_integer(header.substr(1)).value_or(-1);
  }
  if (size < 0) throw net::Error("the primary sent no snapshot: " + header.substr(1));

  const auto file = files_.open(request_.snapshot_path, FileSystem::Mode::kReplace);
  for (;; socket.receive_more(input_)) {
    const Bytes input = input_.view();
    const auto left = static_cast<uint64_t>(size) - downloaded_bytes_;
    size_t end = Bytes::npos;
    if (!mark.empty()) {
      end = input.find(mark);
    } else if (input.size() >= left) {
      end = left;
    }
    const size_t count = end != Bytes::npos ? end : input.size() - std::min(input.size(), mark.size());
    file->append(input.substr(0, count));
    downloaded_bytes_ += count;
    input_.splice(0, count + (end != Bytes::npos ? mark.size() : 0), {});
    if (end != Bytes::npos) return;
  }
}

}  // namespace sardine
