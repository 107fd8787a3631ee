#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "base/function_ref.h"
#include "engine/args.h"
#include "types/object.h"

namespace sardine {

struct Command;
struct Session;

// What a blocking command needs before it can finish: any of the keys holding a value of the type.
struct Need {
  Words keys;
  Type type;
  int64_t timeout_ms;  // 0 waits for ever.
  // It also runs again when a key stops holding a stream, to give its error.
  bool runs_without_key = false;
  // These take the place of the command's last words when it runs again.
  std::vector<std::string> last_words;
  // It also runs again after this long, since time alone may give it something.
  std::optional<int64_t> retry_after_ms;
};

// The blocked sessions, each standing in a line for every key that it waits for.
class Waiters {
 public:
  struct Request {
    const Command* command;
    std::vector<std::string> words;
  };

  // A session that is already waiting keeps its places and its deadline.
  void add(Session& session, const Command& command, Words words, const Need& need, int64_t now_us);
  void remove(Session& session);
  bool empty() const { return waits_.empty(); }
  size_t key_count() const;
  // How many keys have a waiter that runs without them.
  size_t missed_key_count() const;
  size_t deadline_count() const { return by_deadline_.size(); }

  // These mark lines as ready to be served.
  void signal(size_t database, Type type, Bytes key);
  void signal_all(size_t database);
  // For any change to a key. There is no type if the key is gone.
  void signal_change(size_t database, std::optional<Type> type, Bytes key) {
    if (type && type != Type::kString) signal(database, *type, key);
    if (keyless_waits_ > 0 && type != Type::kStream) signal(database, Type::kStream, key);
  }
  bool has_ready_lines() const { return !ready_.empty(); }

  // Goes through the ready lines, each in order of arrival for as long as its key is `available`, and then through
  // those who run without it. `serve` may remove the session and signal other lines. It returns false to put the rest
  // off until the next call.
  void serve_ready_lines(FunctionRef<bool(size_t database, Type type, Bytes key)> available,
                         FunctionRef<bool(Session&, const Request&)> serve);

  // On the steady clock.
  std::optional<int64_t> next_deadline_us() const;
  // A session whose time is up, if there is one.
  Session* overdue(int64_t now_us) const;
  // Marks the lines as ready for which a retry is due.
  void ring_alarms(int64_t now_us);

 private:
  using Ticket = uint64_t;  // Rises with the time of arrival.
  using LineName = std::tuple<size_t, std::string, Type>;

  struct Line {
    std::map<Ticket, Session*> sessions;
    size_t keyless_waits = 0;
    bool ready = false;
    int64_t alarm_us = INT64_MAX;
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
  void join_lines(Session& session, const Command& command, Words words, const Need& need, int64_t now_us);
  void set_alarm(Lines::iterator line, int64_t alarm_us);
  void erase_line(Lines::iterator line);

  std::map<const Session*, Wait> waits_;
  Lines lines_;
  // A line stays in `lines_` while it is here, even if everyone has left it.
  std::deque<Lines::iterator> ready_;
  std::map<std::pair<int64_t, Ticket>, Session*> by_deadline_;
  std::set<std::pair<int64_t, LineName>> alarms_;
  Ticket last_ticket_ = 0;
  size_t keyless_waits_ = 0;
};

}  // namespace sardine
