#include "format.hpp"

#include <algorithm>

namespace ibwarden::monitor {
namespace {

constexpr std::int64_t kApplicationId = 0x69627764;  // "ibwd"

// SQLite keeps these comments, so that whoever opens the file with sqlite3 can read them.
constexpr const char* kTables = R"(
CREATE TABLE nodes (
  guid TEXT PRIMARY KEY,
  type INTEGER NOT NULL, -- 1 adapter, 2 switch, 3 router
  name TEXT NOT NULL     -- the latest
) WITHOUT ROWID;
CREATE TABLE ports (
  id INTEGER PRIMARY KEY,  -- from 0, without holes
  guid TEXT NOT NULL,
  number INTEGER NOT NULL, -- 0 stands for the whole node
  counters BLOB            -- the error counters when last read, packed
);
CREATE TABLE links (
  port INTEGER, peer INTEGER,
  rate TEXT NOT NULL,
  up INTEGER NOT NULL,
  since INTEGER NOT NULL, -- every time and span is in milliseconds, and times count from 1970
  PRIMARY KEY (port, peer)
) WITHOUT ROWID;
CREATE TABLE runs (
  first INTEGER NOT NULL, -- of an unbroken run of sweeps
  last INTEGER NOT NULL,
  interval INTEGER NOT NULL,
  sweeps INTEGER NOT NULL,
  incomplete INTEGER NOT NULL -- how many of them
);
CREATE TABLE events (
  time INTEGER NOT NULL,  -- of the sweep that noticed it
  after INTEGER NOT NULL, -- of the sweep before
  kind TEXT NOT NULL,
  port INTEGER, peer INTEGER,
  count INTEGER NOT NULL,
  was TEXT NOT NULL, now TEXT NOT NULL, -- a link's rates
  text TEXT NOT NULL
);
CREATE INDEX events_by_time ON events (time);
CREATE TABLE counters (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE errors (
  span INTEGER, start INTEGER, -- the bucket
  port INTEGER, counter INTEGER,
  increase INTEGER NOT NULL,
  saturated INTEGER NOT NULL,  -- the counter had stopped, so there may have been more
  PRIMARY KEY (span, start, port, counter)
) WITHOUT ROWID;
CREATE TABLE usage (
  span INTEGER NOT NULL, start INTEGER NOT NULL,
  block INTEGER NOT NULL, -- of 32 port ids
  ports BLOB NOT NULL     -- for each, the time watched, traffic and corrections, packed
);
CREATE UNIQUE INDEX usage_by_time ON usage (span, start, block);
CREATE TABLE raised (rule TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE latest (snapshot BLOB NOT NULL); -- ibwarden.snapshot/1, without counters
)";

constexpr std::array kUsageFields = {&Usage::watched_ms,       &Usage::without_traffic_ms,
                                     &Usage::without_waits_ms, &Usage::sent_words,
                                     &Usage::received_words,   &Usage::waits,
                                     &Usage::corrections,      &Usage::with_corrections_ms};
constexpr std::size_t kLongestNumber = 10;

char* put_number(char* to, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<char>(value | 0x80);
  *to++ = static_cast<char>(value);
  return to;
}

std::optional<std::uint64_t> take_number(std::string_view& bytes) {
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < std::min(bytes.size(), kLongestNumber); ++i) {
    value |= std::uint64_t{static_cast<std::uint8_t>(bytes[i]) & 0x7fU} << (7 * i);
    if ((bytes[i] & 0x80) != 0) continue;
    bytes.remove_prefix(i + 1);
    return value;
  }
  return std::nullopt;
}

}  // namespace

Usage& Usage::operator+=(const Usage& more) {
  for (const auto field : kUsageFields) this->*field += more.*field;
  return *this;
}

std::string pack(const UsageBlock& block) {
  std::array<char, kPortsInBlock * kUsageFields.size() * kLongestNumber> bytes{};
  char* end = bytes.data();
  for (const Usage& usage : block) {
    for (const auto field : kUsageFields) end = put_number(end, usage.*field);
  }
  return {bytes.data(), end};
}

bool add_packed(std::string_view bytes, UsageBlock& sum) {
  for (Usage& usage : sum) {
    for (const auto field : kUsageFields) {
      const auto value = take_number(bytes);
      if (!value) return false;
      usage.*field += *value;
    }
  }
  return bytes.empty();
}

// Each counter is stored as its value plus 1, or as 0 if it is not known.
std::string pack(const PortCounters& counters) {
  std::array<char, kErrorCounters.size() * kLongestNumber> bytes{};
  char* end = bytes.data();
  for (const Counter counter : kErrorCounters) {
    const auto value = counters.get(counter);
    end = put_number(end, value ? *value + 1 : 0);
  }
  return {bytes.data(), end};
}

std::optional<PortCounters> unpack_counters(std::string_view bytes) {
  PortCounters counters;
  for (const Counter counter : kErrorCounters) {
    const auto value = take_number(bytes);
    if (!value) return std::nullopt;
    if (*value != 0) counters.set(counter, *value - 1);
  }
  return counters;
}

bool is_blank(Database& database) {
  return database.value("PRAGMA application_id") == 0 &&
         database.value("SELECT count(*) FROM sqlite_master") == 0;
}

void create_tables(Database& database) {
  // Lets the file shrink when less is kept.
  database.execute("PRAGMA auto_vacuum = INCREMENTAL");
  database.transact([&] {
    database.execute(fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                                 kApplicationId, kHistoryVersion, kTables));
    for (std::size_t i = 0; i < kErrorCounters.size(); ++i) {
      database.run("INSERT INTO counters VALUES (?, ?)", i, name_of(kErrorCounters[i]));
    }
  });
}

void check_format(Database& database) {
  if (database.value("PRAGMA application_id") != kApplicationId) {
    throw Error({database.path()}, "this is another program's SQLite database, not a history",
                "give the file that 'ibwarden watch --history' writes, or a new name");
  }
  const std::int64_t version = database.value("PRAGMA user_version").value_or(0);
  if (version < 1) throw database.damaged("it has no version");
  if (version > kHistoryVersion) {
    throw Error({database.path()},
                fmt::format("this history is in format {}, and this ibwarden knows up to format {}",
                            version, kHistoryVersion),
                "use the newer ibwarden that wrote it");
  }
}

}  // namespace ibwarden::monitor
