// Runs the SQL on standard input. It declares what it calls, so it needs no headers of SQLite.
#include <stdio.h>

typedef int Callback(void *context, int columns, char **values, char **names);
int sqlite3_open(const char *file, void **database);
int sqlite3_exec(void *database, const char *sql, Callback *each_row, void *context, char **error);
const char *sqlite3_errmsg(void *database);
int sqlite3_close(void *database);

static int print_row(void *context, int columns, char **values, char **names) {
  for (int i = 0; i < columns; i++)
    printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < columns ? '|' : '\n');
  return 0;
}

int main(void) {
  char *sql = NULL;
  size_t capacity = 0;
  void *database;
  // An empty name is a temporary file, so that pages are written out and read back.
  if (getdelim(&sql, &capacity, 0, stdin) < 0 || sqlite3_open("", &database)) return 1;
  int failed = sqlite3_exec(database, sql, print_row, NULL, NULL);
  if (failed) fprintf(stderr, "%s\n", sqlite3_errmsg(database));
  return sqlite3_close(database) || failed;
}
