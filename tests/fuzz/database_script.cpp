#include "database_script.h"

#include <sqlite3.h>

#include <memory>

#include "script.h"
#include "target.h"

namespace warpsight::fuzz {
namespace {

using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// Null if it is not valid. Whatever follows the first statement is ignored.
Statement prepare(sqlite3* database, const std::string& sql) {
  sqlite3_stmt* statement = nullptr;
  sqlite3_prepare_v2(database, sql.c_str(), -1, &statement, nullptr);
  return {statement, sqlite3_finalize};
}

std::string with_spaces(std::string word) {
  std::replace(word.begin(), word.end(), '+', ' ');
  return word;
}

// Returns the statement that adds a row.
Statement create_table(sqlite3* database, Words& words) {
  const std::string name = "[" + words.word() + "]";
  std::vector<std::string> columns;
  while (!words.empty()) {
    const std::string column = words.word();
    const size_t equals = std::min(column.find('='), column.size());
    columns.push_back("[" + column.substr(0, equals) + "] ");
    if (equals < column.size()) columns.back() += with_spaces(column.substr(equals + 1));
  }
  sqlite3_step(prepare(database, "CREATE TABLE " + name + "(" + join(columns, ",") + ")").get());
  return prepare(database, "INSERT INTO " + name + " VALUES (" +
                               join(std::vector<std::string>(columns.size(), "?"), ",") + ")");
}

void bind(sqlite3_stmt* statement, int place, const std::string& cell) {
  char* end = nullptr;
  if (const u64 number = std::strtoull(cell.c_str(), &end, 10); !cell.empty() && *end == '\0') {
    sqlite3_bind_int64(statement, place, static_cast<sqlite3_int64>(number));
  } else if (const double real = std::strtod(cell.c_str(), &end); !cell.empty() && *end == '\0') {
    sqlite3_bind_double(statement, place, real);
  } else if (cell.starts_with('x')) {
    std::string bytes;
    for (size_t at = 1; at < cell.size(); at += 2)
      bytes += static_cast<char>(std::strtol(cell.substr(at, 2).c_str(), nullptr, 16));
    sqlite3_bind_blob64(statement, place, bytes.data(), bytes.size(), SQLITE_TRANSIENT);
  } else if (cell != "-") {
    sqlite3_bind_text(statement, place, with_spaces(cell).c_str(), -1, SQLITE_TRANSIENT);
  }
}

}  // namespace

std::string write_database(std::string_view script) {
  sqlite3* database = nullptr;
  sqlite3_open(":memory:", &database);
  sqlite3_exec(database, "PRAGMA page_size = 512; BEGIN", nullptr, nullptr, nullptr);
  const std::vector<std::string> lines = split(script, "\n");
  Statement insert(nullptr, sqlite3_finalize);
  for (const std::string& line : lines) {
    Words words(line);
    if (line.starts_with("table ")) {
      words.word();
      insert = create_table(database, words);
    } else if (insert && !line.starts_with("cut ") && !line.starts_with("poke ")) {
      for (int place = 1; !words.empty(); ++place) bind(insert.get(), place, words.word());
      sqlite3_step(insert.get());
      sqlite3_reset(insert.get());
      sqlite3_clear_bindings(insert.get());
    }
  }
  insert.reset();
  sqlite3_exec(database, "COMMIT", nullptr, nullptr, nullptr);
  sqlite3_int64 size = 0;
  unsigned char* const image = sqlite3_serialize(database, "main", &size, 0);
  std::string bytes(image, image + (image != nullptr ? size : 0));
  sqlite3_free(image);
  sqlite3_close(database);
  for (const std::string& line : lines) damage(bytes, Words(line));
  return fresh_folder().write("database", bytes);
}

}  // namespace warpsight::fuzz
