#pragma once

#include <uv.h>

#include <atomic>
#include <mutex>
#include <thread>

#include "base/spilling_space.h"
#include "transport/batch_pacer.h"
#include "transport/client_socket.h"
#include "transport/parsed_ahead.h"
#include "transport/wakeup.h"

namespace sardine {

// Runs clients' sockets on a thread of its own, where it reads, decrypts and parses requests, and encrypts and writes
// replies. Only the command thread calls its functions.
//
// The two threads exchange whole batches, so that one wake-up serves many clients: orders go to the I/O thread, and
// events come back. Both keep their order. The I/O thread touches no buffer of the command thread's except the bytes
// that it has been ordered to send, and it stops reading while its batch is full.
class IoThread {
 public:
  // Receives the events of one socket, on the command thread. They are those of ClientSocket::Listener.
  class Client {
   public:
    virtual ~Client() = default;

    // The views are good during the call.
    virtual void on_relayed(Bytes piece, const ParsedAhead& ahead) = 0;
    // This answers Lease::send(), whose bytes may change from now on.
    virtual void on_sent(ClientSocket::Sent sent) = 0;
    virtual void on_input_ended(bool was_reset) = 0;
    virtual void on_tls_failure(Bytes reason) = 0;
    virtual void on_written(bool has_failed) = 0;
    // The lease may be destroyed in either of these.
    virtual void on_detached() = 0;
    virtual void on_closed() = 0;
  };

  // Lends a detached socket to an I/O thread, and passes orders to it. They take effect after post(), so input may
  // still arrive when reading has been stopped. finish(), close() or detach() must be the last order.
  class Lease final : ClientSocket::Listener {
   public:
    Lease(IoThread& thread, ClientSocket& socket, Client& client);
    Lease(const Lease&) = delete;
    Lease& operator=(const Lease&) = delete;
    ~Lease() override { --thread_.clients_; }

    void set_reading(bool reads) { order(reads ? Action::kStartReading : Action::kStopReading); }
    // If the socket takes all the bytes, on_sent() waits for other events to travel with, or for hurry(). If the bytes
    // lie in a buffer on disk, `spilled` is all of that buffer, whose pages are dropped after the write.
    void send(Bytes bytes, Bytes spilled);
    void hurry() { thread_.hurry(); }
    void finish() { order(Action::kFinish); }
    void close() { order(Action::kClose); }
    void detach() { order(Action::kDetach); }

   private:
    friend class IoThread;
    enum class Action : uint8_t { kAttach, kStartReading, kStopReading, kSend, kFinish, kClose, kDetach };

    void order(Action action, Bytes bytes = {}) { thread_.gathered_orders_.push_back({this, action, bytes}); }

    // The rest run on the I/O thread.
    void obey(Action action, Bytes bytes);
    ClientSocket::InputSpace input_space() override;
    void on_received(size_t bytes) override;
    void on_input_ended(bool was_reset) override;
    void on_tls_failure(Bytes reason) override;
    void on_written(bool has_failed) override;
    void on_detached() override;
    void on_closed() override;

    IoThread& thread_;
    ClientSocket& socket_;
    Client& client_;
    Bytes spilled_;
    uint64_t last_batch_read_ = 0;
    uint64_t pacer_period_ = 0;
    bool is_stalled_ = false;  // It is in the thread's `stalled_`.
  };

  // Starts the thread, which signals `events_ready` when deliver() has something to do. Its batches are charged to the
  // budget. Throws std::runtime_error if it cannot start.
  IoThread(const Wakeup& events_ready, BufferBudget& budget);
  IoThread(const IoThread&) = delete;
  IoThread& operator=(const IoThread&) = delete;
  // Carries out the last orders, and delivers the last events. Every lease must have had its last order.
  ~IoThread();

  size_t clients() const { return clients_; }
  // Limits the input in one batch. Three batches are in use, and their parsed requests take a few times as much.
  void set_batch_bytes(size_t bytes) { batch_bytes_.store(bytes, std::memory_order_relaxed); }

  // Hands over the orders that have gathered.
  void post();
  // Passes a batch of events to their clients, if one is ready. It must not be called from one of those events.
  void deliver();
  // Asks for the events that have lingered, and frees the batches if the thread is idle. Call it about ten times a
  // second.
  void tick();

 private:
  struct Order {
    Lease* lease;
    Lease::Action action;
    Bytes bytes;
  };

  struct Event {
    enum class Kind : uint8_t { kReceived, kSent, kInputEnded, kTlsFailure, kWritten, kDetached, kClosed };

    Client* client;
    Kind kind;
    bool is_trouble = false;  // The socket is full, was reset or has failed, according to the kind.
    uint32_t request_count = 0;
    // This is how many bytes were sent. Otherwise the event takes this many of the batch's bytes.
    size_t size = 0;
  };

  // Holds events, with the bytes and the requests of each after those of the one before.
  struct Batch {
    void clear();
    void swap(Batch& other) noexcept;
    size_t used_bytes() const;

    std::vector<Event> events;
    Buffer bytes;
    std::vector<ParsedAhead::Request> requests;
    std::vector<Bytes> words;
    size_t charged_bytes = 0;  // This is the most that it has held, which the budget counts.
  };

  void hurry() { is_hurried_ = true; }
  void deliver(Batch& batch);
  void charge(Batch& batch, size_t bytes);

  // These run on the I/O thread.
  static IoThread& of(const uv_loop_t* loop) { return *static_cast<IoThread*>(loop->data); }
  void run();
  void obey_orders();
  void add_event(const Event& event, bool is_urgent = true);
  // Passes the batch on if it has urgent events, and the command thread has taken the one before.
  void hand_over();
  void resume_stalled();

  // The command thread has these to itself.
  BufferBudget& budget_;
  std::vector<Order> gathered_orders_;
  Batch delivering_;
  size_t clients_ = 0;
  size_t charged_bytes_ = 0;
  struct {
    size_t in_this_tick = 0;
    size_t in_last_tick = 0;
  } largest_batch_;
  bool is_hurried_ = false;
  bool has_posted_since_tick_ = false;

  // The threads share these, under the mutex.
  struct alignas(64) Mailbox {
    std::mutex mutex;
    std::vector<Order> orders;
    Batch batch;
    bool has_batch = false;
    bool is_batch_waiting = false;  // The I/O thread has another batch, and must be woken once this one is taken.
    bool is_hurried = false;
    bool is_stopping = false;
  } mailbox_;
  std::atomic<size_t> batch_bytes_ = ClientSocket::kMaxReadBytes;
  const Wakeup& events_ready_;
  Wakeup orders_ready_{[this] { obey_orders(); }};

  // The I/O thread has these to itself.
  alignas(64) uv_loop_t loop_{};
  uv_prepare_t before_waiting_{};
  uv_idle_t after_nap_{};
  BatchPacer pacer_;
  std::vector<Order> taken_orders_;
  Batch filling_;
  uint64_t batch_number_ = 1;
  bool has_urgent_events_ = false;
  std::vector<Lease*> stalled_;  // These stopped reading because the batch was full.

  std::thread thread_;
};

}  // namespace sardine
