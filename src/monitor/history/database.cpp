#include "database.hpp"

#include <sqlite3.h>

#include <utility>

namespace ibwarden::monitor {
namespace {

constexpr int kBusyPatienceMs = 5'000;
// Far above the largest value, which is a snapshot.
constexpr int kLongestValue = 256 << 20;

}  // namespace

Rows::Rows(Rows&& other) noexcept
    : database_(other.database_),
      statement_(std::exchange(other.statement_, nullptr)),
      bound_(other.bound_) {}

Rows::~Rows() { sqlite3_reset(statement_); }

bool Rows::next() {
  const int result = sqlite3_step(statement_);
  if (result != SQLITE_ROW && result != SQLITE_DONE) database_.check(result);
  return result == SQLITE_ROW;
}

bool Rows::is_null(int column) const {
  return sqlite3_column_type(statement_, column) == SQLITE_NULL;
}

std::int64_t Rows::integer(int column) const { return sqlite3_column_int64(statement_, column); }

Time Rows::time(int column) const {
  constexpr std::int64_t kLatest = 8'000'000'000'000;  // in 2223; it still fits as nanoseconds
  if (integer(column) < 0 || integer(column) > kLatest)
    throw database_.damaged("an impossible time");
  return Time(Span(integer(column)));
}

std::string_view Rows::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_, column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
}

void Rows::bind(std::nullopt_t) { database_.check(sqlite3_bind_null(statement_, ++bound_)); }

void Rows::bind(std::int64_t value) {
  database_.check(sqlite3_bind_int64(statement_, ++bound_, value));
}

void Rows::bind(std::string_view text) {
  database_.check(sqlite3_bind_text64(statement_, ++bound_, text.empty() ? "" : text.data(),
                                      text.size(), SQLITE_TRANSIENT, SQLITE_UTF8));
}

void Rows::bind(Blob blob) {
  database_.check(sqlite3_bind_blob64(statement_, ++bound_,
                                      blob.bytes.empty() ? "" : blob.bytes.data(),
                                      blob.bytes.size(), SQLITE_TRANSIENT));
}

Database::Database(std::string path, Access access)
    : path_(std::move(path)), handle_(nullptr, sqlite3_close) {
  // SQLite gives a meaning to ":memory:", and to names that start with "file:".
  const std::string name = path_.starts_with('/') ? path_ : "./" + path_;
  const int mode = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(name.c_str(), &opened, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(result);
  sqlite3_busy_timeout(opened, kBusyPatienceMs);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kLongestValue);
  // A history has neither, and those of a file from elsewhere could run for ever.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, nullptr);
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

sqlite3_stmt* Database::prepared(std::string_view sql) {
  if (const auto known = statements_.find(sql); known != statements_.end()) {
    return known->second.get();
  }
  sqlite3_stmt* statement = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql.data(), static_cast<int>(sql.size()), &statement,
                           nullptr));
  statements_.try_emplace(std::string(sql), statement, sqlite3_finalize);
  return statement;
}

void Database::transact(const std::function<void()>& work) {
  execute("BEGIN IMMEDIATE");
  try {
    work();
    execute("COMMIT");
  } catch (...) {
    // After some errors SQLite has already rolled back, and this one fails harmlessly.
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::become_one_file() noexcept {
  sqlite3_busy_timeout(handle_.get(), 0);
  sqlite3_exec(handle_.get(), "PRAGMA journal_mode = DELETE", nullptr, nullptr, nullptr);
}

Error Database::damaged(std::string_view what) const {
  return {{path_},
          fmt::format("the history is damaged: {}", what),
          "restore a copy, or move it away so that 'ibwarden watch' starts a new one"};
}

void Database::check(int result) const {
  if (result == SQLITE_OK) return;
  const std::string said = sqlite3_errmsg(handle_.get());
  switch (result) {
    case SQLITE_NOTADB:
      throw Error({path_}, "this is not a history, nor any SQLite database",
                  "give the file that 'ibwarden watch --history' writes, or a new name");
    case SQLITE_FULL: throw Error({path_}, "the disk is full", "make room on it");
    case SQLITE_IOERR:
      throw Error({path_}, "the disk failed a read or a write",
                  "see whether it is full, over a quota or broken");
    case SQLITE_BUSY:
      throw Error({path_}, "another program has locked the history", "close that program");
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      throw Error({path_}, said,
                  "SQLite keeps files ending in -wal and -shm beside it, so check the permissions "
                  "of those and of the folder");
    case SQLITE_NOMEM: throw std::bad_alloc();
    default: throw damaged(said);
  }
}

}  // namespace ibwarden::monitor
