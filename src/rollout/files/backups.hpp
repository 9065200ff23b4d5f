#pragma once

#include <cstdint>

#include "files/previous.hpp"
#include "managers/site.hpp"

// The earlier states of a manager, each in a folder beside its opensm.conf.
namespace ibwarden::rollout {

struct Backup {
  // What came after it. An undone one was a rollout that failed, and left this state as it was.
  enum class Kind : std::uint8_t { apply, rollback, undone };

  struct Entry {
    std::string path;                 // relative if it is in the folder of opensm.conf
    std::optional<std::string> copy;  // absent if there was no such file
  };

  std::string folder;
  std::string rollout;    // the same on all the managers that changed together
  unsigned sequence = 0;  // which orders a manager's, whatever the clock did
  std::string taken_at;
  Kind kind = Kind::apply;
  std::string policy;                 // the name of the one that was applied next
  std::vector<std::string> managers;  // that changed together
  std::vector<Entry> files;           // opensm.conf, the policy file, then any others
  std::vector<std::string> keys;      // of opensm.conf, that changed next
  // Absent in the first format, which is the copies alone, as are the three before this.
  std::optional<RunningState> running;

  std::string name() const;
};

std::string_view to_string(Backup::Kind kind);

struct Backups {
  std::vector<Backup> all;  // the oldest first
  std::vector<Problem> unreadable;
};

Backups backups_of(const SiteManager& manager);

// Gives `backup` its folder and its entries, and a `rollout` if it has none.
void save_backup(const SiteManager& manager, const FileSet& files, Backup& backup);
void mark_undone(const SiteManager& manager, Backup backup);

// The files as they were at the time of the first of these backups, which are all that have been
// made since. Files that only a later policy brought are there too, as absent.
FileSet files_at(const SiteManager& manager, const std::vector<Backup>& since);

// The classes' and tenants' environment files that ibwarden wrote beside opensm.conf.
FileSet own_environments(const SiteManager& manager);

// Keeps files that are no state, and returns the folder.
std::string keep_edited(const SiteManager& manager, const FileSet& files);

// From before a rollout replaces a manager's files until all the managers are seen to run on
// theirs, a note stands beside opensm.conf. A run that finds it must reload, whatever it sees.
struct Unfinished {
  std::string backup;
  bool needs_restart = false;
};

std::optional<Unfinished> unfinished_rollout(const SiteManager& manager);
void note_unfinished(const SiteManager& manager, const std::optional<Unfinished>& note);

}  // namespace ibwarden::rollout
