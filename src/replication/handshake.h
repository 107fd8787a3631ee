#pragma once

#include <future>
#include <mutex>

#include "net/socket.h"
#include "persist/file_system.h"

namespace sardine {

// Connects to a primary, asks for its stream, and downloads a snapshot if need be, all on a thread of its own.
class Handshake {
 public:
  // Says where to connect and what to send.
  struct Request {
    net::Endpoint primary;
    std::string source_host;
    std::optional<net::TlsContext> tls;
    bool checks_host_name = true;
    int timeout_ms = 0;
    std::string user;
    std::string password;
    // Each pair is a REPLCONF option and its value.
    std::vector<std::pair<std::string, std::string>> introductions;
    std::vector<std::string> psync;  // The words of the PSYNC command.
    std::string snapshot_path;
  };

  // Holds the connection and what the primary has answered.
  struct Result {
    std::unique_ptr<net::Socket> socket;
    // This is the primary's replication id.
    std::string history_id;  // Empty if the primary does not say.
    // This is set if a snapshot has been downloaded to `snapshot_path`. The stream then goes on from this offset.
    std::optional<uint64_t> snapshot_offset;
    std::string stream_start;  // The bytes of the stream that have been received already.
  };

  // Starts the thread.
  Handshake(FileSystem& files, Request request);
  Handshake(const Handshake&) = delete;
  Handshake& operator=(const Handshake&) = delete;
  // Cancels and waits for the thread, which can take as long as an attempt to connect.
  ~Handshake() { cancel(); }

  // Makes the handshake fail soon, without waiting for it.
  void cancel();
  bool has_ended() const { return result_.wait_for(std::chrono::seconds(0)) == std::future_status::ready; }
  // Waits for the result and returns it. It may be called once. Throws std::runtime_error if the handshake failed.
  Result take() { return result_.get(); }

  // Returns whether the download of a snapshot has begun. It stays true afterwards.
  bool is_downloading() const { return downloading_; }
  uint64_t downloaded_bytes() const { return downloaded_bytes_; }

 private:
  Result run();
  // Authenticates, sends the introductions and PSYNC, and downloads a snapshot if the primary sends one.
  void talk(net::Socket& socket, Result& result);
  // Sends a command, and returns its one-line reply without the line ending.
  std::string ask(net::Socket& socket, const std::vector<std::string>& words);
  void download(net::Socket& socket);
  // Records the socket that cancel() must shut down, or -1 for none. Throws if a socket comes after cancel().
  void set_descriptor(int descriptor);

  FileSystem& files_;
  Request request_;
  Buffer input_;
  std::atomic<bool> downloading_ = false;
  std::atomic<uint64_t> downloaded_bytes_ = 0;
  // This guards the next two members.
  std::mutex mutex_;
  int descriptor_ = -1;
  bool cancelled_ = false;
  // This member is last, so that the thread ends before the other members are destroyed.
  std::future<Result> result_;
};

}  // namespace sardine
