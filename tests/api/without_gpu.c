/* The header is C, and on a machine with no GPU every function says so. */

#include <stdio.h>
#include <string.h>
#include <warpsight/warpsight.h>

int main(void) {
  warpsight_client client = 1;
  const warpsight_result result = warpsight_initialize(&client);
  if (result == WARPSIGHT_SUCCESS) return 77;
  printf("%s: %s\n", warpsight_result_string(result), warpsight_last_error());
  const int is_told =
      result == WARPSIGHT_ERROR_NO_GPU && client == 0 && strstr(warpsight_last_error(), "doctor");
  const int is_refused =
      warpsight_activity_flush(client, WARPSIGHT_FLUSH_FORCED) == WARPSIGHT_ERROR_INVALID_HANDLE;
  return is_told && is_refused ? 0 : 1;
}
