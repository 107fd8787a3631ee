// Lists the things that can happen to a key, under the names that Redis's keyspace notifications give them.
#pragma once

#include "base/bytes.h"

namespace sardine {

// Each class's value is the letter that turns it on in notify-keyspace-events.
enum class EventClass : char {
  kUnpublished = 0,
  kGeneric = 'g',
  kString = '$',
  kList = 'l',
  kSet = 's',
  kHash = 'h',
  kSortedSet = 'z',
  kStream = 't',
  kExpired = 'x',
  kEvicted = 'e',
  kNew = 'n',
  kKeyMiss = 'm',
};

// Describes one thing that can happen to a key.
struct Event {
  // Returns whether the key is different afterwards. The "new" event always comes with another that says so.
  constexpr bool changes_key() const { return event_class != EventClass::kNew && event_class != EventClass::kKeyMiss; }

  EventClass event_class;
  Bytes name;
  // The key is gone, so no "del" event needs to follow.
  bool removes_key = false;
  // The server caused the event, and not the client whose command was running at the time.
  bool is_by_server = false;
};

namespace event {

// This is for a change that Redis publishes nothing about.
inline constexpr Event kUnpublished = {EventClass::kUnpublished, ""};

// The key lives on in another node, so only clients that cache it are told.
inline constexpr Event kSlotLost = {.event_class = EventClass::kUnpublished, .removes_key = true, .is_by_server = true};

inline constexpr Event kDel = {.event_class = EventClass::kGeneric, .name = "del", .removes_key = true};
inline constexpr Event kExpire = {EventClass::kGeneric, "expire"};
inline constexpr Event kPersist = {EventClass::kGeneric, "persist"};
inline constexpr Event kRestore = {EventClass::kGeneric, "restore"};
inline constexpr Event kRenameFrom = {.event_class = EventClass::kGeneric, .name = "rename_from", .removes_key = true};
inline constexpr Event kRenameTo = {EventClass::kGeneric, "rename_to"};
inline constexpr Event kMoveFrom = {.event_class = EventClass::kGeneric, .name = "move_from", .removes_key = true};
inline constexpr Event kMoveTo = {EventClass::kGeneric, "move_to"};
inline constexpr Event kCopyTo = {EventClass::kGeneric, "copy_to"};

inline constexpr Event kSet = {EventClass::kString, "set"};
inline constexpr Event kSetrange = {EventClass::kString, "setrange"};
inline constexpr Event kAppend = {EventClass::kString, "append"};
inline constexpr Event kIncrby = {EventClass::kString, "incrby"};
inline constexpr Event kIncrbyfloat = {EventClass::kString, "incrbyfloat"};
inline constexpr Event kSetbit = {EventClass::kString, "setbit"};
inline constexpr Event kPfadd = {EventClass::kString, "pfadd"};

inline constexpr Event kLpush = {EventClass::kList, "lpush"};
inline constexpr Event kRpush = {EventClass::kList, "rpush"};
inline constexpr Event kLpop = {EventClass::kList, "lpop"};
inline constexpr Event kRpop = {EventClass::kList, "rpop"};
inline constexpr Event kLinsert = {EventClass::kList, "linsert"};
inline constexpr Event kLrem = {EventClass::kList, "lrem"};
inline constexpr Event kLset = {EventClass::kList, "lset"};
inline constexpr Event kLtrim = {EventClass::kList, "ltrim"};
inline constexpr Event kSortstore = {EventClass::kList, "sortstore"};

inline constexpr Event kSadd = {EventClass::kSet, "sadd"};
inline constexpr Event kSrem = {EventClass::kSet, "srem"};
inline constexpr Event kSpop = {EventClass::kSet, "spop"};
inline constexpr Event kSunionstore = {EventClass::kSet, "sunionstore"};
inline constexpr Event kSinterstore = {EventClass::kSet, "sinterstore"};
inline constexpr Event kSdiffstore = {EventClass::kSet, "sdiffstore"};

inline constexpr Event kHset = {EventClass::kHash, "hset"};
inline constexpr Event kHdel = {EventClass::kHash, "hdel"};
inline constexpr Event kHincrby = {EventClass::kHash, "hincrby"};
inline constexpr Event kHincrbyfloat = {EventClass::kHash, "hincrbyfloat"};
inline constexpr Event kHexpire = {EventClass::kHash, "hexpire"};
inline constexpr Event kHpersist = {EventClass::kHash, "hpersist"};
inline constexpr Event kHexpired = {.event_class = EventClass::kHash, .name = "hexpired", .is_by_server = true};

inline constexpr Event kZadd = {EventClass::kSortedSet, "zadd"};
inline constexpr Event kZincr = {EventClass::kSortedSet, "zincr"};
inline constexpr Event kZrem = {EventClass::kSortedSet, "zrem"};
inline constexpr Event kZpopmin = {EventClass::kSortedSet, "zpopmin"};
inline constexpr Event kZpopmax = {EventClass::kSortedSet, "zpopmax"};
inline constexpr Event kZremrangebyrank = {EventClass::kSortedSet, "zremrangebyrank"};
inline constexpr Event kZremrangebyscore = {EventClass::kSortedSet, "zremrangebyscore"};
inline constexpr Event kZremrangebylex = {EventClass::kSortedSet, "zremrangebylex"};
inline constexpr Event kZunionstore = {EventClass::kSortedSet, "zunionstore"};
inline constexpr Event kZinterstore = {EventClass::kSortedSet, "zinterstore"};
inline constexpr Event kZdiffstore = {EventClass::kSortedSet, "zdiffstore"};
inline constexpr Event kZrangestore = {EventClass::kSortedSet, "zrangestore"};
inline constexpr Event kGeoradiusstore = {EventClass::kSortedSet, "georadiusstore"};
inline constexpr Event kGeosearchstore = {EventClass::kSortedSet, "geosearchstore"};

inline constexpr Event kXadd = {EventClass::kStream, "xadd"};
inline constexpr Event kXdel = {EventClass::kStream, "xdel"};
inline constexpr Event kXtrim = {EventClass::kStream, "xtrim"};
inline constexpr Event kXsetid = {EventClass::kStream, "xsetid"};
inline constexpr Event kXgroupCreate = {EventClass::kStream, "xgroup-create"};
inline constexpr Event kXgroupCreateconsumer = {EventClass::kStream, "xgroup-createconsumer"};
inline constexpr Event kXgroupDelconsumer = {EventClass::kStream, "xgroup-delconsumer"};
inline constexpr Event kXgroupDestroy = {EventClass::kStream, "xgroup-destroy"};
inline constexpr Event kXgroupSetid = {EventClass::kStream, "xgroup-setid"};

inline constexpr Event kExpired = {.event_class = EventClass::kExpired, .name = "expired", .is_by_server = true};

inline constexpr Event kEvicted = {.event_class = EventClass::kEvicted, .name = "evicted", .is_by_server = true};

inline constexpr Event kNew = {EventClass::kNew, "new"};

inline constexpr Event kKeymiss = {EventClass::kKeyMiss, "keymiss"};

}  // namespace event
}  // namespace sardine
