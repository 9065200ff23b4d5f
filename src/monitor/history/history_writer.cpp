#include "ibwarden/monitor/history_writer.hpp"

#include <filesystem>

#include "history_file.hpp"
#include "ledger.hpp"

namespace ibwarden::monitor {

class HistoryWriter::File {
 public:
  File(const std::string& path, HistoryOptions options)
      : lock_(lock_for_writing(path)), database_(path, Database::Access::write), options_(options) {
    if (is_blank(database_)) create_tables(database_);
    check_format(database_);
    ledger();  // first, so that a damaged file is refused unchanged
    // With a write-ahead log, questions and sweeps never wait for each other.
    database_.execute(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; "
        "PRAGMA journal_size_limit = 16000000");
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  // One file can be copied, and read by a user who may not write to its folder.
  ~File() { database_.become_one_file(); }

  const std::string& path() const { return database_.path(); }

  Ledger& ledger() {
    if (!ledger_) ledger_.emplace(database_, options_);
    return *ledger_;
  }

  void write(const std::function<void(Ledger&)>& work) {
    try {
      database_.transact([&] { work(ledger()); });
    } catch (...) {
      ledger_.reset();
      throw;
    }
  }

 private:
  os::Descriptor lock_;  // closed last, since closing any descriptor drops SQLite's locks too
  Database database_;
  HistoryOptions options_;
  std::optional<Ledger> ledger_;
};

HistoryWriter::HistoryWriter(const std::string& path, HistoryOptions options)
    : file_(std::make_unique<File>(path, options)) {}

HistoryWriter::~HistoryWriter() = default;

void HistoryWriter::record(Time time, const Snapshot& snapshot, const Report& report) {
  file_->write([&](Ledger& ledger) { ledger.record(time, snapshot, report); });
}

void HistoryWriter::record_failure(Time time, const std::string& why) {
  file_->write([&](Ledger& ledger) { ledger.record_failure(time, why); });
}

LinkBook HistoryWriter::links() { return file_->ledger().links(); }

std::uint64_t HistoryWriter::bytes_on_disk() const {
  std::uint64_t total = 0;
  for (const char* ending : {"", "-wal"}) {
    std::error_code missing;
    const auto size = std::filesystem::file_size(file_->path() + ending, missing);
    if (!missing) total += size;
  }
  return total;
}

}  // namespace ibwarden::monitor
