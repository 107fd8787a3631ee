#include "net/request.h"

#include "resp/reply.h"
#include "resp/writer.h"

namespace sardine::net {

std::string request(Socket& socket, Words words, Buffer& inbox, size_t max_reply_bytes) {
  resp::Writer out;
  out.request(words);
  socket.send(out.buffer().view());

  skip_newlines(socket, inbox);
  for (resp::ReplyScanner scanner;; socket.receive_more(inbox)) {
    if (const auto size = scanner.scan(inbox.view())) {
      std::string reply(inbox.view().substr(0, *size));
      inbox.splice(0, *size, {});
      return reply;
    }
    if (inbox.size() > max_reply_bytes) throw Error("it does not speak Redis's protocol");
  }
}

void skip_newlines(Socket& socket, Buffer& inbox) {
  for (;; socket.receive_more(inbox)) {
    inbox.splice(0, std::min(inbox.view().find_first_not_of("\r\n"), inbox.size()), {});
    if (!inbox.empty()) return;
  }
}

}  // namespace sardine::net
