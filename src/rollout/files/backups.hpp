#pragma once

#include <cstdint>

#include "files/previous.hpp"
#include "managers/site.hpp"

// The earlier states of a manager, each in a folder beside its opensm.conf.
namespace ibwarden::rollout {

struct Backup {
  // What was done after the backup was taken. `undone` is a rollout that failed, and left this
  // state as it was.
  enum class Kind : std::uint8_t { apply, rollback, undone };

  struct Entry {
    std::string path;                 // relative if it is in the folder of opensm.conf
    std::optional<std::string> copy;  // absent if there was no such file
  };

  std::string folder;
  std::string rollout;    // the same on all the managers that changed together
  unsigned sequence = 0;  // orders a manager's backups, even if the clock jumped
  std::string taken_at;
  Kind kind = Kind::apply;
  std::string policy;                 // the name of the policy that was applied next
  std::vector<std::string> managers;  // the managers that changed together
  std::vector<Entry> files;           // opensm.conf, the policy file, then any others
  std::vector<std::string> keys;      // the keys of opensm.conf that changed next
  // Format 1 holds only copies of the files, so it lacks this, `policy`, `managers` and `keys`.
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

// Saves files that someone edited, in a folder that is not a backup. Returns that folder.
std::string keep_edited(const SiteManager& manager, const FileSet& files);

// A rollout writes a note beside opensm.conf before it replaces a manager's files, and removes it
// when all the managers are seen to run on their new files. A run that finds the note must reload
// OpenSM, even if it sees no difference.
struct Unfinished {
  std::string backup;
  bool needs_restart = false;
};

std::optional<Unfinished> unfinished_rollout(const SiteManager& manager);
void note_unfinished(const SiteManager& manager, const std::optional<Unfinished>& note);

}  // namespace ibwarden::rollout
