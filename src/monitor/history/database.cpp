#include "database.hpp"

#include <sqlite3.h>

namespace ibwarden::monitor {
namespace {

constexpr int kBusyPatienceMs = 5'000;
// Far above the largest value, which is a snapshot.
constexpr int kLongestValue = 256 << 20;

}  // namespace

bool Rows::next() {
  return database_.explaining([&] { return statement_->executeStep(); });
}

Time Rows::time(int column) const {
  constexpr std::int64_t kLatest = 8'000'000'000'000;  // in 2223; it still fits as nanoseconds
  if (integer(column) < 0 || integer(column) > kLatest)
    throw database_.damaged("a time is out of range");
  return Time(Span(integer(column)));
}

std::string_view Rows::bytes(int column) const {
  const SQLite::Column value = statement_->getColumn(column);
  return {static_cast<const char*>(value.getBlob()), static_cast<std::size_t>(value.getBytes())};
}

Database::Database(std::string path, Access access)
    : path_(std::move(path)), database_(explaining([&] {
        const int mode = access == Access::read ? SQLite::OPEN_READONLY : SQLite::OPEN_READWRITE;
        // SQLite gives a meaning to ":memory:", and to names that start with "file:".
        return SQLite::Database(path_.starts_with('/') ? path_ : "./" + path_,
                                mode | SQLite::OPEN_NOMUTEX, kBusyPatienceMs);
      })) {
  sqlite3_limit(database_.getHandle(), SQLITE_LIMIT_LENGTH, kLongestValue);
  // A history has no views or triggers, and one in a file from elsewhere could run for ever.
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(database_.getHandle(), SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
}

void Database::execute(const std::string& sql) {
  explaining([&] { database_.exec(sql); });
}

void Database::transact(const std::function<void()>& work) {
  explaining([&] {
    SQLite::Transaction transaction(database_, SQLite::TransactionBehavior::IMMEDIATE);
    work();
    transaction.commit();
  });
}

void Database::become_one_file() noexcept {
  database_.tryExec("PRAGMA busy_timeout = 0; PRAGMA journal_mode = DELETE");
}

Error Database::damaged(std::string_view what) const {
  return {{path_},
          fmt::format("the history is damaged: {}", what),
          "restore a copy, or move it away so that 'ibwarden watch' starts a new one"};
}

Error Database::explained(const SQLite::Exception& failure) const {
  const std::string said = failure.what();
  switch (failure.getErrorCode()) {
    case SQLITE_NOTADB:
      return Error({path_}, "this is not a history file: it is not an SQLite database",
                   "give the file that 'ibwarden watch --history' writes, or a new name");
    case SQLITE_FULL: return Error({path_}, "the disk is full", "make room on it");
    case SQLITE_IOERR:
      return Error({path_}, "reading from or writing to the disk failed",
                   "check whether the disk is full, over its quota or broken");
    case SQLITE_BUSY:
      return Error({path_}, "another program has locked the history", "close that program");
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      return Error({path_}, said,
                   "check the permissions of the folder, and of the files ending in -wal and -shm "
                   "that SQLite keeps beside the history");
    case SQLITE_NOMEM: throw std::bad_alloc();
    default: return damaged(said);
  }
}

}  // namespace ibwarden::monitor
