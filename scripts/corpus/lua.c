// Runs the Lua script on standard input. It declares what it calls, so it needs no headers of Lua.
#include <stdint.h>
#include <stdio.h>

void *luaL_newstate(void);
void luaL_openlibs(void *state);
int luaL_loadfilex(void *state, const char *file, const char *mode);
int lua_pcallk(void *state, int arguments, int results, int handler, intptr_t context, void *then);
const char *lua_tolstring(void *state, int index, size_t *length);
void lua_close(void *state);

int main(void) {
  void *state = luaL_newstate();
  luaL_openlibs(state);
  int failed = luaL_loadfilex(state, NULL, NULL) || lua_pcallk(state, 0, 0, 0, 0, NULL);
  if (failed) fprintf(stderr, "%s\n", lua_tolstring(state, -1, NULL));
  lua_close(state);
  return failed;
}
