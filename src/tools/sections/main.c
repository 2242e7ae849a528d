/* SPDX-License-Identifier: MIT */

/* Lends the runners' parser of .shader_test to the command. It prints NUL-terminated fields: the
 * language, and then the stage, the first line's number and the text of each shader in the file.
 */

#include <stdio.h>

#include "../common/shader_test.h"

int
main(int argc, char **argv)
{
   static struct shader_file file;
   if (argc != 2 || !shader_file_load(&file, argv[1])) {
      fputs(argc == 2 ? file.error : "usage: mesa-sched-sections FILE\n", stderr);
      return 1;
   }

   printf("%s%c", file.sources[0].is_arb_program ? "arb" : file.is_es ? "es" : "desktop", '\0');
   for (const struct shader_source *one = file.sources; one < file.sources + file.num_sources;
        one++)
      printf("%s%c%u%c%s%c", one->stage, '\0', one->first_line, '\0', one->text, '\0');
   return fflush(stdout) != 0;
}
