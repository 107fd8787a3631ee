#include "pack/tree/write_script.h"

#include "pack/tree/plain_key_functions.h"

namespace sardine::pack {
namespace {

constexpr Bytes kWrite = R"lua(
-- ARGV: the modes, a leaf's most entries, the lock's key or '', this writer's token, and then the entries. The modes
-- are letters:
--
--   m  The slot is being moved, so its keys are on two nodes. The script touches only the bucket that it is given.
--   e  A backend key that holds only entries with deadlines is given a TTL, so that it can be evicted.
--   n  Plain keys may have the entries' names, which are in KEYS from the second on.
--   c  Plain keys may have the entries' names, but are in other slots of a Cluster.
--   k  The values only move between packed and plain keys, so whoever watches them sees no change.
--
-- An entry is one of:
--
--   the likely bucket, the field, a condition, the record, and after a large row's record its fields
--   a large row's hash, the fewest fields that it may have, 'h', a count of words, and that many words of commands
--   the hash of watches, the field, 'w', and the token that must still be there unless the hash has been evicted
--   the same with 'W', for a large row, whose changes only the token shows
--   a plain key, its deadline, 'u', and 's' and a string or else fields, with which to make that key
--   a plain key, the field's trace, 'a', and proof that the key is unchanged, if it has just been packed
--
-- The condition is '-' if nothing must be stored now, '=' and the bytes that must be, or '*' for none. '!' is '*' for
-- a record of one part whose likely bucket is a run or a lone key's leaf, and which is as it would be stored there.
-- '?' says that such a record must be stored now, and is to be kept.
-- The record is '' to erase the key, and byte 255 to keep it as it is. The fields are '' to keep them, 'f' and the
-- fields, or 'r' or 'c' and the hash to rename or to copy. The letter is a capital for the pieces of a long string.
-- Each command is a count of words, its name and arguments.
--
-- '' and a count make a group of the entries that follow: if one's condition fails, none of them is carried out.
--
-- It returns three items for each exception: the entry's number, a WriteOutcome, and the bucket or the replies. If
-- another process holds the lock, it does nothing and returns 0.
local call, sub, byte, char, find = redis.call, string.sub, string.byte, string.char, string.find
local args, most_entries = ARGV, tonumber(ARGV[2])
local moving, gives_ttls, has_names = find(args[1], 'm'), find(args[1], 'e'), find(args[1], 'n')
local has_distant_names = find(args[1], 'c')
local ELSEWHERE, CONFLICT, WAIT, REPLIES, PLAIN = 0, 1, 2, 3, 4
local ROW_COMMANDS, WATCH, WATCH_ROW, UNPACK, ADOPT, KEEP = 'h', 'w', 'W', 'u', 'a', '\255'
local POINTER, DIGEST, FIRST_MEMBER, RUN = 144, 145, 156, 114
local OVERFLOW, LARGE_ROW, PART_BYTES, STUB_BYTES = 4, 7, 64, 17
local FIRST_LARGE_ROW = 128 + 15 * LARGE_ROW
local SMALLEST_RUN, MAX_DEPTH = 12, 24

-- These keys share the lock's root. Usually none of them exists, and one call shows that.
local scope = sub(args[3], 1, -2)
local ttl_flag, watches, pins = scope .. 'e', scope .. 'w', scope .. 'u'
local has_ttls, has_watches, has_pins = moving, false, false
if not moving then
  local others = call('EXISTS', args[3], ttl_flag, watches, pins)
  if others > 0 then
    local found = call('MGET', args[3], ttl_flag)
    if found[1] and found[1] ~= args[4] then return 0 end
    has_ttls = found[2]
    if others > (has_ttls and 1 or 0) then
      has_watches = not find(args[1], 'k') and call('EXISTS', watches) == 1
      has_pins = call('EXISTS', pins) == 1
    end
  end
end

-- A full backend refuses only a script's first write, and never one that erases. A move adds no data for long.
if not moving and find(args[1], 'k') then call('HDEL', pins, '') end

local has_plain_keys = false
for first = 2, has_names and #KEYS or 0, 1000 do
  has_plain_keys = has_plain_keys or call('EXISTS', unpack(KEYS, first, math.min(first + 999, #KEYS))) > 0
end
local may_meet_plain_keys = has_plain_keys or has_distant_names or (has_names and has_pins)

-- A bucket that has been split is a string, so that a read of it fails.
local function is_split(reply)
  if type(reply) ~= 'table' or not reply.err then return false end
  if sub(reply.err, 1, 9) ~= 'WRONGTYPE' then error(reply) end
  return true
end

-- The buckets that entries have moved out of, or that have gone, since the current group was checked.
local reshaped
local function note_reshaped(bucket)
  reshaped = reshaped or {}
  reshaped[bucket] = true
end

-- False for a split bucket.
local sizes = {}
local function size_of(bucket)
  local size = sizes[bucket]
  if size == nil then
    size = redis.pcall('HLEN', bucket)
    if is_split(size) then size = false end
    sizes[bucket] = size
  end
  return size
end

local function member_of(field)
  local member = byte(field) - FIRST_MEMBER
  if member < 0 then return nil end
  return member < 10 and char(48 + member) or char(48 + (member - member % 10) / 10, 48 + member % 10)
end

local function stem_in(run, root_end) return sub(run, root_end + 3, root_end + 2 + byte(run, root_end + 2)) end
local function group_of(field) return byte(field) >= POINTER and sub(field, 2) or field end
local function child_of(hash, depth)
  local digit = byte(hash, depth + 1)
  return char(48 + (digit >= 97 and digit - 87 or digit) % 4)
end
local function run_name(root, stem, group) return root .. 'r' .. char(#stem) .. stem .. group end

local function descend(bucket, root, group)
  local hash
  while size_of(bucket) == false do
    hash = hash or redis.sha1hex(group)
    bucket = bucket .. child_of(hash, #bucket - #root)
  end
  return bucket
end

-- Returns the key's bucket, its name in there, what that holds, and for a run the stem. Or nothing, if it must wait.
local function locate(bucket, field, member, root_end)
  if byte(bucket, root_end + 1) == RUN then
    local head = sizes[bucket] ~= 0 and call('HGET', bucket, member)
    if head or size_of(bucket) > 0 then return bucket, member, head, stem_in(bucket, root_end) end
    if moving then return end
    bucket = sub(bucket, 1, root_end)
  end
  -- A flush or a failover may have undone a split that the caller remembers.
  local size = size_of(bucket)
  if not moving and size == 0 and #bucket > root_end and size_of(sub(bucket, 1, -2)) ~= false then
    bucket = sub(bucket, 1, root_end)
    size = size_of(bucket)
  end
  if size == false then
    if moving then return end
    bucket = descend(bucket, sub(bucket, 1, root_end), group_of(field))
  end
  if size == 0 then return bucket, field, false end
  if not member then return bucket, field, call('HGET', bucket, field) end

  local group = sub(field, 2)
  local found = call('HMGET', bucket, field, char(POINTER) .. group)
  if not found[2] then return bucket, field, found[1] end
  if moving then return end
  bucket = run_name(sub(bucket, 1, root_end), found[2], group)
  return bucket, member, call('HGET', bucket, member), found[2]
end

-- A record's storage and form.
local function flags_of(record)
  local flags = (record and byte(record) or 0) - 128
  if flags < 0 then return 0, 0 end
  return flags % 5, (flags - flags % 15) / 15
end

-- Returns a time soon after the record's deadline, or nothing if its key is to have no TTL. The margin is for nodes
-- whose clocks differ, and the rounding spares a busy bucket most changes of its TTL.
local function end_of(record)
  local flags = byte(record) - 128
  if not gives_ttls or flags < 0 or flags % 15 - flags % 5 ~= 5 then return end
  local deadline = struct.unpack('<I5', record, flags % 5 == OVERFLOW and 10 or 2) + 1735689600000
  return deadline - deadline % 1000 + 2000
end

local function give_ttl(key, ends)
  if not has_ttls then call('SET', ttl_flag, 1) end
  has_ttls = true
  call('PEXPIREAT', key, ends)
end

-- Makes a key last as long as a record that has been put into it. GT leaves a key without a TTL as it is.
local function outlast(key, record, is_alone)
  local ends = end_of(record)
  if ends and is_alone then
    give_ttl(key, ends)
  elseif ends and has_ttls then
    call('PEXPIREAT', key, ends, 'GT')
  elseif has_ttls then
    call('PERSIST', key)
  end
end

-- Gives a new bucket the TTL that its entries allow. `fields` and `values` are as a leaf holds them. A leaf that points
-- to a run must never be evicted, since the run would still be read, and no longer written.
local function outlast_all(bucket, fields, values, step)
  if not gives_ttls then return end
  local latest = 0
  for at = 1, #fields, step do
    local mark = byte(fields[at])
    if mark <= DIGEST or mark >= FIRST_MEMBER then
      local ends = mark ~= POINTER and end_of(values[at + step - 1])
      if not ends then return end
      latest = math.max(latest, ends)
    end
  end
  give_ttl(bucket, latest)
end

local function part_name(name, part, stem)
  if part == 0 then return name end
  return stem and tostring(name + 100 * part) or char(DIGEST + part) .. name
end

-- In a run, a bare value is a number that follows the run's stem.
local function without_stem(record, stem)
  if stem == '' or byte(record) >= 128 then return record end
  if sub(record, 1, #stem) == stem and find(record, '^%d', #stem + 1) then return sub(record, #stem + 1) end
  return char(128) .. record
end

local function common_stem(values)
  local counts = {}
  for _, value in ipairs(values) do
    local stem = string.match(value, '^([^%d\128-\255]+)%d+$')
    if stem then
      counts[stem] = (counts[stem] or 0) + 1
      if 2 * counts[stem] > #values then return stem end
    end
  end
  return ''
end

-- `places` says where in `entries` the run's fields are.
local function promote(leaf, root, group, entries, places)
  local values, old, new = {}, {}, {}
  for i, at in ipairs(places) do values[i], old[i] = entries[at + 1], entries[at] end
  local stem = common_stem(values)
  for i, at in ipairs(places) do
    local first, second = byte(entries[at], 1, 2)
    local is_head = first >= FIRST_MEMBER
    new[2 * i - 1] = is_head and first - FIRST_MEMBER or second - FIRST_MEMBER + 100 * (first - DIGEST)
    new[2 * i] = is_head and without_stem(values[i], stem) or values[i]
  end
  local run = run_name(root, stem, group)
  call('HSET', run, unpack(new))
  call('HDEL', leaf, unpack(old))
  call('HSET', leaf, char(POINTER) .. group, stem)
  outlast_all(run, old, values, 1)
  if has_ttls then call('PERSIST', leaf) end
  note_reshaped(leaf)
  sizes[run], sizes[leaf] = #places, sizes[leaf] - #places + 1
end

local function first_part_of(field)
  local mark = byte(field)
  return mark > DIGEST and mark < FIRST_MEMBER and sub(field, 2) or field
end

local function promote_dense_runs(leaf, root)
  local entries, runs = call('HGETALL', leaf), {}
  for at = 1, #entries, 2 do
    local field = first_part_of(entries[at])
    if byte(field) >= FIRST_MEMBER then
      local group = sub(field, 2)
      local places = runs[group]
      if places then places[#places + 1] = at else runs[group] = {at} end
    end
  end
  for group, places in pairs(runs) do
    if #places >= SMALLEST_RUN then promote(leaf, root, group, entries, places) end
  end
end

local function split(leaf, root)
  local entries, children, depth = call('HGETALL', leaf), {}, #leaf - #root
  for at = 1, #entries, 2 do
    local digit = child_of(redis.sha1hex(group_of(first_part_of(entries[at]))), depth)
    local child = children[digit]
    if not child then child = {}; children[digit] = child end
    child[#child + 1] = entries[at]
    child[#child + 1] = entries[at + 1]
  end
  call('SET', leaf, 1)
  note_reshaped(leaf)
  sizes[leaf] = false
  for digit, child in pairs(children) do
    call('HSET', leaf .. digit, unpack(child))
    sizes[leaf .. digit] = #child / 2
    outlast_all(leaf .. digit, child, child, 2)
    if #child / 2 > most_entries and depth + 1 < MAX_DEPTH then split(leaf .. digit, root) end
  end
end

-- The hash must not exist.
local function fill_hash(key, fields)
  if find(fields, '^[rcRC]') then
    call(find(fields, '^[rR]') and 'RENAME' or 'COPY', sub(fields, 2), key)
    return call('PERSIST', key)
  end
  local words, at = {}, 2
  while at <= #fields do
    words[#words + 1], at = struct.unpack('<I4c0', fields, at)
    if #words == 1000 or at > #fields then
      call('HSET', key, unpack(words))
      words = {}
    end
  end
end

local function stored_record(bucket, name, head, stem)
  if stem and byte(head) < 128 then return stem .. head end
  local storage = flags_of(head)
  for part = 1, storage % OVERFLOW do head = head .. (call('HGET', bucket, part_name(name, part, stem)) or '') end
  return head
end

local function write_parts(bucket, name, stem, record, parts, old_parts)
  if parts == 1 then
    call('HSET', bucket, name, record)
  elseif parts > 1 then
    local words = {}
    for part = 0, parts - 1 do
      words[2 * part + 1] = part_name(name, part, stem)
      words[2 * part + 2] = sub(record, part * PART_BYTES + 1, (part + 1) * PART_BYTES)
    end
    call('HSET', bucket, unpack(words))
  end
  if old_parts > parts then
    local names = {}
    for part = parts, old_parts - 1 do names[#names + 1] = part_name(name, part, stem) end
    call('HDEL', bucket, unpack(names))
  end
end

local function fields_at(at)
  local flags = byte(args[at + 3])
  return flags and flags >= FIRST_LARGE_ROW and args[at + 3] ~= KEEP and args[at + 4]
end

-- Undoes what '!' and '?' leave out of a record.
local function with_stem(guess, record)
  local root_end = find(guess, '}', 1, true)
  if byte(guess, root_end + 1) ~= RUN or byte(record) >= 128 then return record end
  return stem_in(guess, root_end) .. record
end

-- What locate() said of each entry that has been checked, at the places of its four words in ARGV.
local located = {}

-- Returns whether a plain key has the entry's name, or is about to, or on a Cluster may have been given it since the
-- caller looked. There, a record that exists has the name for itself.
local function is_name_taken(at, number)
  local guess, field, expected = args[at], args[at + 1], args[at + 2]
  if has_plain_keys and call('EXISTS', KEYS[number + 2]) == 1 then return true end
  if has_distant_names then
    if moving or not find(expected, '^[-*!]') then return false end
    if call('EXISTS', sub(guess, 1, (find(guess, '}', 1, true))) .. 'x' .. field) == 1 then return true end
  end
  return has_pins and pin_count(pins, field) > 0
end

-- Returns whether an entry that is neither a record nor commands may be carried out.
local function holds(at)
  local key, detail, kind, value = args[at], args[at + 1], args[at + 2], args[at + 3]
  if kind == WATCH_ROW then return call('HGET', key, detail) == value end
  if kind == WATCH then return call('HGET', key, detail) == value or call('EXISTS', key) == 0 end
  if kind == UNPACK then return not find(value, '^r') or call('EXISTS', sub(value, 2)) == 1 end
  if has_pins and pin_count(pins, sub(detail, find(detail, '}', 1, true) + 2)) > 0 then return false end
  return value == (key == '' and (call('GET', detail) or '') or proof_of(key, find(value, '^large')))
end

local function move(at)
  local key, detail, kind, value = args[at], args[at + 1], args[at + 2], args[at + 3]
  if kind == ADOPT and key == '' then
    call('SET', detail, args[4])
  elseif kind == ADOPT then
    call('UNLINK', key)
    call('SET', detail, args[4], 'PX', TRACE_MS)
  elseif kind == UNPACK then
    if find(value, '^s') then
      call('SET', key, sub(value, 2))
    else
      call('UNLINK', key)
      fill_hash(key, value)
    end
    if detail ~= '-1' then call('PEXPIREAT', key, detail) end
  end
end

-- Returns an outcome and a bucket if the entry cannot be carried out.
local function check(at, fields)
  local guess, field, expected = args[at], args[at + 1], args[at + 2]
  if expected == '?' then expected = '=' .. with_stem(guess, args[at + 3]) end
  if expected == ROW_COMMANDS then
    if call('HLEN', guess) < tonumber(field) then return CONFLICT, guess end
    return
  end
  -- A key is in one place at a time, so a hit needs no look at the tree.
  local bucket, name, stem, member = guess, field, nil, member_of(field)
  local head = expected ~= '-' and not member and redis.pcall('HGET', guess, field)
  if type(head) ~= 'string' then bucket, name, head, stem = locate(guess, field, member, find(guess, '}', 1, true)) end
  if not bucket then return WAIT, guess end
  if expected ~= (head and '=' .. stored_record(bucket, name, head, stem) or '-') then return CONFLICT, bucket end
  if fields and find(fields, '^[rcRC]') and call('EXISTS', sub(fields, 2)) == 0 then return CONFLICT, bucket end
  located[at], located[at + 1], located[at + 2], located[at + 3] = bucket, name, head or false, stem or false
end

local function write(at, fields)
  local guess, field, record = args[at], args[at + 1], args[at + 3]
  local root_end, member = find(guess, '}', 1, true), member_of(field)
  local expects_run = byte(guess, root_end + 1) == RUN
  if args[at + 2] == '!' then record = with_stem(guess, record) end
  local bucket, name, head, stem = located[at], located[at + 1], located[at + 2], located[at + 3]
  if not bucket or (reshaped and reshaped[bucket]) then bucket, name, head, stem = locate(guess, field, member, root_end) end
  if not bucket then return WAIT, guess end

  local storage, form = flags_of(record)
  local old_storage, old_form = flags_of(head)
  local parts = record == '' and 0 or 1 + storage % OVERFLOW
  local old_parts = head and 1 + old_storage % OVERFLOW or 0
  local old_size = parts ~= old_parts and size_of(bucket)
  local size = old_size and old_size + parts - old_parts
  local has_own_keys = storage == OVERFLOW or old_storage == OVERFLOW or form == LARGE_ROW or old_form == LARGE_ROW
  if moving and (has_own_keys and (storage == OVERFLOW or old_storage == OVERFLOW or form ~= old_form or fields ~= '')
                 or (stem and size == 0) or (not stem and size and size > most_entries)) then
    return WAIT, bucket
  end

  -- The run that the leaf points to has expired or been evicted, or else it would not be empty.
  if stem and not size and not head and not moving and size_of(bucket) == 0 then old_size, size = 0, 0 end

  if has_own_keys then
    local root = sub(guess, 1, root_end)
    if storage == OVERFLOW then
      call('SET', root .. 'o' .. field, record)
      outlast(root .. 'o' .. field, record, true)
      record = sub(record, 1, STUB_BYTES)
    elseif old_storage == OVERFLOW then
      call('UNLINK', root .. 'o' .. field)
    end
    local row, pieces = root .. 'h' .. field, root .. 't' .. field
    if fields ~= '' or (old_form == LARGE_ROW and form ~= LARGE_ROW) then
      call('UNLINK', row, pieces)
      fill_hash(find(fields, '^%u') and pieces or row, fields)
    end
    if form == LARGE_ROW and not moving then
      outlast(row, record, true)
      outlast(pieces, record, true)
    end
  end
  write_parts(bucket, name, stem, stem and parts == 1 and without_stem(record, stem) or record, parts, old_parts)
  if parts > 0 then outlast(bucket, record, old_size == 0) end
  if has_watches then call('HDEL', watches, field) end

  if size and not moving then
    sizes[bucket] = size
    if stem and size == 0 then
      local root, group = sub(guess, 1, root_end), sub(field, 2)
      local leaf = descend(root, root, group)
      note_reshaped(bucket)
      sizes[leaf] = sizes[leaf] - call('HDEL', leaf, char(POINTER) .. group)
    elseif not stem and size > old_size then
      local between_checks = expects_run and SMALLEST_RUN or 3 * SMALLEST_RUN
      if member and (size > most_entries or size % between_checks < size - old_size) then
        promote_dense_runs(bucket, sub(guess, 1, root_end))
      end
      if sizes[bucket] > most_entries and #bucket - root_end < MAX_DEPTH then split(bucket, sub(guess, 1, root_end)) end
    end
  end
  if bucket ~= guess then return ELSEWHERE, bucket end
end

-- The usual write, in the fewest calls. A bucket that exists is the right one. Returns whether that was all it took.
local expects_new = true
local function put_quickly(bucket, field, record)
  local member = member_of(field)
  local name = member or field
  if expects_new then
    local size = size_of(bucket)
    if not size or size == 0 or (not member and size >= most_entries) then return false end
    if call('HSETNX', bucket, name, record) == 1 then
      sizes[bucket] = size + 1
      return true
    end
  end
  local head = redis.pcall('HGET', bucket, name)
  expects_new = not head
  if type(head) ~= 'string' then return false end
  local flags = byte(head) - 128
  if flags >= 0 and (flags % 5 > 0 or flags >= 15 * LARGE_ROW) then return false end
  call('HSET', bucket, name, record)
  return true
end

local function write_quickly(bucket, field, record)
  if not put_quickly(bucket, field, record) then return false end
  if has_ttls then outlast(bucket, record) end
  if has_watches then call('HDEL', watches, field) end
  return true
end

-- Lua can pass only some thousands of arguments, so a long command is run in pieces.
local function run_row_command(key, name, first, last)
  local total
  repeat
    local reply = redis.pcall(name, key, unpack(args, first, math.min(first + 999, last)))
    if type(reply) == 'table' and reply.err then
      -- These refuse only a script's first write, and would refuse all the others.
      if find(reply.err, '^OOM') or find(reply.err, '^READONLY') then error(reply) end
      return reply
    end
    if total and name == 'hmget' then
      for i = 1, #reply do total[#total + 1] = reply[i] end
    else
      total = total and type(reply) == 'number' and total + reply or reply
    end
    first = first + 1000
  until first > last
  -- Lua's numbers would round a large sum.
  if name == 'hincrby' then return call('HGET', key, args[last - 1]) end
  return total
end

local function has_changed(name, reply)
  if name == 'hdel' or name == 'hsetnx' then return reply ~= 0 end
  return (find(name, 'set') or find(name, 'incr')) and not (type(reply) == 'table' and reply.err)
end

local function run_row_commands(at)
  local key, replies, word, stop = args[at], {}, at + 4, at + 4 + args[at + 3]
  while word < stop do
    local last = word + args[word]
    local name = args[word + 1]
    local reply = run_row_command(key, name, word + 2, last)
    replies[#replies + 1] = reply
    if has_watches and has_changed(name, reply) then call('HDEL', watches, sub(key, find(key, '}', 1, true) + 2)) end
    word = last + 1
  end
  return REPLIES, replies
end

local exceptions = {}
local function report(number, outcome, detail)
  if not outcome then return false end
  local count = #exceptions
  exceptions[count + 1], exceptions[count + 2], exceptions[count + 3] = number, outcome, detail
  return true
end

-- The entries of the current group that have something to carry out: where each starts, its number and its fields.
local starts, numbers, fields_of = {}, {}, {}

-- Returns where the next group starts.
local function run_group(at, first_number, count)
  local has_failed, left = false, 0
  reshaped = nil
  for number = first_number, first_number + count - 1 do
    local guess, field, expected, record = args[at], args[at + 1], args[at + 2], args[at + 3]
    local size = 4
    local is_record = expected ~= ROW_COMMANDS and expected ~= WATCH and expected ~= WATCH_ROW
                      and expected ~= UNPACK and expected ~= ADOPT
    if may_meet_plain_keys and is_record and not has_failed and is_name_taken(at, number) then
      has_failed = report(number, PLAIN, '')
    end
    if not is_record and expected ~= ROW_COMMANDS then
      if not has_failed and not holds(at) then has_failed = report(number, CONFLICT, '') end
      left = left + 1
      starts[left], numbers[left] = at, false
    elseif expected ~= '?' or redis.pcall('HGET', guess, member_of(field) or field) ~= record then
      local fields = expected ~= ROW_COMMANDS and fields_at(at)
      if fields then size = 5 elseif expected == ROW_COMMANDS then size = 4 + record end
      if expected ~= '!' and expected ~= '*' and not has_failed then has_failed = report(number, check(at, fields)) end
      left = left + 1
      starts[left], numbers[left], fields_of[left] = at, number, fields or ''
    end
    at = at + size
  end
  for i = 1, has_failed and 0 or left do
    local start = starts[i]
    local guess, expected, record = args[start], args[start + 2], args[start + 3]
    if not numbers[i] then
      move(start)
    elseif expected == ROW_COMMANDS then
      report(numbers[i], run_row_commands(start))
    elseif expected == '?' or record == KEEP then
      if located[start] ~= guess then report(numbers[i], ELSEWHERE, located[start]) end
    elseif expected ~= '!' or not write_quickly(guess, args[start + 1], record) then
      report(numbers[i], write(start, fields_of[i]))
    end
  end
  return at
end

local at, number = 5, 0
while args[at] do
  local count = 1
  if args[at + 2] == '!' and not may_meet_plain_keys then
    if not write_quickly(args[at], args[at + 1], args[at + 3]) then report(number, write(at, '')) end
    at = at + 4
  elseif args[at] == '' then
    count = tonumber(args[at + 1])
    at = run_group(at + 2, number, count)
  else
    at = run_group(at, number, 1)
  end
  number = number + count
end
return exceptions
)lua";

}  // namespace

const client::Script& write_script() {
  static const std::string source = std::string(kPlainKeyFunctions) + std::string(kWrite);
  static const client::Script script(source);
  return script;
}

}  // namespace sardine::pack
