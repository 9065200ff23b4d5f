#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "ibwarden/fabric/ids.hpp"
#include "ibwarden/monitor/times.hpp"
#include "ibwarden/os/error.hpp"

struct sqlite3;
struct sqlite3_stmt;

// SQLite with lifetimes, and errors in the user's words. Values are only ever bound, never pasted.
namespace ibwarden::monitor {

struct Blob {
  std::string_view bytes;
};

class Database;

// One run of a statement. Bound texts are copied.
class Rows {
 public:
  Rows(const Database& database, sqlite3_stmt* statement)
      : database_(database), statement_(statement) {}
  Rows(Rows&& other) noexcept;
  ~Rows();

  bool next();
  bool is_null(int column) const;
  std::int64_t integer(int column) const;
  std::uint64_t count(int column) const { return static_cast<std::uint64_t>(integer(column)); }
  Time time(int column) const;
  // Lasts until next().
  std::string_view bytes(int column) const;
  std::string text(int column) const { return std::string(bytes(column)); }

 private:
  friend class Database;

  void bind(std::nullopt_t);
  void bind(std::int64_t value);
  void bind(std::string_view text);
  void bind(Blob blob);
  void bind(Span span) { bind(span.count()); }
  void bind(Time time) { bind(time.time_since_epoch()); }
  void bind(Guid guid) { bind(to_string(guid)); }
  void bind(std::unsigned_integral auto value) { bind(static_cast<std::int64_t>(value)); }
  template <typename T>
  void bind(const std::optional<T>& maybe) {
    maybe ? bind(*maybe) : bind(std::nullopt);
  }

  const Database& database_;
  sqlite3_stmt* statement_;
  int bound_ = 0;
};

class Database {
 public:
  enum class Access : std::uint8_t { read, write };

  // The file must exist.
  Database(std::string path, Access access);

  const std::string& path() const { return path_; }

  // Any number of statements, without values.
  void execute(const std::string& sql);
  // Statements are prepared once, so no two Rows of the same one may live at a time.
  template <typename... Values>
  Rows query(std::string_view sql, const Values&... values) {
    Rows rows(*this, prepared(sql));
    (rows.bind(values), ...);
    return rows;
  }
  template <typename... Values>
  void run(std::string_view sql, const Values&... values) {
    query(sql, values...).next();
  }
  // The first value of the first row, unless that is null.
  template <typename... Values>
  std::optional<std::int64_t> value(std::string_view sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() && !rows.is_null(0) ? std::optional(rows.integer(0)) : std::nullopt;
  }

  // All of it is on the disk when this returns, or else none of it and this throws.
  void transact(const std::function<void()>& work);
  // Folds the write-ahead log into the file, unless a reader is there or the disk is full.
  void become_one_file() noexcept;

  // Throws the error for what SQLite returned, unless that is success.
  void check(int result) const;
  Error damaged(std::string_view what) const;

 private:
  sqlite3_stmt* prepared(std::string_view sql);

  std::string path_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::map<std::string, std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>, std::less<>>
      statements_;
};

}  // namespace ibwarden::monitor
