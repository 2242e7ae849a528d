/* SPDX-License-Identifier: MIT */

/* Reads the drivers' switches from the environment with the drivers' own parser, and names the
 * first that they would ignore. Any argument stands for a debug build.
 */

#include <stdio.h>
#include <stdlib.h>

#include "sched/options.h"

int
main(int argc, char **argv)
{
   (void)argv;
   struct sched_options options = {0};

   for (enum sched_setting setting = 0; setting < SCHED_SETTING_COUNT; setting++) {
      const char *variable = sched_setting_variable(setting);
      char error[SCHED_OPTIONS_ERROR_SIZE];
      if (!sched_options_set(&options, setting, getenv(variable), argc > 1, error)) {
         printf("%s: %s\n", variable, error);
         return EXIT_FAILURE;
      }
   }
   return EXIT_SUCCESS;
}
