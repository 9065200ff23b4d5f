#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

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

// SQLiteCpp with a history's types, and errors in the user's words.
// Values are only ever bound, never pasted.
namespace ibwarden::monitor {

struct Blob {
  std::string_view bytes;
};

class Database;

// One run of a statement. Bound texts are copied.
class Rows {
 public:
  Rows(const Database& database, SQLite::Statement& statement)
      : database_(database), statement_(&statement) {}

  bool next();
  bool is_null(int column) const { return statement_->isColumnNull(column); }
  std::int64_t integer(int column) const { return statement_->getColumn(column).getInt64(); }
  std::uint64_t count(int column) const { return static_cast<std::uint64_t>(integer(column)); }
  std::optional<double> real(int column) const {
    return is_null(column) ? std::nullopt
                           : std::optional(statement_->getColumn(column).getDouble());
  }
  Time time(int column) const;
  // The view is valid until next() is called.
  std::string_view bytes(int column) const;
  std::string text(int column) const { return std::string(bytes(column)); }

 private:
  friend class Database;

  void bind(std::nullopt_t) { statement_->bind(++bound_); }
  void bind(std::int64_t value) { statement_->bind(++bound_, value); }
  void bind(std::floating_point auto value) { statement_->bind(++bound_, value); }
  void bind(std::string_view text) { statement_->bind(++bound_, std::string(text)); }
  void bind(Blob blob) {
    statement_->bind(++bound_, blob.bytes.empty() ? "" : blob.bytes.data(),
                     static_cast<int>(blob.bytes.size()));
  }
  void bind(Span span) { bind(span.count()); }
  void bind(Time time) { bind(time.time_since_epoch()); }
  void bind(Guid guid) { bind(to_string(guid)); }
  void bind(std::unsigned_integral auto value) { bind(static_cast<std::int64_t>(value)); }
  template <typename T>
  void bind(const std::optional<T>& maybe) {
    maybe ? bind(*maybe) : bind(std::nullopt);
  }

  struct Reset {
    void operator()(SQLite::Statement* statement) const { statement->tryReset(); }
  };

  const Database& database_;
  std::unique_ptr<SQLite::Statement, Reset> statement_;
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
  // Statements are prepared once, so only one Rows for the same SQL text may exist at a time.
  template <typename... Values>
  Rows query(const std::string& sql, const Values&... values) {
    return explaining([&] {
      Rows rows(*this, statements_.try_emplace(sql, database_, sql).first->second);
      (rows.bind(values), ...);
      return rows;
    });
  }
  template <typename... Values>
  void run(const std::string& sql, const Values&... values) {
    query(sql, values...).next();
  }
  // The first value of the first row, unless that is null.
  template <typename... Values>
  std::optional<std::int64_t> value(const std::string& sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() && !rows.is_null(0) ? std::optional(rows.integer(0)) : std::nullopt;
  }

  // When this returns, all that `work` wrote is on the disk. If it throws, none of it is.
  void transact(const std::function<void()>& work);
  // Folds the write-ahead log into the file, unless a reader is there or the disk is full.
  void become_one_file() noexcept;

  // Calls `work`, and turns SQLite's errors into ours.
  template <typename Work>
  std::invoke_result_t<Work> explaining(const Work& work) const try {
    return work();
  } catch (const SQLite::Exception& failure) {
    throw explained(failure);
  }

  Error damaged(std::string_view what) const;

 private:
  Error explained(const SQLite::Exception& failure) const;

  std::string path_;
  SQLite::Database database_;
  std::map<std::string, SQLite::Statement> statements_;
};

}  // namespace ibwarden::monitor
