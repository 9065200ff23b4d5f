#include "history_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cerrno>

#include "ibwarden/os/error.hpp"

namespace ibwarden::monitor {
namespace {

void refuse_special_file(const std::string& path, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return;
  throw Error({path}, S_ISDIR(status.st_mode) ? "this is a folder" : "this is not a plain file",
              "give the name of a file, such as history.db");
}

}  // namespace

void check_readable(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 && errno == ENOENT) {
    throw Error({path}, "there is no such file",
                "give the file that 'ibwarden watch --history' writes, with --history");
  }
  if (access(path.c_str(), R_OK) != 0) throw file_error(path, "read", errno);
  refuse_special_file(path, status);
  if (status.st_size == 0) {
    throw Error({path}, "the file is empty", "let 'ibwarden watch --history' write it first");
  }
}

os::Descriptor lock_for_writing(const std::string& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) == 0) refuse_special_file(path, status);
  os::Descriptor file(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0644));
  if (!file) throw file_error(path, "write", errno);
  // SQLite's own locks are of another kind, and last only for a transaction.
  if (flock(file.get(), LOCK_EX | LOCK_NB) == 0) return file;
  if (errno != EWOULDBLOCK) throw file_error(path, "lock", errno);
  throw Error({path}, "another 'ibwarden watch' is already writing this history",
              "stop the other watch, or give --history a different file");
}

}  // namespace ibwarden::monitor
