#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/function_ref.h"
#include "base/words.h"
#include "types/object.h"

namespace sardine {

// This is the part of a client's session that Waiters needs.
struct Waiter {
  size_t database = 0;
  // The client's last command waits for a key, and its next requests wait for that command.
  bool blocked = false;
};

// Says what a blocked command waits for, which is that any of the keys holds a value of the type.
struct BlockRequest {
  Words keys;
  Type type;
  int64_t timeout_ms;  // With 0, the command waits for ever.
  // If this is true, the command also runs again when a key stops holding a stream, so that it can give its error.
  bool runs_without_key = false;
  // These take the place of the command's last words when it runs again.
  std::vector<std::string> last_words;
  // If this is set, the command also runs again after this long, since time alone may give it something to return.
  std::optional<int64_t> retry_after_ms;
};

// Keeps track of the blocked sessions. Each stands in a line, or queue, for every key that it waits for.
class Waiters {
 public:
  // Holds a copy of a blocked command, so that it can run again.
  struct Request {
    size_t command_id;
    std::vector<std::string> words;
  };

  // Blocks a session, and copies its request. A session that is already waiting keeps its places in the lines, and its
  // deadline.
  void add(Waiter& waiter, size_t command_id, Words words, const BlockRequest& need, int64_t now_us);
  // Unblocks a session. It does nothing if the session is not blocked.
  void remove(Waiter& waiter);
  bool empty() const { return waits_.empty(); }
  // Returns what a blocked session waits to run. The reference is good until the session is removed.
  const Request& request_of(const Waiter& waiter) const { return waits_.at(&waiter).request; }
  // Returns how many different keys are waited for.
  size_t key_count() const;
  // Returns how many keys have a waiter with `runs_without_key`.
  size_t keyless_key_count() const;
  size_t deadline_count() const { return by_deadline_.size(); }

  // These mark one line, or all the lines of a database, as ready to be served.
  void signal(size_t database, Type type, Bytes key);
  void signal_all(size_t database);
  // Marks the lines that a change to the key may concern as ready. `type` is empty if the key is gone.
  void signal_change(size_t database, std::optional<Type> type, Bytes key) {
    if (type && type != Type::kString) signal(database, *type, key);
    if (keyless_waits_ > 0 && type != Type::kStream) signal(database, Type::kStream, key);
  }
  bool has_ready_lines() const { return !ready_.empty(); }

  // Calls `serve` for the waiters of each ready line, in order of arrival. Once a line's key is not `available`, only
  // the waiters with `runs_without_key` are served. `serve` may remove its waiter and signal other lines. It returns
  // false to put the rest off until the next call.
  void serve_ready_lines(FunctionRef<bool(size_t database, Type type, Bytes key)> available,
                         FunctionRef<bool(Waiter&, const Request&)> serve);

  // Returns the time of the next timeout or retry on the steady clock, or nothing if there is none.
  std::optional<int64_t> next_deadline_us() const;
  // Returns a session whose time is up, or null.
  Waiter* overdue(int64_t now_us) const;
  // Marks as ready the lines for which a retry is due.
  void mark_due_retries(int64_t now_us);

 private:
  using Ticket = uint64_t;  // A waiter that arrives later gets a higher ticket.
  // A line is named by its database, its key and the type that is waited for.
  using LineName = std::tuple<size_t, std::string, Type>;

  struct Line {
    std::map<Ticket, Waiter*> waiters;
    size_t keyless_waits = 0;      // This counts the line's waiters that have `runs_without_key`.
    bool ready = false;            // The line is in `ready_`.
    int64_t alarm_us = INT64_MAX;  // At this time the line becomes ready, so that its waiters retry.
  };
  using Lines = std::map<LineName, Line, std::less<>>;

  struct Wait {
    Request request;
    Ticket ticket;
    int64_t deadline_us;
    bool runs_without_key;
    std::vector<Lines::iterator> lines;
  };

  void mark_ready(Lines::iterator line);
  void join_lines(Waiter& waiter, size_t command_id, Words words, const BlockRequest& need, int64_t now_us);
  void set_alarm(Lines::iterator line, int64_t alarm_us);
  void erase_line(Lines::iterator line);

  std::map<const Waiter*, Wait> waits_;
  Lines lines_;
  // A line stays in `lines_` while it is here, even if everyone has left it.
  std::deque<Lines::iterator> ready_;
  std::map<std::pair<int64_t, Ticket>, Waiter*> by_deadline_;
  std::set<std::pair<int64_t, LineName>> alarms_;  // This orders the lines that have an alarm by its time.
  Ticket last_ticket_ = 0;
  size_t keyless_waits_ = 0;  // This counts all the waiters that have `runs_without_key`.
};

}  // namespace sardine
