#include "net/snapshot_download.h"

#include "base/numbers.h"
#include "net/request.h"

namespace sardine::net {
namespace {

constexpr size_t kMaxHeaderBytes = size_t{16} * 1024;
constexpr size_t kMarkBytes = 40;

std::string next_line(Socket& socket, Buffer& inbox) {
  skip_newlines(socket, inbox);
  while (inbox.view().find('\n') == Bytes::npos) {
    if (inbox.size() > kMaxHeaderBytes) throw Error("the primary does not speak Redis's protocol");
    socket.receive_more(inbox);
  }
  const size_t end = inbox.view().find('\n');
  std::string line(inbox.view().substr(0, end - 1));
  inbox.splice(0, end + 1, {});
  return line;
}

}  // namespace

// The snapshot follows its size. If the primary sends it without using a disk, it follows a random mark instead, which
// comes again at its end.
void download_snapshot(Socket& socket, Buffer& inbox, FunctionRef<void(Bytes piece)> take) {
  const std::string header = next_line(socket, inbox);
  const std::string mark = header.starts_with("$EOF:") ? header.substr(5) : "";
  int64_t size = -1;
  if (mark.size() == kMarkBytes) {
    size = INT64_MAX;
  } else if (header.starts_with('$')) {
    size = parse_integer(header.substr(1)).value_or(-1);
  }
  if (size < 0) throw Error("the primary sent no snapshot: " + header.substr(1));

  for (auto left = static_cast<uint64_t>(size);; socket.receive_more(inbox)) {
    const Bytes input = inbox.view();
    size_t end = Bytes::npos;
    if (!mark.empty()) {
      end = input.find(mark);
    } else if (input.size() >= left) {
      end = left;
    }
    const size_t count = end != Bytes::npos ? end : input.size() - std::min(input.size(), mark.size());
    take(input.substr(0, count));
    left -= count;
    inbox.splice(0, count + (end != Bytes::npos ? mark.size() : 0), {});
    if (end != Bytes::npos) return;
  }
}

}  // namespace sardine::net
